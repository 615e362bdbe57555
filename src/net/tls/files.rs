//! Reading CAs, client certificates and keys.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::sign::CertifiedKey;

use super::certificate::Certificate;
use crate::base::file::{FileError, Problem, bytes_from};
use crate::base::invalid::Invalid;
use crate::base::variable::variable;
use crate::base::verdict::Verdict;

/// A bundle of all public CAs is about 250 KiB.
const BUNDLE_LIMIT: u64 = 8 << 20;

#[derive(Clone)]
pub enum Pem {
    File(PathBuf),
    Text(Arc<str>),
}

/// The text may hold a key, so it is not shown.
impl fmt::Display for Pem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Text(_) => formatter.write_str("the PEM in the settings"),
        }
    }
}

#[derive(Debug)]
pub struct Roots {
    pub authorities: RootCertStore,
    /// A server may present one of these itself.
    pub certificates: Vec<CertificateDer<'static>>,
    pub expired: RootCertStore,
}

impl Default for Roots {
    fn default() -> Self {
        Self {
            authorities: RootCertStore::empty(),
            certificates: Vec::new(),
            expired: RootCertStore::empty(),
        }
    }
}

impl Roots {
    pub fn read(pem: &Pem) -> Result<Self, Verdict> {
        certificates(pem).map(Self::new)
    }

    /// rustls would let any of these vouch for others, even an expired one.
    pub fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut roots = Self {
            certificates,
            ..Self::default()
        };
        for der in &roots.certificates {
            match Certificate::parse(der) {
                Ok(certificate) if !certificate.may_sign() => {}
                Ok(certificate) if certificate.check_dates(UnixTime::now()).is_err() => {
                    drop(roots.expired.add(der.clone()))
                }
                _ => drop(roots.authorities.add(der.clone())),
            }
        }
        roots
    }

    /// `SSL_CERT_FILE`, else the system's, else the built-in ones.
    pub fn of_system() -> Result<Arc<Self>, Verdict> {
        static LOADED: Mutex<Option<Arc<Roots>>> = Mutex::new(None);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(roots) = &*loaded {
            return Ok(roots.clone());
        }
        let mut roots = Self::default();
        if let Some(path) = variable("SSL_CERT_FILE") {
            roots = Self::read(&Pem::File(path.into()))
                .map_err(|problem| problem.about("SSL_CERT_FILE"))?;
        } else {
            roots.certificates = rustls_native_certs::load_native_certs().certs;
            roots
                .authorities
                .add_parsable_certificates(roots.certificates.iter().cloned());
        }
        if roots.certificates.is_empty() {
            roots.authorities.roots = webpki_roots::TLS_SERVER_ROOTS.to_vec();
        }
        Ok(loaded.insert(Arc::new(roots)).clone())
    }
}

pub fn identity(cert: &Pem, key: &Pem) -> Result<CertifiedKey, Verdict> {
    let chain = certificates(cert)?;
    let der = read(key, |der| PrivateKeyDer::try_from(der).ok())?
        .into_iter()
        .next();
    certified(chain, der, &key.to_string(), &cert.to_string())
}

/// `chain` is not empty. The names are for messages.
pub fn certified(
    chain: Vec<CertificateDer<'static>>,
    der: Option<PrivateKeyDer<'static>>,
    name: &str,
    chain_name: &str,
) -> Result<CertifiedKey, Verdict> {
    let signer = der
        .and_then(|der| super::provider().key_provider.load_private_key(der).ok())
        .ok_or_else(|| {
            Invalid::new(format!("{name} holds no usable private key"))
                .hint("it must be unencrypted RSA (2048 to 4096 bits), P-256, P-384 or Ed25519")
        })?;
    // rustls's own check refuses a version 1 certificate.
    let public_key = Certificate::parse(&chain[0])
        .and_then(|certificate| certificate.public_key())
        .ok();
    if public_key
        .zip(signer.public_key())
        .is_some_and(|(certified, own)| certified != own)
    {
        return Err(Invalid::new(format!("{name} is not the key of {chain_name}")).into());
    }
    Ok(CertifiedKey::new(chain, signer))
}

/// Never returns an empty list.
fn certificates(pem: &Pem) -> Result<Vec<CertificateDer<'static>>, Verdict> {
    let found = read(pem, |der| {
        Certificate::parse(&der).is_ok().then(|| der.into())
    })?;
    if found.is_empty() {
        return Err(Invalid::new(format!("{pem} holds no PEM certificate")).into());
    }
    Ok(found)
}

/// The items of a PEM file, which YAML may have indented, or the one item of a DER file.
fn read<T: PemObject>(pem: &Pem, from_der: fn(Vec<u8>) -> Option<T>) -> Result<Vec<T>, Verdict> {
    let bytes = match pem {
        Pem::File(path) => read_file(path)?,
        Pem::Text(text) => text.as_bytes().into(),
    };
    let text = encoding_rs::UTF_8
        .decode(&bytes)
        .0
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join("\n");
    let items: Result<Vec<T>, _> = T::pem_slice_iter(text.as_bytes()).collect();
    Ok(items
        .unwrap_or_default()
        .into_iter()
        .chain(from_der(bytes))
        .collect())
}

fn read_file(path: &Path) -> Result<Vec<u8>, Verdict> {
    // The PEM itself, given for a path, would be printed as a missing file.
    if path.to_string_lossy().contains("-----") {
        return Err(Invalid::new("a certificate or key must be given as a file's path").into());
    }
    let bytes = bytes_from(std::fs::File::open(path), path, BUNDLE_LIMIT)?;
    if bytes.is_empty() {
        return Err(FileError(path.into(), Problem::Empty).into());
    }
    Ok(bytes)
}
