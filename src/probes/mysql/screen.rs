//! Stopping the server's packets on which mysql_async would panic, or fetch a key that it may not.

use base64::prelude::{BASE64_STANDARD, Engine};
use x509_cert::der::Decode;
use x509_cert::der::asn1::UintRef;
use x509_cert::spki::SubjectPublicKeyInfoRef;

use super::packet::{ERROR, Packet, SWITCH_PLUGIN, malformed};
use super::settings::MysqlSettings;
use crate::base::verdict::{Reason, Verdict};

/// How `caching_sha2_password` asks for the password itself, when it has no hash of it cached.
const WANTS_WHOLE_PASSWORD: [u8; 2] = [0x01, 0x04];
const NONCE_BYTES: usize = 20;
/// What encryption adds to a password: RSA-OAEP's padding, and a final NUL.
const PADDING_BYTES: usize = 43;
const MAX_MODULUS_BYTES: usize = 2048;
const MAX_EXPONENT_BYTES: usize = 8;
// The first bytes of a length-encoded number that takes three more bytes, or eight.
const THREE_BYTE_NUMBER: u8 = 0xfd;
const EIGHT_BYTE_NUMBER: u8 = 0xfe;

/// A check of each packet that the server sends during a login.
pub struct LoginScreen {
    /// This is `None` on a secure route, where mysql_async needs no key.
    key_exchange: Option<KeyExchange>,
    /// The last packet asked for the whole password. On a plain route, the server's key comes next.
    was_asked_for_password: bool,
}

/// The terms on which a password is encrypted with the server's public key.
struct KeyExchange {
    may_fetch_key: bool,
    password_bytes: usize,
}

impl LoginScreen {
    pub fn for_secure_route() -> Self {
        Self {
            key_exchange: None,
            was_asked_for_password: false,
        }
    }

    pub fn for_plain_route(settings: &MysqlSettings) -> Self {
        let password = settings.password.as_ref();
        Self {
            key_exchange: Some(KeyExchange {
                may_fetch_key: settings.may_fetch_key,
                password_bytes: password.map_or(0, |password| password.expose().len()),
            }),
            was_asked_for_password: false,
        }
    }

    pub fn check(&mut self, packet: &Packet) -> Result<(), Verdict> {
        let holds_key = self.was_asked_for_password;
        let asks_for_password = packet.payload.starts_with(&WANTS_WHOLE_PASSWORD);
        self.was_asked_for_password = asks_for_password;

        let Some((&kind, rest)) = packet.payload.split_first() else {
            return Err(malformed());
        };
        if kind == ERROR {
            return Ok(());
        }
        if let Some(exchange) = &self.key_exchange {
            if asks_for_password && !exchange.may_fetch_key {
                let message = "the server wants the password itself, \
                               and the connection string forbids fetching its public key";
                return Err(Verdict::misconfigured(Reason::Auth, message).hint("use TLS"));
            }
            if holds_key {
                return exchange.check_key(rest);
            }
        }
        if kind == SWITCH_PLUGIN {
            return check_plugin_switch(rest);
        }
        Ok(())
    }
}

impl KeyExchange {
    fn check_key(&self, pem: &[u8]) -> Result<(), Verdict> {
        let key_bytes = modulus_bytes(pem).ok_or_else(malformed)?;
        if key_bytes < self.password_bytes + PADDING_BYTES {
            let message = "the password is too long to send without TLS";
            return Err(Verdict::misconfigured(Reason::Tls, message));
        }
        Ok(())
    }
}

/// `request` is the plugin's name, a NUL, and the plugin's nonce.
fn check_plugin_switch(request: &[u8]) -> Result<(), Verdict> {
    let Some(name_end) = request.iter().position(|byte| *byte == 0) else {
        return Ok(());
    };
    let nonce = &request[name_end + 1..];
    match &request[..name_end] {
        b"parsec" => Err(Verdict::misconfigured(
            Reason::Auth,
            "cannot log in: the parsec plugin is not supported",
        )),
        b"caching_sha2_password" if nonce.len() < NONCE_BYTES => Err(malformed()),
        _ => Ok(()),
    }
}

/// Checks a packet of the server's answer to a command.
pub fn check_after_login(packet: &Packet) -> Result<(), Verdict> {
    let starts_answer = packet.sequence == 1;
    match packet.payload.first().copied() {
        None => Err(malformed()),
        // An answer starts with its number of columns. mysql_async makes room for all of them at
        // once, so a huge number would exhaust the memory.
        Some(THREE_BYTE_NUMBER | EIGHT_BYTE_NUMBER) if starts_answer => Err(malformed()),
        Some(_) => Ok(()),
    }
}

/// The size of an RSA public key, if it is well-formed. This is stricter than a PEM library, which
/// would let through keys that mysql_async panics on.
fn modulus_bytes(pem: &[u8]) -> Option<usize> {
    let text = str::from_utf8(pem).ok()?;
    let base64 = text
        .trim_end_matches(['\n', '\r', '\0'])
        .strip_prefix("-----BEGIN PUBLIC KEY-----")?
        .strip_suffix("-----END PUBLIC KEY-----")?
        .replace(['\n', '\r'], "");
    let der = BASE64_STANDARD.decode(base64).ok()?;
    let info = SubjectPublicKeyInfoRef::from_der(&der).ok()?;
    let numbers = Vec::<UintRef<'_>>::from_der(info.subject_public_key.as_bytes()?).ok()?;
    let [modulus, exponent] = numbers.as_slice() else {
        return None;
    };
    let size = modulus.as_bytes().len();
    let is_sane = size <= MAX_MODULUS_BYTES && exponent.as_bytes().len() <= MAX_EXPONENT_BYTES;
    is_sane.then_some(size)
}
