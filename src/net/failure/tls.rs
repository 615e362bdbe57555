//! What a TLS error means, and what to do about it.

use std::fmt::Display;
use std::time::{Duration, UNIX_EPOCH};

use rustls::pki_types::{ServerName, UnixTime};
use rustls::{AlertDescription, CertificateError, Error, OtherError};

use crate::base::quote::quote;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};

/// The hint for a server whose TLS this program cannot speak.
const SUPPORTED: &str = "waitfor needs TLS 1.2 or 1.3, a key of RSA (2048 bits or more), P-256, \
                         P-384 or Ed25519, and SHA-2 signatures";
/// How many of a certificate's names a message lists.
const MAX_NAMES_LISTED: usize = 5;

/// Turns an error of rustls into a verdict.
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
        } => wrong_name(expected, presented),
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
        CertificateError::Other(OtherError(cause)) => match cause.downcast_ref::<Verdict>() {
            // Our own verifier has already explained the problem.
            Some(verdict) => verdict.clone(),
            None => refused_certificate(cause),
        },
        _ => refused_certificate(problem),
    }
}

fn wrong_name(expected: &ServerName<'_>, presented: &[String]) -> Verdict {
    let names = if presented.is_empty() {
        "no host".into()
    } else {
        quote(list(presented, MAX_NAMES_LISTED, ", "))
    };
    let expected = expected.to_str();
    misconfigured(
        format!("the certificate is for {names}, not for {expected}"),
        "connect by one of its names, or give one with --tls-server-name",
    )
}

fn refused_certificate(cause: impl Display) -> Verdict {
    let message = format!("the certificate is refused: {}", quote(cause));
    misconfigured(message, "reissue it")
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
    let time = UNIX_EPOCH + Duration::from_secs(time.as_secs());
    humantime::format_rfc3339_seconds(time).to_string()
}
