//! What a TLS error means, and what to do about it.

use std::time::{Duration, UNIX_EPOCH};

use rustls::pki_types::UnixTime;
use rustls::{AlertDescription, CertificateError, Error, OtherError};

use crate::base::quote::quote;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};

const SUPPORTED: &str = "waitfor needs TLS 1.2 or 1.3, a key of RSA (2048 bits or more), P-256, P-384 or Ed25519, and SHA-2 signatures";

pub fn classify_tls(error: &Error) -> Verdict {
    match error {
        Error::InvalidCertificate(problem) => classify_certificate(problem),
        Error::AlertReceived(alert) => classify_alert(*alert),
        Error::InvalidMessage(_) => Verdict::misconfigured(Reason::Tls, "the answer is not TLS")
            .hint("does this port speak plain text?"),
        Error::PeerIncompatible(_) => misconfigured(
            format!("the server's TLS is not supported: {error}"),
            SUPPORTED,
        ),
        _ => Verdict::not_yet(
            Reason::Tls,
            format!("the handshake failed: {}", quote(error)),
        ),
    }
}

fn classify_certificate(problem: &CertificateError) -> Verdict {
    match problem {
        CertificateError::UnknownIssuer => misconfigured(
            "the certificate is not trusted",
            "give its CA with --cacert, and have the server send any intermediates",
        ),
        CertificateError::ExpiredContext { not_after, .. } => misconfigured(
            format!("the certificate expired on {}", date(*not_after)),
            "renew it",
        ),
        CertificateError::NotValidYetContext { not_before, .. } => misconfigured(
            format!("the certificate is not valid until {}", date(*not_before)),
            "check both clocks",
        ),
        CertificateError::NotValidForNameContext {
            expected,
            presented,
        } => {
            let names = if presented.is_empty() {
                "no host".into()
            } else {
                quote(list(presented, 5, ", "))
            };
            let message = format!(
                "the certificate is for {names}, not for {}",
                expected.to_str()
            );
            misconfigured(
                message,
                "connect by one of its names, or give one with --tls-server-name",
            )
        }
        CertificateError::InvalidPurpose | CertificateError::InvalidPurposeContext { .. } => {
            misconfigured(
                "the certificate is not meant for a server",
                "reissue it with the serverAuth usage",
            )
        }
        CertificateError::BadSignature => misconfigured(
            "the certificate's signature is wrong, or its key is too weak",
            "is it from another CA of the same name?",
        ),
        CertificateError::UnsupportedSignatureAlgorithmContext { .. }
        | CertificateError::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            misconfigured(
                "the certificate's key or signature is of an unsupported kind",
                SUPPORTED,
            )
        }
        CertificateError::Other(OtherError(cause)) => {
            cause.downcast_ref::<Verdict>().cloned().unwrap_or_else(|| {
                misconfigured(
                    format!("the certificate is refused: {}", quote(cause)),
                    "reissue it",
                )
            })
        }
        _ => misconfigured(
            format!("the certificate is refused: {}", quote(problem)),
            "reissue it",
        ),
    }
}

fn classify_alert(alert: AlertDescription) -> Verdict {
    match alert {
        AlertDescription::CertificateRequired => misconfigured(
            "the server wants a client certificate",
            "give --cert and --key",
        ),
        AlertDescription::BadCertificate
        | AlertDescription::CertificateExpired
        | AlertDescription::CertificateRevoked
        | AlertDescription::CertificateUnknown
        | AlertDescription::UnknownCA
        | AlertDescription::UnsupportedCertificate => misconfigured(
            format!("the server rejected the client certificate ({alert:?})"),
            "check --cert and its CA",
        ),
        AlertDescription::HandshakeFailure
        | AlertDescription::ProtocolVersion
        | AlertDescription::InsufficientSecurity => misconfigured(
            format!("the server refused the handshake ({alert:?})"),
            &format!("it may want a client certificate; {SUPPORTED}"),
        ),
        AlertDescription::UnrecognisedName => misconfigured(
            "the server does not know this name",
            "give --tls-server-name",
        ),
        _ => Verdict::not_yet(
            Reason::Tls,
            format!("the server ended the handshake ({alert:?})"),
        ),
    }
}

fn misconfigured(message: impl Into<String>, hint: &str) -> Verdict {
    Verdict::misconfigured(Reason::Tls, message).hint(hint)
}

fn date(time: UnixTime) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(time.as_secs())).to_string()
}
