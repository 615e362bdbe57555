//! Knocking: finishing a handshake without touching any account.
//!
//! A handshake that is left unfinished counts toward `max_connect_errors`, which blocks the host. A
//! failed login as a real user counts toward `FAILED_LOGIN_ATTEMPTS`, which locks the account. A
//! login under a name that no account has counts toward neither.

use bytes::BufMut;

use super::errors;
use super::packet::{ERROR, LOGIN_HEADER_BYTES, OK, Packet, SWITCH_PLUGIN, malformed};
use crate::base::verdict::Verdict;
use crate::net::Connection;

const USER: &str = "waitfor-no-such-user";
const PLUGIN: &str = "mysql_native_password";
const LONG_PASSWORD: u32 = 0x1;
const PROTOCOL_41: u32 = 0x200;
const SECURE_CONNECTION: u32 = 0x8000;
const PLUGIN_AUTH: u32 = 0x8_0000;
const CAPABILITIES: u32 = LONG_PASSWORD | PROTOCOL_41 | SECURE_CONNECTION | PLUGIN_AUTH;
/// The largest packet that the login says the client takes.
const MAX_PACKET_BYTES: u32 = 1 << 20;
const UTF8MB4: u8 = 45;
const QUIT_COMMAND: u8 = 0x01;
/// An error's message may start with `#` and a SQL state of this length.
const SQL_STATE_BYTES: usize = 5;
/// How many packets are sent before a server that keeps asking for more is given up.
const MAX_EXCHANGES: usize = 4;
const ED25519_SIGNATURE_BYTES: usize = 64;

/// The login packet of a user that does not exist.
pub fn login() -> Packet {
    let mut payload = Vec::new();
    payload.put_u32_le(CAPABILITIES);
    payload.put_u32_le(MAX_PACKET_BYTES);
    payload.put_u8(UTF8MB4);
    payload.resize(LOGIN_HEADER_BYTES, 0);
    let password = "";
    for field in [USER, password, PLUGIN] {
        payload.put_slice(field.as_bytes());
        payload.put_u8(0);
    }
    Packet {
        sequence: 1,
        payload,
    }
}

/// Sends [`login`], and follows the handshake to its end. The result is `Ok` if the server is up,
/// whether it takes the login or refuses it.
pub async fn knock(mut server: Connection, is_encrypted: bool) -> Result<(), Verdict> {
    let mut next = login();
    if is_encrypted {
        // The request for TLS has used up a sequence number.
        next.ask_for_tls();
        next.sequence += 1;
    }
    for _ in 0..MAX_EXCHANGES {
        next.write(&mut server).await?;
        let answer = Packet::read(&mut server).await?;
        let payload = match answer.payload.as_slice() {
            // The login can pass, since an anonymous account matches any name.
            [OK, ..] => return quit().write(&mut server).await,
            [ERROR, low, high, message @ ..] => {
                return judge_error(u16::from_le_bytes([*low, *high]), message);
            }
            // To this plugin, an empty answer is a broken handshake.
            [SWITCH_PLUGIN, name @ ..] if name.starts_with(b"client_ed25519") => {
                vec![0; ED25519_SIGNATURE_BYTES]
            }
            // Any other request is answered with an empty password.
            _ => Vec::new(),
        };
        next = Packet {
            sequence: answer.sequence.wrapping_add(1),
            payload,
        };
    }
    Err(malformed())
}

fn quit() -> Packet {
    Packet {
        sequence: 0,
        payload: vec![QUIT_COMMAND],
    }
}

fn judge_error(code: u16, message: &[u8]) -> Result<(), Verdict> {
    if errors::refuses_login(code) {
        return Ok(());
    }
    let without_state = message
        .strip_prefix(b"#")
        .and_then(|rest| rest.get(SQL_STATE_BYTES..));
    let message = String::from_utf8_lossy(without_state.unwrap_or(message));
    Err(errors::classify_server(code, &message))
}
