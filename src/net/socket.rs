//! Opening a socket to the first address that answers, and sending on it.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use super::failure::classify;
use super::progress::{self, Activity};
use crate::base::verdict::Verdict;

/// How long an address may stay silent before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);

/// Anything that can be read and written like a socket.
pub trait ByteStream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> ByteStream for T {}

/// An open connection to a server: by TCP or a Unix socket, with or without TLS.
pub type Connection = Box<dyn ByteStream>;

/// Connects to the first of the addresses that accepts. The next address is tried as soon as one
/// fails, or has had its head start.
pub async fn connect_any(addresses: Vec<SocketAddr>) -> Result<TcpStream, Verdict> {
    let mut untried = addresses.into_iter();
    let mut connecting = FuturesUnordered::new();
    let mut errors = Vec::new();
    progress::note(Activity::Connect);
    loop {
        if let Some(address) = untried.next() {
            connecting.push(connect_one(address));
        }
        tokio::select! {
            result = connecting.next() => match result {
                Some(Ok(stream)) => {
                    progress::note(Activity::Answer);
                    return Ok(stream);
                }
                Some(Err(error)) => errors.push(error),
                None => return Err(worst_failure(&errors)),
            },
            () = tokio::time::sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
}

/// Returns the verdict on a host whose every address has failed.
fn worst_failure(errors: &[io::Error]) -> Verdict {
    let worst = errors
        .iter()
        .filter(|error| !is_missing_address_family(error))
        .map(|error| classify(error))
        .max_by_key(|verdict| verdict.status);
    if let Some(worst) = worst {
        return worst;
    }
    match errors.last() {
        Some(error) => classify(error),
        None => classify(&io::Error::from(io::ErrorKind::AddrNotAvailable)),
    }
}

/// Whether this machine lacks the address's family, which says nothing about the server.
fn is_missing_address_family(error: &io::Error) -> bool {
    matches!(
        error.raw_os_error(),
        Some(libc::EADDRNOTAVAIL | libc::EAFNOSUPPORT | libc::ENETUNREACH)
    )
}

async fn connect_one(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    // Retrying a closed local port can end with the socket connected to itself.
    if stream.local_addr()? == address {
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Writes the whole message and flushes it, since TLS holds back what is written.
pub async fn send(
    connection: &mut (impl AsyncWrite + Unpin),
    message: &[u8],
) -> Result<(), Verdict> {
    connection
        .write_all(message)
        .await
        .map_err(|error| classify(&error))?;
    connection.flush().await.map_err(|error| classify(&error))
}
