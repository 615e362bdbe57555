//! Reading the messages of a binary protocol.

use tokio::io::AsyncReadExt;

use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, classify, closed};

/// `length` is the server's word, so memory is taken only as the bytes arrive.
pub async fn read(connection: &mut Connection, length: usize) -> Result<Vec<u8>, Verdict> {
    let mut bytes = Vec::new();
    connection
        .take(length as u64)
        .read_to_end(&mut bytes)
        .await
        .map_err(|error| classify(&error))?;
    if bytes.len() < length {
        Err(closed())
    } else {
        Ok(bytes)
    }
}

pub async fn read_array<const N: usize>(connection: &mut Connection) -> Result<[u8; N], Verdict> {
    let mut bytes = [0; N];
    connection
        .read_exact(&mut bytes)
        .await
        .map_err(|error| classify(&error))?;
    Ok(bytes)
}

/// For an answer that starts with these bytes, and cannot be of `protocol`.
pub fn other_protocol(start: &[u8], protocol: &str) -> Verdict {
    match start {
        // A TLS alert.
        [0x15, 0x03, ..] => {
            Verdict::misconfigured(Reason::Tls, "the port speaks TLS").hint("give --tls")
        }
        [b'H', b'T', b'T', b'P', ..] => Verdict::misconfigured(
            Reason::Protocol,
            format!("the answer is not {protocol}, but HTTP"),
        )
        .hint("check the port"),
        _ => Verdict::not_yet(Reason::Protocol, format!("the answer is not {protocol}")),
    }
}

/// Some servers hang up on plain text where they want TLS.
pub fn explain_first_hang_up(verdict: Verdict, uses_tls: bool) -> Verdict {
    if verdict.reason == Some(Reason::Closed) && !uses_tls {
        verdict.hint("if the port speaks TLS, give --tls")
    } else {
        verdict
    }
}
