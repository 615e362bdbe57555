//! Where a server listens. Nothing is remembered between attempts.

use std::fmt;
use std::path::PathBuf;

use tokio::net::UnixStream;

use super::failure::classify;
use super::limit::limited;
use super::lookup::resolve;
use super::progress::{self, Activity};
use super::socket::{Connection, connect_any};
use super::tls::Tls;
use crate::base::verdict::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub enum Endpoint {
    Tcp { host: String, port: u16 },
    Unix(PathBuf),
}

impl Endpoint {
    /// A host that starts with `/` is a socket's path.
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

    pub fn host(&self) -> &str {
        match self {
            Self::Tcp { host, .. } => host,
            Self::Unix(_) => "localhost",
        }
    }

    pub fn is_socket(&self) -> bool {
        matches!(self, Self::Unix(_))
    }

    pub async fn connect(&self) -> Result<Connection, Verdict> {
        let connection = match self {
            Self::Tcp { host, port } => limited(connect_any(resolve(host, *port).await?).await?),
            Self::Unix(path) => limited(
                UnixStream::connect(path)
                    .await
                    .map_err(|error| classify(&error))?,
            ),
        };
        progress::note(Activity::Answer);
        Ok(connection)
    }

    /// Connects, and at once starts TLS if there is any, offering these ALPN protocols.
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
