//! Where a server listens, and connecting to it. Each attempt looks the name up and connects anew.

use std::fmt;
use std::path::PathBuf;

use tokio::net::UnixStream;

use super::failure::classify;
use super::limit::with_read_limit;
use super::lookup::resolve;
use super::progress::{self, Activity};
use super::socket::{Connection, connect_any};
use super::tls::Tls;
use crate::base::verdict::Verdict;

/// The TCP address or the Unix socket of a server.
#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    Tcp { host: String, port: u16 },
    Unix(PathBuf),
}

impl Endpoint {
    /// Takes a host that starts with `/` for the path of a Unix socket, and any other for TCP.
    pub fn new(host: &str, port: u16) -> Self {
        if host.starts_with('/') {
            Self::Unix(host.into())
        } else {
            Self::Tcp {
                host: host.into(),
                port,
            }
        }
    }

    /// Returns the name of the host, which is `localhost` for a Unix socket.
    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } => host,
            Self::Unix(_) => "localhost",
        }
    }

    pub fn is_socket(&self) -> bool {
        matches!(self, Self::Unix(_))
    }

    /// Connects without TLS. The connection limits how much the server may send.
    pub async fn connect(&self) -> Result<Connection, Verdict> {
        let connection = match self {
            Self::Tcp { host, port } => {
                let addresses = resolve(host, *port).await?;
                with_read_limit(connect_any(addresses).await?)
            }
            Self::Unix(path) => {
                let connected = UnixStream::connect(path).await;
                with_read_limit(connected.map_err(|error| classify(&error))?)
            }
        };
        progress::note(Activity::Answer);
        Ok(connection)
    }

    /// Connects, and starts TLS at once if `tls` is given. `protocols` are offered by ALPN.
    pub async fn connect_with(
        &self,
        tls: Option<&Tls>,
        protocols: &[&str],
    ) -> Result<Connection, Verdict> {
        let Some(tls) = tls else {
            return self.connect().await;
        };
        let mut connector = tls.load().await?;
        connector.config.alpn_protocols = protocols
            .iter()
            .map(|name| name.as_bytes().to_vec())
            .collect();
        let plain = self.connect().await?;
        progress::note(Activity::Handshake);
        let secured = connector.connect(self.host(), plain).await?;
        progress::note(Activity::Answer);
        Ok(Box::new(secured))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp { host, port } if host.contains(':') => write!(formatter, "[{host}]:{port}"),
            Self::Tcp { host, port } => write!(formatter, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(formatter),
        }
    }
}
