//! TLS from certificates that are already in memory, as those of a kubeconfig are.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::connector::Connector;
use super::files::{self, Roots};
use super::verify::{Verifier, Verify, server_name};
use super::versions::Versions;
use crate::base::invalid::Invalid;
use crate::base::verdict::Verdict;

impl Connector {
    /// Makes a connector from PEM. This call blocks if it needs the system's CAs.
    ///
    /// If `verifies` is set, the server's certificate must come from `authority`, or else from one
    /// of the system's CAs. `name` takes the place of the host's name. `identity` is a client
    /// certificate and its key.
    pub fn from_pem(
        verifies: bool,
        name: Option<&str>,
        authority: Option<Vec<u8>>,
        identity: Option<(Vec<u8>, Vec<u8>)>,
    ) -> Result<Self, Verdict> {
        let mut verifier = if verifies {
            Verifier {
                verify: Verify::ChainAndName,
                roots: trusted_roots(authority)?,
                name: None,
            }
        } else {
            Verifier::without_roots(Verify::Nothing)
        };
        verifier.name = name.map(server_name).transpose()?;
        let identity = match identity {
            Some((certificate, key)) => Some(Arc::new(parse_identity(&certificate, &key)?)),
            None => None,
        };
        Self::new(verifier, identity, Versions::default())
    }
}

fn trusted_roots(authority: Option<Vec<u8>>) -> Result<Arc<Roots>, Verdict> {
    let Some(pem) = authority else {
        return Roots::of_system();
    };
    let certificates = parse_certificates(&pem, "the CA")?;
    Ok(Arc::new(Roots::new(certificates)))
}

fn parse_identity(certificate: &[u8], key: &[u8]) -> Result<CertifiedKey, Verdict> {
    let chain = parse_certificates(certificate, "the client certificate")?;
    let key = PrivateKeyDer::from_pem_slice(key).ok();
    files::certified(chain, key, "the client key", "the client certificate")
}

/// Returns the certificates in `pem`, of which there must be at least one. Errors call it `name`.
fn parse_certificates(pem: &[u8], name: &str) -> Result<Vec<CertificateDer<'static>>, Invalid> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    if found.is_empty() {
        return Err(Invalid::new(format!("{name} holds no PEM certificate")));
    }
    Ok(found)
}
