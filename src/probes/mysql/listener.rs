//! The private socket that mysql_async connects to.

use std::hash::{BuildHasher, RandomState};
use std::io;

use mysql_async::OptsBuilder;
use tokio::net::{TcpListener, UnixListener};

use crate::net::Connection;

/// Over a Unix socket mysql_async sends a password as it is, as a server expects inside TLS. Over
/// TCP it encrypts it with the server's key.
pub enum Listener {
    Unix(UnixListener, String),
    Tcp(TcpListener, u16),
}

impl Listener {
    pub async fn bind(route_is_secure: bool) -> io::Result<Self> {
        if !route_is_secure {
            let listener = TcpListener::bind("127.0.0.1:0").await?;
            let port = listener.local_addr()?.port();
            return Ok(Self::Tcp(listener, port));
        }
        // On Linux a name that starts with NUL needs no file, so no writable folder.
        let place = if cfg!(target_os = "linux") {
            "\0"
        } else {
            "/tmp/"
        };
        let name = format!("{place}waitfor-{:x}", RandomState::new().hash_one(()));
        Ok(Self::Unix(UnixListener::bind(&name)?, name))
    }

    pub fn aim(&self, options: OptsBuilder) -> OptsBuilder {
        match self {
            Self::Unix(_, name) => options.socket(Some(name)),
            Self::Tcp(_, port) => options.ip_or_hostname("127.0.0.1").tcp_port(*port),
        }
    }

    pub async fn accept(self) -> io::Result<Connection> {
        match &self {
            Self::Tcp(listener, _) => {
                let (stream, _) = listener.accept().await?;
                stream.set_nodelay(true)?;
                Ok(Box::new(stream))
            }
            Self::Unix(listener, name) => loop {
                let (stream, _) = listener.accept().await?;
                // No other process may borrow a connection that has our client certificate.
                if stream.peer_cred()?.pid() == Some(std::process::id() as i32) {
                    let _ = std::fs::remove_file(name);
                    break Ok(Box::new(stream));
                }
            },
        }
    }
}
