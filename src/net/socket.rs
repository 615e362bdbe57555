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

pub trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

pub type Connection = Box<dyn Stream>;

pub async fn connect_any(addresses: Vec<SocketAddr>) -> Result<TcpStream, Verdict> {
    let (mut untried, mut trying) = (addresses.into_iter(), FuturesUnordered::new());
    let mut errors = Vec::new();
    progress::note(Activity::Connect);
    loop {
        trying.extend(untried.next().map(connect_one));
        tokio::select! {
            result = trying.next() => match result {
                Some(Ok(stream)) => {
                    progress::note(Activity::Answer);
                    return Ok(stream);
                }
                Some(Err(error)) => errors.push(error),
                None => break,
            },
            () = tokio::time::sleep(HEAD_START), if untried.len() > 0 => {}
        }
    }
    // An address family that this machine lacks says nothing about the server.
    let is_about_server = |error: &&io::Error| {
        !matches!(
            error.raw_os_error(),
            Some(libc::EADDRNOTAVAIL | libc::EAFNOSUPPORT | libc::ENETUNREACH)
        )
    };
    let worst = errors
        .iter()
        .filter(is_about_server)
        .map(|error| classify(error))
        .max_by_key(|verdict| verdict.status);
    Err(worst.unwrap_or_else(|| {
        classify(
            &errors
                .pop()
                .unwrap_or(io::ErrorKind::AddrNotAvailable.into()),
        )
    }))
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

/// It flushes, since TLS holds back what is written.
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
