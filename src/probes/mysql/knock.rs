//! Finishing a handshake without touching any account.
//!
//! A handshake that is left unfinished counts toward `max_connect_errors`, which blocks the host. A failed
//! login as a real user counts toward `FAILED_LOGIN_ATTEMPTS`, which locks the account. A login under a name
//! that no account has counts toward neither.

use super::errors;
use super::packet::{ERROR, LOGIN_HEADER, OK, Packet, SWITCH_PLUGIN, malformed};
use crate::base::verdict::Verdict;
use crate::net::Connection;

const USER: &[u8] = b"waitfor-no-such-user";
/// `LONG_PASSWORD`, `PROTOCOL_41`, `SECURE_CONNECTION` and `PLUGIN_AUTH`.
const CAPABILITIES: u32 = 0x1 | 0x200 | 0x8000 | 0x8_0000;
const UTF8MB4: u8 = 45;
const QUIT: u8 = 0x01;
const MAX_EXCHANGES: usize = 4;
const ED25519_SIGNATURE_BYTES: usize = 64;

pub fn login() -> Packet {
    let mut payload = [
        &CAPABILITIES.to_le_bytes()[..],
        &(1_u32 << 20).to_le_bytes(),
        &[UTF8MB4],
    ]
    .concat();
    payload.resize(LOGIN_HEADER, 0);
    // The user, no password, and the plugin.
    payload.extend([USER, b"\0\0mysql_native_password\0"].concat());
    Packet {
        sequence: 1,
        payload,
    }
}

/// Sends [`login`]. `Ok` if the server is up, and took it or only refused it.
pub async fn knock(mut server: Connection, is_encrypted: bool) -> Result<(), Verdict> {
    let mut next = login();
    if is_encrypted {
        next.ask_for_tls();
        next.sequence += 1;
    }
    for _ in 0..MAX_EXCHANGES {
        next.write(&mut server).await?;
        let answer = Packet::read(&mut server).await?;
        let payload = match answer.payload.as_slice() {
            // An anonymous account matches any name.
            [OK, ..] => {
                return Packet {
                    sequence: 0,
                    payload: vec![QUIT],
                }
                .write(&mut server)
                .await;
            }
            [ERROR, low, high, message @ ..] => {
                let code = u16::from_le_bytes([*low, *high]);
                // A `#` and the SQL state come first.
                let message = message
                    .strip_prefix(b"#")
                    .and_then(|rest| rest.get(5..))
                    .unwrap_or(message);
                if errors::refuses_login(code) {
                    return Ok(());
                }
                return Err(errors::classify_server(
                    code,
                    &String::from_utf8_lossy(message),
                ));
            }
            // To this plugin, an empty answer is a broken handshake.
            [SWITCH_PLUGIN, name @ ..] if name.starts_with(b"client_ed25519") => {
                vec![0; ED25519_SIGNATURE_BYTES]
            }
            _ => Vec::new(),
        };
        next = Packet {
            sequence: answer.sequence.wrapping_add(1),
            payload,
        };
    }
    Err(malformed())
}
