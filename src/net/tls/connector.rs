//! Starting TLS on an open connection.

use std::sync::Arc;

use rustls::ClientConfig;
use rustls::client::danger::ServerCertVerifier;
use rustls::pki_types::UnixTime;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio_rustls::client::TlsStream;

use super::provider::provider;
use super::verify::{Verifier, Verify, server_name};
use super::versions::Versions;
use crate::base::verdict::Verdict;
use crate::net::failure::{classify, classify_tls};
use crate::net::socket::Connection;

/// A TLS configuration whose certificates are loaded, ready for a handshake.
pub struct Connector {
    pub config: ClientConfig,
    verifier: Arc<Verifier>,
}

impl Connector {
    /// `identity` is the client certificate with its key.
    pub(super) fn new(
        verifier: Verifier,
        identity: Option<Arc<CertifiedKey>>,
        versions: Versions,
    ) -> Result<Self, Verdict> {
        let verifier = Arc::new(verifier);
        let builder = ClientConfig::builder_with_provider(provider().clone())
            .with_protocol_versions(&versions.allowed())
            .map_err(|error| classify_tls(&error))?
            .dangerous()
            .with_custom_certificate_verifier(verifier.clone());
        let config = match identity {
            Some(identity) => {
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
            None => builder.with_no_client_auth(),
        };
        Ok(Self { config, verifier })
    }

    /// Does the handshake with `host`, or with the name that the settings give in its place.
    pub async fn connect(
        self,
        host: &str,
        connection: Connection,
    ) -> Result<TlsStream<Connection>, Verdict> {
        let name = match &self.verifier.name {
            Some(name) => name.clone(),
            None => server_name(host)?,
        };
        let connector = tokio_rustls::TlsConnector::from(Arc::new(self.config));
        connector
            .connect(name, connection)
            .await
            .map_err(|error| classify(&error).about("TLS"))
    }

    /// Completes the handshake whatever the certificate, and checks the certificate afterwards.
    /// This is for a server that punishes aborted handshakes.
    ///
    /// Returns the stream and the result of the check. Send nothing secret unless that is `Ok`.
    pub async fn connect_then_check(
        mut self,
        host: &str,
        connection: Connection,
    ) -> Result<(TlsStream<Connection>, Result<(), Verdict>), Verdict> {
        let verifier = self.verifier.clone();
        let accepts_any = Arc::new(Verifier::without_roots(Verify::Nothing));
        self.config
            .dangerous()
            .set_certificate_verifier(accepts_any);
        let stream = self.connect(host, connection).await?;

        let (_, session) = stream.get_ref();
        let verified = match session.peer_certificates() {
            Some([leaf, intermediates @ ..]) => {
                let name = server_name(host)?;
                verifier.verify_server_cert(leaf, intermediates, &name, &[], UnixTime::now())
            }
            _ => Err(rustls::Error::NoCertificatesPresented),
        };
        let check = match verified {
            Ok(_) => Ok(()),
            Err(error) => Err(classify_tls(&error).about("TLS")),
        };
        Ok((stream, check))
    }
}
