//! The parts of a certificate that are needed where rustls will not look at it.

use std::net::IpAddr;

use rustls::CertificateError;
use rustls::pki_types::{ServerName, SubjectPublicKeyInfoDer, TrustAnchor, UnixTime};
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, NameConstraints, SubjectAltName};
use x509_cert::time::Time;

const COMMON_NAME: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.3");
const SERVER_AUTH: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1");

pub struct Certificate(x509_cert::Certificate);

impl Certificate {
    pub fn parse(der: &[u8]) -> Result<Self, CertificateError> {
        x509_cert::Certificate::from_der(der)
            .map(Self)
            .map_err(|_| CertificateError::BadEncoding)
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, CertificateError> {
        let der = self.0.tbs_certificate().subject_public_key_info().to_der();
        der.map(Into::into)
            .map_err(|_| CertificateError::BadEncoding)
    }

    pub fn check_dates(&self, time: UnixTime) -> Result<(), CertificateError> {
        let unix = |moment: Time| UnixTime::since_unix_epoch(moment.to_unix_duration());
        let validity = self.0.tbs_certificate().validity();
        match (unix(validity.not_before), unix(validity.not_after)) {
            (not_before, _) if time < not_before => {
                Err(CertificateError::NotValidYetContext { time, not_before })
            }
            (_, not_after) if time > not_after => {
                Err(CertificateError::ExpiredContext { time, not_after })
            }
            _ => Ok(()),
        }
    }

    pub fn check_is_for_servers(&self) -> Result<(), CertificateError> {
        match self.0.tbs_certificate().get_extension::<ExtendedKeyUsage>() {
            Ok(None) => Ok(()),
            Ok(Some((_, usages))) if usages.0.contains(&SERVER_AUTH) => Ok(()),
            _ => Err(CertificateError::InvalidPurpose),
        }
    }

    /// A CA, or an old self-signed certificate that does not say.
    pub fn may_sign(&self) -> bool {
        match self.0.tbs_certificate().get_extension::<BasicConstraints>() {
            Ok(Some((_, constraints))) => constraints.ca,
            Ok(None) => self.is_self_issued(),
            Err(_) => false,
        }
    }

    pub fn is_self_issued(&self) -> bool {
        self.0.tbs_certificate().subject() == self.0.tbs_certificate().issuer()
    }

    pub fn constrains_names(&self) -> bool {
        !matches!(
            self.0.tbs_certificate().get_extension::<NameConstraints>(),
            Ok(None)
        )
    }

    pub fn names_as_issuer(&self, authority: &TrustAnchor<'_>) -> bool {
        // An anchor holds its subject without the outer tag and length.
        self.0
            .tbs_certificate()
            .issuer()
            .to_der()
            .is_ok_and(|issuer| {
                issuer
                    .strip_suffix(&*authority.subject)
                    .is_some_and(|header| header.len() <= 4)
            })
    }

    pub fn is_signed_by(&self, authority: &TrustAnchor<'_>) -> bool {
        let key = webpki::spki_for_anchor(authority);
        let (Ok(key), Ok(signed)) = (
            webpki::RawPublicKeyEntity::try_from(&key),
            self.0.tbs_certificate().to_der(),
        ) else {
            return false;
        };
        let algorithms = super::provider().signature_verification_algorithms.all;
        algorithms.iter().any(|&algorithm| {
            key.verify_signature(algorithm, &signed, self.0.signature().raw_bytes())
                .is_ok()
        })
    }

    /// Whether it has subject alternative names for hosts, which rule out its common name.
    pub fn has_alternative_names(&self) -> bool {
        !matches!(self.alternative_names().as_deref(), Some([]))
    }

    /// For messages.
    pub fn host_names(&self) -> Vec<String> {
        if self.has_alternative_names() {
            self.alternative_names().unwrap_or_default()
        } else {
            self.common_name().into_iter().collect()
        }
    }

    pub fn common_name_matches(&self, name: &ServerName<'_>) -> bool {
        let Some(pattern) = self.common_name() else {
            return false;
        };
        let host = name.to_str();
        let host = host.trim_end_matches('.');
        match (pattern.strip_prefix("*."), host.split_once('.'), name) {
            (Some(domain), Some((_, parent)), ServerName::DnsName(_)) => {
                domain.contains('.') && domain.eq_ignore_ascii_case(parent)
            }
            _ => pattern.eq_ignore_ascii_case(host),
        }
    }

    fn common_name(&self) -> Option<String> {
        let attribute = self
            .0
            .tbs_certificate()
            .subject()
            .iter()
            .filter(|attribute| attribute.oid == COMMON_NAME)
            .last()?;
        String::from_utf8(attribute.value.value().to_vec()).ok()
    }

    fn alternative_names(&self) -> Option<Vec<String>> {
        let names = self
            .0
            .tbs_certificate()
            .get_extension::<SubjectAltName>()
            .ok()?
            .map(|(_, names)| names.0);
        let host = |name| match name {
            GeneralName::DnsName(name) => Some(name.to_string()),
            GeneralName::IpAddress(bytes) => {
                let v4 = <[u8; 4]>::try_from(bytes.as_bytes()).map(IpAddr::from);
                v4.or(<[u8; 16]>::try_from(bytes.as_bytes()).map(IpAddr::from))
                    .ok()
                    .map(|address| address.to_string())
            }
            _ => None,
        };
        Some(
            names
                .unwrap_or_default()
                .into_iter()
                .filter_map(host)
                .collect(),
        )
    }
}

/// The `tls-server-end-point` channel binding of RFC 5929: a hash as strong as the signature's.
pub fn end_point_digest(der: &[u8]) -> Option<Vec<u8>> {
    let algorithm = match Certificate::parse(der)
        .ok()?
        .0
        .signature_algorithm()
        .oid
        .to_string()
        .as_str()
    {
        "1.2.840.113549.1.1.12" | "1.2.840.10045.4.3.3" => &ring::digest::SHA384,
        "1.2.840.113549.1.1.13" | "1.2.840.10045.4.3.4" => &ring::digest::SHA512,
        _ => &ring::digest::SHA256,
    };
    Some(ring::digest::digest(algorithm, der).as_ref().to_vec())
}
