//! Reading the messages of a binary protocol.

use tokio::io::AsyncReadExt;

use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, classify, closed};

/// How the record of a TLS alert starts: its type, and the major version.
const TLS_ALERT: &[u8] = &[0x15, 0x03];

/// Reads exactly `length` bytes. The length comes from the server and may be a lie, so memory is
/// taken only as the bytes arrive.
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

/// Reads a field of a fixed size.
pub async fn read_array<const N: usize>(connection: &mut Connection) -> Result<[u8; N], Verdict> {
    let mut bytes = [0; N];
    connection
        .read_exact(&mut bytes)
        .await
        .map_err(|error| classify(&error))?;
    Ok(bytes)
}

/// The verdict on an answer that begins with `start`, and cannot be of the expected `protocol`.
pub fn other_protocol(start: &[u8], protocol: &str) -> Verdict {
    if start.starts_with(TLS_ALERT) {
        Verdict::misconfigured(Reason::Tls, "the port speaks TLS").hint("give --tls")
    } else if start.starts_with(b"HTTP") {
        let message = format!("the answer is not {protocol}, but HTTP");
        Verdict::misconfigured(Reason::Protocol, message).hint("check the port")
    } else {
        Verdict::not_yet(Reason::Protocol, format!("the answer is not {protocol}"))
    }
}

/// Suggests `--tls` if the server hung up on the first message, as some do when they expect TLS.
pub fn explain_first_hang_up(verdict: Verdict, uses_tls: bool) -> Verdict {
    if verdict.reason == Some(Reason::Closed) && !uses_tls {
        verdict.hint("if the port speaks TLS, give --tls")
    } else {
        verdict
    }
}
