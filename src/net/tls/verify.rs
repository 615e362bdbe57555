//! Checking a server's certificate. rustls does it first. A certificate that rustls refuses only
//! for its form (version 1, `CA:TRUE`, no alternative names) is then held to what curl and libpq
//! demand.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto;
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, SignatureScheme};

use super::certificate::Certificate;
use super::files::Roots;
use super::provider::signature_algorithms;
use crate::base::invalid::Invalid;
use crate::base::verdict::{Reason, Verdict};

/// How much of a server's certificate is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verify {
    /// Any certificate is accepted.
    Nothing,
    /// The certificate must come from a trusted CA.
    Chain,
    /// The certificate must come from a trusted CA, and be for the server's name.
    ChainAndName,
}

/// The judge of a server's certificate, which rustls calls during the handshake.
#[derive(Debug)]
pub struct Verifier {
    pub verify: Verify,
    pub roots: Arc<Roots>,
    /// The name that the certificate must have, in place of the host's.
    pub name: Option<ServerName<'static>>,
}

/// Parses a host's name or address as the name that a certificate must have.
pub fn server_name(host: &str) -> Result<ServerName<'static>, Invalid> {
    ServerName::try_from(host.to_owned())
        .map_err(|_| Invalid::new("not a name that a certificate can have"))
}

impl Verifier {
    /// Returns a verifier that trusts no CA. So it refuses every certificate, unless `verify` is
    /// [`Verify::Nothing`].
    pub fn without_roots(verify: Verify) -> Self {
        Self {
            verify,
            roots: Arc::default(),
            name: None,
        }
    }

    fn check_chain(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let Err(refusal) = self.check_chain_with_rustls(leaf, intermediates, now) else {
            return Ok(());
        };
        let certificate = Certificate::parse(leaf)?;
        certificate.check_dates(now)?;
        certificate.check_is_for_servers()?;
        // The user may trust the server's certificate itself.
        if self.roots.certificates.contains(leaf) {
            return Ok(());
        }
        if is_only_about_form(&refusal) && self.is_signed_by_unconstrained_root(&certificate) {
            return Ok(());
        }
        Err(self.explain_refusal(refusal, &certificate, intermediates))
    }

    fn check_chain_with_rustls(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        verify_server_cert_signed_by_trust_anchor(
            &ParsedCertificate::try_from(leaf)?,
            &self.roots.authorities,
            intermediates,
            now,
            signature_algorithms().all,
        )
    }

    /// Whether a trusted CA signed the certificate directly. A CA with name constraints does not
    /// count, because only rustls can apply them.
    fn is_signed_by_unconstrained_root(&self, certificate: &Certificate) -> bool {
        self.trusted_issuers_of(certificate)
            .any(|issuer| issuer.name_constraints.is_none() && certificate.is_signed_by(issuer))
    }

    /// Chooses the error that best says what to fix in a chain that is not trusted. `refusal` is
    /// the error that rustls gave.
    fn explain_refusal(
        &self,
        refusal: Error,
        leaf: &Certificate,
        intermediates: &[CertificateDer<'_>],
    ) -> Error {
        let is_issuer_known = self.trusted_issuers_of(leaf).next().is_some();
        if !is_issuer_known && self.chain_names_expired_root(leaf, intermediates) {
            return misconfigured(
                "the certificate is not trusted, and a CA in the CA file is out of date",
                "renew the CA file",
            );
        }
        if !is_only_about_form(&refusal) {
            return refusal;
        }
        if is_issuer_known || intermediates.is_empty() || leaf.is_self_issued() {
            return CertificateError::UnknownIssuer.into();
        }
        misconfigured(
            "the certificate is version 1 or marked as a CA, and no trusted CA signed it directly",
            "give the CA that signed it as the CA file, or reissue it as version 3 with CA:FALSE",
        )
    }

    /// Whether a certificate of the chain names an expired CA as its issuer. A system's bundle
    /// nearly always has some expired CA, which is to blame only in that case.
    fn chain_names_expired_root(
        &self,
        leaf: &Certificate,
        intermediates: &[CertificateDer<'_>],
    ) -> bool {
        let expired = &self.roots.expired.roots;
        let names_expired_root = |certificate: &Certificate| {
            expired.iter().any(|root| certificate.names_as_issuer(root))
        };
        let mut intermediates = intermediates
            .iter()
            .filter_map(|der| Certificate::parse(der).ok());
        intermediates.any(|certificate| names_expired_root(&certificate))
            || names_expired_root(leaf)
    }

    fn check_name(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
    ) -> Result<(), Error> {
        if let Ok(parsed) = ParsedCertificate::try_from(leaf)
            && verify_server_name(&parsed, name).is_ok()
        {
            return Ok(());
        }
        // rustls ignores the common name, which counts if there are no alternative names.
        let certificate = Certificate::parse(leaf)?;
        if certificate.has_alternative_names() || !certificate.common_name_matches(name) {
            let wrong_name = CertificateError::NotValidForNameContext {
                expected: name.to_owned(),
                presented: certificate.host_names(),
            };
            return Err(wrong_name.into());
        }
        // rustls applies a CA's name constraints to alternative names only, so a common name would
        // escape them.
        let mut chain = vec![certificate];
        for der in intermediates {
            chain.push(Certificate::parse(der)?);
        }
        if chain.iter().any(|link| self.has_name_constraints(link)) {
            return Err(misconfigured(
                "the certificate has only a common name, and its CA limits names",
                "reissue it with a subjectAltName",
            ));
        }
        Ok(())
    }

    /// Whether the certificate, or a trusted CA that it names as its issuer, has name constraints.
    fn has_name_constraints(&self, certificate: &Certificate) -> bool {
        certificate.constrains_names()
            || self
                .trusted_issuers_of(certificate)
                .any(|issuer| issuer.name_constraints.is_some())
    }

    /// Returns the trusted CAs that the certificate names as its issuer. It checks no signature.
    fn trusted_issuers_of(
        &self,
        certificate: &Certificate,
    ) -> impl Iterator<Item = &TrustAnchor<'static>> {
        let trusted = self.roots.authorities.roots.iter();
        trusted.filter(|authority| certificate.names_as_issuer(authority))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.verify != Verify::Nothing {
            self.check_chain(leaf, intermediates, now)?;
        }
        if self.verify == Verify::ChainAndName {
            self.check_name(leaf, intermediates, self.name.as_ref().unwrap_or(host))?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls12_signature(message, leaf, signed, signature_algorithms());
        }
        // rustls cannot parse a version 1 certificate, so check the signature with its bare key.
        let key = Certificate::parse(leaf)?.public_key()?;
        let key = webpki::RawPublicKeyEntity::try_from(&key)
            .map_err(|_| CertificateError::BadEncoding)?;
        // In TLS 1.2, one scheme can stand for several algorithms.
        for (scheme, algorithms) in signature_algorithms().mapping {
            if *scheme != signed.scheme {
                continue;
            }
            for &algorithm in *algorithms {
                let verified = key.verify_signature(algorithm, message, signed.signature());
                if verified.is_ok() {
                    return Ok(HandshakeSignatureValid::assertion());
                }
            }
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(leaf).is_ok() {
            return crypto::verify_tls13_signature(message, leaf, signed, signature_algorithms());
        }
        // rustls cannot parse a version 1 certificate, so check the signature with its bare key.
        let key = Certificate::parse(leaf)?.public_key()?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, signature_algorithms())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        signature_algorithms().supported_schemes()
    }
}

/// Whether rustls refused a certificate for being version 1, or for being marked as a CA.
fn is_only_about_form(refusal: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(OtherError(cause))) = refusal else {
        return false;
    };
    matches!(
        cause.downcast_ref(),
        Some(webpki::Error::UnsupportedCertVersion | webpki::Error::CaUsedAsEndEntity)
    )
}

/// Wraps a verdict in an error of rustls, from which `classify_tls` takes it out again.
fn misconfigured(message: &str, hint: &str) -> Error {
    let verdict = Verdict::misconfigured(Reason::Tls, message).hint(hint);
    CertificateError::Other(OtherError(Arc::new(verdict))).into()
}
