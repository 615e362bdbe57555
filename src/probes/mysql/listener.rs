//! The private socket that mysql_async connects to.

use std::hash::{BuildHasher, RandomState};
use std::io;

use mysql_async::OptsBuilder;
use tokio::net::{TcpListener, UnixListener, UnixStream};

use crate::net::Connection;

const LOOPBACK: &str = "127.0.0.1";
/// What a Unix socket's name starts with. On Linux a name that starts with NUL needs no file, and
/// so no writable folder.
const NAME_PREFIX: &str = if cfg!(target_os = "linux") {
    "\0"
} else {
    "/tmp/"
};

/// The local socket on which the relay waits for mysql_async.
///
/// Its kind decides how mysql_async sends a password. Over a Unix socket it sends it as it is,
/// which a server expects inside TLS. Over TCP it encrypts it with the server's key.
pub enum RelayListener {
    Unix {
        listener: UnixListener,
        name: String,
    },
    Tcp {
        listener: TcpListener,
        port: u16,
    },
}

impl RelayListener {
    /// Listens for a client whose route to the server is secure: TLS, or the server's own socket.
    pub fn unix() -> io::Result<Self> {
        let random = RandomState::new().hash_one(());
        let name = format!("{NAME_PREFIX}waitfor-{random:x}");
        let listener = UnixListener::bind(&name)?;
        Ok(Self::Unix { listener, name })
    }

    /// Listens for a client whose route to the server is plain TCP.
    pub async fn tcp() -> io::Result<Self> {
        let listener = TcpListener::bind((LOOPBACK, 0)).await?;
        let port = listener.local_addr()?.port();
        Ok(Self::Tcp { listener, port })
    }

    /// Points mysql_async at this socket.
    pub fn point_at(&self, options: OptsBuilder) -> OptsBuilder {
        match self {
            Self::Unix { name, .. } => options.socket(Some(name)),
            Self::Tcp { port, .. } => options.ip_or_hostname(LOOPBACK).tcp_port(*port),
        }
    }

    /// Takes one connection, and stops listening.
    pub async fn accept(self) -> io::Result<Connection> {
        match &self {
            Self::Tcp { listener, .. } => {
                let (stream, _) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Ok(Box::new(stream))
            }
            Self::Unix { listener, name } => {
                let stream = accept_own_process(listener).await?;
                let _ = std::fs::remove_file(name);
                Ok(Box::new(stream))
            }
        }
    }
}

/// Drops the connections of other processes: none may borrow a route that has our client
/// certificate.
async fn accept_own_process(listener: &UnixListener) -> io::Result<UnixStream> {
    loop {
        let (stream, _) = listener.accept().await?;
        if stream.peer_cred()?.pid() == Some(std::process::id() as i32) {
            return Ok(stream);
        }
    }
}
