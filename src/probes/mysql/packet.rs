//! MySQL's framing, and the little of its packets that the relay must read.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use super::errors;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, send};

// The first byte of a packet from the server says what it is.
pub const OK: u8 = 0x00;
pub const SWITCH_PLUGIN: u8 = 0xfe;
pub const ERROR: u8 = 0xff;
/// A greeting starts with the protocol's version.
const GREETING: u8 = 10;
/// A greeting has these between the server's version and the capability flags: a NUL, the
/// connection's id, the start of the nonce, and a filler.
const BYTES_BEFORE_CAPABILITIES: usize = 1 + 4 + 8 + 1;
/// The capability flag for TLS is this bit, in this byte of the flags.
const TLS_FLAG: u8 = 0x08;
const TLS_FLAG_BYTE: usize = 1;
/// The length of a login packet's fixed start, which is also the whole request for TLS.
pub const LOGIN_HEADER_BYTES: usize = 32;
/// The limit also catches another kind of server, whose text reads as a length of megabytes.
const MAX_PACKET_BYTES: usize = 1 << 20;

/// One message of MySQL's protocol.
pub struct Packet {
    /// The packet's number within one login or one command, counted over both directions.
    pub sequence: u8,
    pub payload: Vec<u8>,
}

impl Packet {
    pub async fn read(from: &mut (impl AsyncRead + Unpin)) -> Result<Self, Verdict> {
        let header = from.read_u32_le().await.map_err(|error| classify(&error))?;
        let [low, middle, high, sequence] = header.to_le_bytes();
        let length = u32::from_le_bytes([low, middle, high, 0]) as usize;
        if length > MAX_PACKET_BYTES {
            return Err(Verdict::not_yet(
                Reason::Protocol,
                "the answer is not MySQL's, or a row is over the limit of 1 MiB",
            ));
        }
        let mut payload = vec![0; length];
        from.read_exact(&mut payload)
            .await
            .map_err(|error| classify(&error))?;
        Ok(Self { sequence, payload })
    }

    pub async fn write(&self, to: &mut (impl AsyncWrite + Unpin)) -> Result<(), Verdict> {
        let [low, middle, high, _] = (self.payload.len() as u32).to_le_bytes();
        let header = [low, middle, high, self.sequence];
        send(to, &[&header, self.payload.as_slice()].concat()).await
    }

    /// Sets the flag for TLS in a login packet, which starts with the capability flags.
    pub fn ask_for_tls(&mut self) {
        self.payload[TLS_FLAG_BYTE] |= TLS_FLAG;
    }

    /// Whether this packet from the server is the last of a login.
    pub fn ends_login(&self) -> bool {
        matches!(self.payload.first(), None | Some(&(OK | ERROR)))
    }

    /// Reads the server's first packet, which is a greeting or an error.
    pub fn offers_tls(&self) -> Result<bool, Verdict> {
        match self.payload.as_slice() {
            [ERROR, low, high, message @ ..] => {
                let code = u16::from_le_bytes([*low, *high]);
                let message = String::from_utf8_lossy(message);
                Err(errors::classify_server(code, &message))
            }
            [GREETING, greeting @ ..] => has_tls_flag(greeting).ok_or_else(malformed),
            _ => Err(malformed()),
        }
    }
}

/// `greeting` starts at the server's version. The result is `None` if it is cut short.
fn has_tls_flag(greeting: &[u8]) -> Option<bool> {
    let version_end = greeting.iter().position(|byte| *byte == 0)?;
    let flags = greeting.get(version_end + BYTES_BEFORE_CAPABILITIES + TLS_FLAG_BYTE)?;
    Some(flags & TLS_FLAG != 0)
}

pub fn malformed() -> Verdict {
    Verdict::not_yet(Reason::Protocol, "the answer is not MySQL's").hint("check the port")
}
