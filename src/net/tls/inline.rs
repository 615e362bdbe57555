//! TLS from certificates that are already in memory, as those of a kubeconfig are.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

use super::files::Roots;
use super::verify::Verifier;
use super::{Connector, Verify, Versions, config, server_name};
use crate::base::invalid::Invalid;
use crate::base::verdict::Verdict;

impl Connector {
    /// `identity` is a certificate and its key. Blocks, if it needs the system's CAs.
    pub fn from_pem(
        verifies: bool,
        name: Option<&str>,
        authority: Option<Vec<u8>>,
        identity: Option<(Vec<u8>, Vec<u8>)>,
    ) -> Result<Self, Verdict> {
        let (verify, roots) = match authority {
            _ if !verifies => (Verify::Nothing, Arc::default()),
            Some(pem) => (
                Verify::ChainAndName,
                Arc::new(Roots::new(certificates(&pem, "the CA")?)),
            ),
            None => (Verify::ChainAndName, Roots::of_system()?),
        };
        let verifier = Arc::new(Verifier {
            verify,
            roots,
            name: name.map(server_name).transpose()?,
        });
        let identity = identity
            .map(|(certificate, key)| certified(&certificate, &key))
            .transpose()?;
        Ok(Self {
            config: config(
                verifier.clone(),
                identity.map(Into::into),
                Versions::default(),
            )?,
            verifier,
        })
    }
}

fn certified(certificate: &[u8], key: &[u8]) -> Result<CertifiedKey, Verdict> {
    let chain = certificates(certificate, "the client certificate")?;
    super::files::certified(
        chain,
        PrivateKeyDer::from_pem_slice(key).ok(),
        "the client key",
        "the client certificate",
    )
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, Invalid> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    if found.is_empty() {
        Err(Invalid::new(format!("{what} holds no PEM certificate")))
    } else {
        Ok(found)
    }
}
