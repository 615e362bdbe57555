//! Stops the packets on which mysql_async would panic, or fetch a key that it may not.

use base64::prelude::{BASE64_STANDARD, Engine};
use x509_cert::der::Decode;
use x509_cert::der::asn1::UintRef;
use x509_cert::spki::SubjectPublicKeyInfoRef;

use super::packet::{ERROR, Packet, SWITCH_PLUGIN, malformed};
use crate::base::verdict::{Reason, Verdict};

const WANTS_WHOLE_PASSWORD: [u8; 2] = [0x01, 0x04];
const NONCE_BYTES: usize = 20;
/// RSA-OAEP's padding, and the password's final NUL.
const PADDING_BYTES: usize = 43;

pub struct Screen {
    /// Set if the password would be encrypted with the server's key.
    password_bytes: Option<usize>,
    may_fetch_key: bool,
    expects_key: bool,
}

impl Screen {
    pub fn new(password_bytes: Option<usize>, may_fetch_key: bool) -> Self {
        Self {
            password_bytes,
            may_fetch_key,
            expects_key: false,
        }
    }

    pub fn during_login(&mut self, packet: &Packet) -> Result<(), Verdict> {
        let expects_key = std::mem::replace(
            &mut self.expects_key,
            packet.payload.starts_with(&WANTS_WHOLE_PASSWORD),
        );
        match (packet.payload.as_slice(), self.password_bytes) {
            ([], _) => Err(malformed()),
            ([ERROR, ..], _) => Ok(()),
            (_, Some(_)) if self.expects_key && !self.may_fetch_key => Err(Verdict::misconfigured(
                Reason::Auth,
                "the server wants the password itself, and the connection string forbids fetching its public key",
            )
            .hint("use TLS")),
            ([_, pem @ ..], Some(password_bytes)) if expects_key => match modulus_bytes(pem) {
                Some(bytes) if bytes >= password_bytes + PADDING_BYTES => Ok(()),
                Some(_) => {
                    Err(Verdict::misconfigured(Reason::Tls, "the password is too long to send without TLS"))
                }
                None => Err(malformed()),
            },
            ([SWITCH_PLUGIN, rest @ ..], _) => {
                match rest.iter().position(|byte| *byte == 0).map(|end| rest.split_at(end)) {
                    Some((b"parsec", _)) => Err(Verdict::misconfigured(
                        Reason::Auth,
                        "cannot log in: the parsec plugin is not supported",
                    )),
                    Some((b"caching_sha2_password", nonce)) if nonce.len() <= NONCE_BYTES => Err(malformed()),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    pub fn after_login(packet: &Packet) -> Result<(), Verdict> {
        match packet.payload.first() {
            None => Err(malformed()),
            // An answer starts with its number of columns, for which room is made at once.
            Some(0xfd | 0xfe) if packet.sequence == 1 => Err(malformed()),
            Some(_) => Ok(()),
        }
    }
}

/// Stricter than a PEM library, which would let through keys that mysql_async panics on.
fn modulus_bytes(pem: &[u8]) -> Option<usize> {
    let text = str::from_utf8(pem)
        .ok()?
        .trim_end_matches(['\n', '\r', '\0']);
    let base64 = text
        .strip_prefix("-----BEGIN PUBLIC KEY-----")?
        .strip_suffix("-----END PUBLIC KEY-----")?;
    let der = BASE64_STANDARD
        .decode(base64.replace(['\n', '\r'], ""))
        .ok()?;
    let key = SubjectPublicKeyInfoRef::from_der(&der)
        .ok()?
        .subject_public_key;
    match Vec::<UintRef<'_>>::from_der(key.as_bytes()?)
        .ok()?
        .as_slice()
    {
        [modulus, exponent] if exponent.as_bytes().len() <= 8 => {
            Some(modulus.as_bytes().len()).filter(|bytes| *bytes <= 2048)
        }
        _ => None,
    }
}
