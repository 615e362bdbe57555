//! MySQL's framing, and the little of its packets that the relay must read.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};

use super::errors;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{classify, send};

pub const OK: u8 = 0x00;
pub const SWITCH_PLUGIN: u8 = 0xfe;
pub const ERROR: u8 = 0xff;
/// In the second byte of the capability flags.
const CLIENT_SSL: u8 = 0x08;
/// The start of a login packet, which is also the whole request for TLS.
pub const LOGIN_HEADER: usize = 32;
/// Text from another kind of server reads as a length of megabytes.
const MAX_PACKET_BYTES: usize = 1 << 20;

pub struct Packet {
    pub sequence: u8,
    pub payload: Vec<u8>,
}

impl Packet {
    pub async fn read(from: &mut (impl AsyncRead + Unpin)) -> Result<Self, Verdict> {
        let header = from.read_u32_le().await.map_err(|error| classify(&error))?;
        let length = (header & 0xff_ffff) as usize;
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
        Ok(Self {
            sequence: (header >> 24) as u8,
            payload,
        })
    }

    pub async fn write(&self, to: &mut (impl AsyncWrite + Unpin)) -> Result<(), Verdict> {
        let header = self.payload.len() as u32 | u32::from(self.sequence) << 24;
        let bytes = [&header.to_le_bytes(), self.payload.as_slice()].concat();
        send(to, &bytes).await
    }

    /// For a login packet.
    pub fn ask_for_tls(&mut self) {
        self.payload[1] |= CLIENT_SSL;
    }

    pub fn ends_login(&self) -> bool {
        matches!(self.payload.first(), None | Some(&(OK | ERROR)))
    }

    /// Reads a greeting: the protocol, the version, 13 bytes, and the capability flags.
    pub fn offers_tls(&self) -> Result<bool, Verdict> {
        match self.payload.as_slice() {
            [ERROR, low, high, message @ ..] => Err(errors::classify_server(
                u16::from_le_bytes([*low, *high]),
                &String::from_utf8_lossy(message),
            )),
            [10, rest @ ..] => {
                let flags = rest
                    .iter()
                    .position(|byte| *byte == 0)
                    .and_then(|version_end| rest.get(version_end + 15));
                flags
                    .map(|flags| flags & CLIENT_SSL != 0)
                    .ok_or_else(malformed)
            }
            _ => Err(malformed()),
        }
    }
}

pub fn malformed() -> Verdict {
    Verdict::not_yet(Reason::Protocol, "the answer is not MySQL's").hint("check the port")
}
