//! The parts of a certificate that are needed where rustls will not look at it.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::pki_types::{ServerName, SubjectPublicKeyInfoDer, TrustAnchor, UnixTime};
use x509_cert::TbsCertificate;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, NameConstraints, SubjectAltName};
use x509_cert::time::Time;

use super::provider::signature_algorithms;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const SERVER_AUTH: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");
const RSA_SHA384: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.12");
const RSA_SHA512: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.13");
const ECDSA_SHA384: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.4.3.3");
const ECDSA_SHA512: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.4.3.4");

/// The most bytes that DER's tag and length take up before a name.
const MAX_DER_HEADER_BYTES: usize = 4;

/// A parsed X.509 certificate of any version. Parsing it does not mean that it is trusted.
pub struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &[u8]) -> Result<Self, CertificateError> {
        x509_cert::Certificate::from_der(der)
            .map(Self)
            .map_err(|_| CertificateError::BadEncoding)
    }

    /// Returns the part that the issuer signed, which is everything but the signature.
    fn contents(&self) -> &TbsCertificate {
        self.0.tbs_certificate()
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
        match self.contents().subject_public_key_info().to_der() {
            Ok(der) => Ok(der.into()),
            Err(_) => Err(CertificateError::BadEncoding),
        }
    }

    /// Checks that the certificate is valid at `time`.
    pub fn check_dates(&self, time: UnixTime) -> Result<(), CertificateError> {
        let unix_time = |moment: Time| UnixTime::since_unix_epoch(moment.to_unix_duration());
        let validity = self.contents().validity();
        let not_before = unix_time(validity.not_before);
        let not_after = unix_time(validity.not_after);
        if time < not_before {
            return Err(CertificateError::NotValidYetContext { time, not_before });
        }
        if time > not_after {
            return Err(CertificateError::ExpiredContext { time, not_after });
        }
        Ok(())
    }

    /// Checks that the certificate lists no usages, or lists that of a server.
    pub fn check_is_for_servers(&self) -> Result<(), CertificateError> {
        match self.contents().get_extension::<ExtendedKeyUsage>() {
            Ok(None) => Ok(()),
            Ok(Some((_, ExtendedKeyUsage(usages)))) if usages.contains(&SERVER_AUTH) => Ok(()),
            _ => Err(CertificateError::InvalidPurpose),
        }
    }

    /// Whether this is a CA, or an old self-signed certificate that does not say whether it is one.
    pub fn may_sign(&self) -> bool {
        match self.contents().get_extension::<BasicConstraints>() {
            Ok(Some((_, constraints))) => constraints.ca,
            Ok(None) => self.is_self_issued(),
            Err(_) => false,
        }
    }

    pub fn is_self_issued(&self) -> bool {
        self.contents().subject() == self.contents().issuer()
    }

    /// Whether the certificate has name constraints. Those that cannot be read count too.
    pub fn constrains_names(&self) -> bool {
        !matches!(self.contents().get_extension::<NameConstraints>(), Ok(None))
    }

    /// Whether the certificate's issuer has the name of `authority`. This checks no signature.
    pub fn names_as_issuer(&self, authority: &TrustAnchor<'_>) -> bool {
        let Ok(issuer) = self.contents().issuer().to_der() else {
            return false;
        };
        // An anchor holds its subject without the outer tag and length.
        issuer
            .strip_suffix(&*authority.subject)
            .is_some_and(|header| header.len() <= MAX_DER_HEADER_BYTES)
    }

    /// Whether the key of `authority` made the certificate's signature.
    pub fn is_signed_by(&self, authority: &TrustAnchor<'_>) -> bool {
        let key = webpki::spki_for_anchor(authority);
        let Ok(key) = webpki::RawPublicKeyEntity::try_from(&key) else {
            return false;
        };
        let Ok(signed) = self.contents().to_der() else {
            return false;
        };
        let signature = self.0.signature().raw_bytes();
        signature_algorithms()
            .all
            .iter()
            .any(|&algorithm| key.verify_signature(algorithm, &signed, signature).is_ok())
    }

    /// Whether the certificate has subject alternative names for hosts, which rule out its common
    /// name. Names that cannot be read count too.
    pub fn has_alternative_names(&self) -> bool {
        self.alternative_names()
            .is_none_or(|names| !names.is_empty())
    }

    /// Returns the names that the certificate is for, to be shown in a message.
    pub fn host_names(&self) -> Vec<String> {
        if self.has_alternative_names() {
            self.alternative_names().unwrap_or_default()
        } else {
            self.common_name().into_iter().collect()
        }
    }

    /// Whether the common name is `name`, or a wildcard that covers it.
    pub fn common_name_matches(&self, name: &ServerName<'_>) -> bool {
        let Some(common_name) = self.common_name() else {
            return false;
        };
        let host = name.to_str();
        let host = host.trim_end_matches('.');
        // A wildcard stands for one label. It covers no IP address, and no whole top-level domain.
        if let ServerName::DnsName(_) = name
            && let Some(wildcard_domain) = common_name.strip_prefix("*.")
            && let Some((_, host_domain)) = host.split_once('.')
        {
            return wildcard_domain.contains('.')
                && wildcard_domain.eq_ignore_ascii_case(host_domain);
        }
        common_name.eq_ignore_ascii_case(host)
    }

    /// Returns the last common name of the subject, which is the most specific.
    fn common_name(&self) -> Option<String> {
        let attributes = self.contents().subject().iter();
        let attribute = attributes
            .filter(|attribute| attribute.oid == COMMON_NAME)
            .last()?;
        String::from_utf8(attribute.value.value().to_vec()).ok()
    }

    /// Returns the hosts among the subject alternative names, or `None` if these cannot be read.
    fn alternative_names(&self) -> Option<Vec<String>> {
        match self.contents().get_extension::<SubjectAltName>() {
            Ok(Some((_, SubjectAltName(names)))) => {
                Some(names.iter().filter_map(as_host).collect())
            }
            Ok(None) => Some(Vec::new()),
            Err(_) => None,
        }
    }
}

/// Formats an alternative name, if it is a DNS name or an IP address.
fn as_host(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DnsName(name) => Some(name.to_string()),
        GeneralName::IpAddress(octets) => Some(ip_address(octets.as_bytes())?.to_string()),
        _ => None,
    }
}

fn ip_address(octets: &[u8]) -> Option<IpAddr> {
    if let Ok(ipv4) = <[u8; 4]>::try_from(octets) {
        return Some(ipv4.into());
    }
    let ipv6 = <[u8; 16]>::try_from(octets).ok()?;
    Some(ipv6.into())
}

/// Returns the `tls-server-end-point` channel binding of RFC 5929. That is a hash of the
/// certificate, which is as strong as the hash in its signature.
pub fn end_point_digest(der: &[u8]) -> Option<Vec<u8>> {
    let Certificate(certificate) = Certificate::parse(der).ok()?;
    let signature = certificate.signature_algorithm().oid;
    let hash = if [RSA_SHA384, ECDSA_SHA384].contains(&signature) {
        &ring::digest::SHA384
    } else if [RSA_SHA512, ECDSA_SHA512].contains(&signature) {
        &ring::digest::SHA512
    } else {
        &ring::digest::SHA256
    };
    Some(ring::digest::digest(hash, der).as_ref().to_vec())
}
