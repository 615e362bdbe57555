//! Checking a server's certificate. rustls does it first. What rustls refuses only for its form
//! (version 1, `CA:TRUE`, no alternative names) is then held to what curl and libpq demand.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, ServerName, TrustAnchor, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, SignatureScheme};

use super::Verify;
use super::certificate::Certificate;
use super::files::Roots;
use crate::base::verdict::{Reason, Verdict};

#[derive(Debug)]
pub struct Verifier {
    pub verify: Verify,
    pub roots: Arc<Roots>,
    /// Takes the place of the host's name.
    pub name: Option<ServerName<'static>>,
}

impl Verifier {
    fn check_chain(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let strict = ParsedCertificate::try_from(leaf).and_then(|leaf| {
            verify_server_cert_signed_by_trust_anchor(
                &leaf,
                &self.roots.authorities,
                rest,
                now,
                algorithms().all,
            )
        });
        let Err(refusal) = strict else { return Ok(()) };
        let certificate = Certificate::parse(leaf)?;
        certificate.check_dates(now)?;
        certificate.check_is_for_servers()?;
        if self.roots.certificates.contains(leaf) {
            return Ok(());
        }

        let only_form = is_about_form(&refusal);
        let mut issuers = self.issuers_of(&certificate).peekable();
        let is_issuer_known = issuers.peek().is_some();
        if only_form
            && issuers
                .any(|issuer| issuer.name_constraints.is_none() && certificate.is_signed_by(issuer))
        {
            Ok(())
        } else if !is_issuer_known && self.names_expired_issuer(leaf, rest) {
            Err(refuse(
                "the certificate is not trusted, and a CA in the CA file is out of date",
                "renew the CA file",
            ))
        } else if !only_form {
            Err(refusal)
        } else if is_issuer_known || rest.is_empty() || certificate.is_self_issued() {
            Err(CertificateError::UnknownIssuer.into())
        } else {
            let hint = "give the CA that signed it as the CA file, or reissue it as version 3 with CA:FALSE";
            Err(refuse(
                "the certificate is version 1 or marked as a CA, and no trusted CA signed it directly",
                hint,
            ))
        }
    }

    fn check_name(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        name: &ServerName<'_>,
    ) -> Result<(), Error> {
        if ParsedCertificate::try_from(leaf)
            .and_then(|leaf| verify_server_name(&leaf, name))
            .is_ok()
        {
            return Ok(());
        }
        let certificate = Certificate::parse(leaf)?;
        if certificate.has_alternative_names() || !certificate.common_name_matches(name) {
            let (expected, presented) = (name.to_owned(), certificate.host_names());
            return Err(CertificateError::NotValidForNameContext {
                expected,
                presented,
            }
            .into());
        }
        // rustls applies a CA's name constraints to alternative names only.
        let rest = rest
            .iter()
            .map(|der| Certificate::parse(der))
            .collect::<Result<Vec<_>, _>>()?;
        let is_constrained = |link: &Certificate| {
            link.constrains_names()
                || self
                    .issuers_of(link)
                    .any(|issuer| issuer.name_constraints.is_some())
        };
        if rest.iter().chain([&certificate]).any(is_constrained) {
            return Err(refuse(
                "the certificate has only a common name, and its CA limits names",
                "reissue it with a subjectAltName",
            ));
        }
        Ok(())
    }

    /// A system's bundle nearly always has some expired CA, which is to blame only if the chain names it.
    fn names_expired_issuer(&self, leaf: &CertificateDer<'_>, rest: &[CertificateDer<'_>]) -> bool {
        let mut chain = rest
            .iter()
            .chain([leaf])
            .filter_map(|der| Certificate::parse(der).ok());
        chain.any(|own| {
            self.roots
                .expired
                .roots
                .iter()
                .any(|authority| own.names_as_issuer(authority))
        })
    }

    fn issuers_of(&self, certificate: &Certificate) -> impl Iterator<Item = &TrustAnchor<'static>> {
        self.roots
            .authorities
            .roots
            .iter()
            .filter(|authority| certificate.names_as_issuer(authority))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        rest: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.verify != Verify::Nothing {
            self.check_chain(leaf, rest, now)?;
        }
        if self.verify == Verify::ChainAndName {
            self.check_name(leaf, rest, self.name.as_ref().unwrap_or(host))?;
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
            return crypto::verify_tls12_signature(message, leaf, signed, algorithms());
        }
        let key = Certificate::parse(leaf)?.public_key()?;
        let key = webpki::RawPublicKeyEntity::try_from(&key)
            .map_err(|_| CertificateError::BadEncoding)?;
        let of_scheme = algorithms()
            .mapping
            .iter()
            .filter(|(scheme, _)| *scheme == signed.scheme);
        let mut candidates = of_scheme.flat_map(|(_, candidates)| candidates.iter());
        if candidates.any(|&algorithm| {
            key.verify_signature(algorithm, message, signed.signature())
                .is_ok()
        }) {
            return Ok(HandshakeSignatureValid::assertion());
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
            return crypto::verify_tls13_signature(message, leaf, signed, algorithms());
        }
        crypto::verify_tls13_signature_with_raw_key(
            message,
            &Certificate::parse(leaf)?.public_key()?,
            signed,
            algorithms(),
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        algorithms().supported_schemes()
    }
}

fn algorithms() -> &'static WebPkiSupportedAlgorithms {
    &super::provider().signature_verification_algorithms
}

fn is_about_form(refusal: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(OtherError(cause))) = refusal else {
        return false;
    };
    matches!(
        cause.downcast_ref(),
        Some(webpki::Error::UnsupportedCertVersion | webpki::Error::CaUsedAsEndEntity)
    )
}

fn refuse(message: &str, hint: &str) -> Error {
    CertificateError::Other(OtherError(Arc::new(
        Verdict::misconfigured(Reason::Tls, message).hint(hint),
    )))
    .into()
}
