//! The one TLS configuration, for every probe.

mod cache;
mod certificate;
mod files;
mod inline;
mod options;
mod verify;
mod versions;

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{ServerName, UnixTime};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::client::TlsStream;

use self::cache::Cache;
pub use self::certificate::end_point_digest;
use self::files::{Pem, Roots};
pub use self::options::{Mode, OptionalTlsArgs, Subject, TlsArgs, TlsParams, Unsupported};
use self::verify::Verifier;
pub use self::versions::Versions;
use super::failure::{classify, classify_tls};
use super::socket::Connection;
use crate::base::invalid::Invalid;
use crate::base::verdict::Verdict;
use crate::system::blocking;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verify {
    Nothing,
    Chain,
    ChainAndName,
}

#[derive(Clone)]
pub struct Tls {
    verify: Verify,
    ca: Option<Pem>,
    cert: Option<Pem>,
    key: Option<Pem>,
    pub server_name: Option<String>,
    versions: Versions,
    omits_sni: bool,
}

impl Tls {
    pub fn verifying(verify: Verify) -> Self {
        Self {
            verify,
            ca: None,
            cert: None,
            key: None,
            server_name: None,
            versions: Versions::default(),
            omits_sni: false,
        }
    }

    pub fn checks_certificate(&self) -> bool {
        self.verify != Verify::Nothing
    }

    /// For another server: the same trust, but neither our identity nor the first server's name.
    pub fn cross_origin(&self) -> Self {
        Self {
            ca: self.ca.clone(),
            ..Self::verifying(self.verify)
        }
    }

    /// For a client that insists on one. It trusts nothing.
    pub fn unused_config() -> Result<ClientConfig, Verdict> {
        let verifier = Verifier {
            verify: Verify::ChainAndName,
            roots: Arc::default(),
            name: None,
        };
        config(Arc::new(verifier), None, Versions::default())
    }

    /// Notices changed files, since a mounted certificate can appear late or be renewed.
    pub async fn load(&self) -> Result<Connector, Verdict> {
        static ROOTS: Cache<Roots> = Cache::new();
        static IDENTITIES: Cache<CertifiedKey> = Cache::new();
        let tls = self.clone();
        blocking(move || {
            let roots = match (&tls.ca, tls.verify) {
                (_, Verify::Nothing) => Arc::default(),
                (Some(ca @ Pem::File(path)), _) => ROOTS.get(&[path], || Roots::read(ca))?,
                (Some(text), _) => Roots::read(text)?.into(),
                (None, _) => Roots::of_system()?,
            };
            let name = tls.server_name.as_deref().map(server_name).transpose()?;
            let verifier = Arc::new(Verifier {
                verify: tls.verify,
                roots,
                name,
            });
            let identity = tls.cert.as_ref().map(|cert| {
                let key = tls.key.as_ref().unwrap_or(cert);
                let read = || files::identity(cert, key);
                match (cert, key) {
                    (Pem::File(cert), Pem::File(key)) => IDENTITIES.get(&[cert, key], read),
                    _ => read().map(Arc::new),
                }
            });
            let mut config = config(
                verifier.clone(),
                identity.transpose()?.map(Into::into),
                tls.versions,
            )?;
            config.enable_sni = !tls.omits_sni;
            Ok(Connector { config, verifier })
        })
        .await
    }
}

pub struct Connector {
    pub config: ClientConfig,
    verifier: Arc<Verifier>,
}

impl Connector {
    pub async fn connect(
        self,
        host: &str,
        connection: Connection,
    ) -> Result<TlsStream<Connection>, Verdict> {
        let name = self
            .verifier
            .name
            .clone()
            .map_or_else(|| server_name(host), Ok)?;
        let connector = tokio_rustls::TlsConnector::from(Arc::new(self.config));
        connector
            .connect(name, connection)
            .await
            .map_err(|error| classify(&error).about("TLS"))
    }

    /// Completes the handshake whatever the certificate, for a server that punishes aborted ones.
    /// Nothing secret may be sent unless the second result is `Ok`.
    pub async fn connect_then_check(
        mut self,
        host: &str,
        connection: Connection,
    ) -> Result<(TlsStream<Connection>, Result<(), Verdict>), Verdict> {
        let verifier = self.verifier.clone();
        let lenient = Verifier {
            verify: Verify::Nothing,
            roots: Arc::default(),
            name: None,
        };
        self.config
            .dangerous()
            .set_certificate_verifier(Arc::new(lenient));
        let stream = self.connect(host, connection).await?;
        let checked = match stream.get_ref().1.peer_certificates() {
            Some([leaf, rest @ ..]) => {
                verifier.verify_server_cert(leaf, rest, &server_name(host)?, &[], UnixTime::now())
            }
            _ => Err(rustls::Error::NoCertificatesPresented),
        };
        Ok((
            stream,
            checked
                .map(drop)
                .map_err(|error| classify_tls(&error).about("TLS")),
        ))
    }
}

fn config(
    verifier: Arc<Verifier>,
    identity: Option<SingleCertAndKey>,
    versions: Versions,
) -> Result<ClientConfig, Verdict> {
    let builder = ClientConfig::builder_with_provider(provider().clone())
        .with_protocol_versions(&versions.allowed())
        .map_err(|error| classify_tls(&error))?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    Ok(match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(identity)),
        None => builder.with_no_client_auth(),
    })
}

fn provider() -> &'static Arc<CryptoProvider> {
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but is smaller and starts far sooner"
    )]
    static RING: std::sync::LazyLock<Arc<CryptoProvider>> =
        std::sync::LazyLock::new(|| rustls::crypto::ring::default_provider().into());
    &RING
}

fn server_name(host: &str) -> Result<ServerName<'static>, Invalid> {
    ServerName::try_from(host.to_owned())
        .map_err(|_| Invalid::new("not a name that a certificate can have"))
}
