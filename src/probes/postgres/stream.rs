//! The stream that tokio-postgres logs in over. TLS is already settled, and `require_auth` is enforced here,
//! before the library can answer a request for a password.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use super::security::RequiredAuth;
use crate::net::Connection;

/// A request to authenticate starts with `R`, its length, and the method's code.
const REQUEST_BYTES: usize = 9;

pub struct Stream {
    connection: Connection,
    binding: Option<Vec<u8>>,
    /// Until the first message is judged. tokio-postgres answers no later request.
    required_auth: Option<RequiredAuth>,
    first_bytes: Vec<u8>,
}

impl Stream {
    pub fn new(
        connection: Connection,
        binding: Option<Vec<u8>>,
        required_auth: Option<RequiredAuth>,
    ) -> Self {
        Self {
            connection,
            binding,
            required_auth,
            first_bytes: Vec::new(),
        }
    }

    fn inspect(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Some(required) = &self.required_auth else {
            return Ok(());
        };
        self.first_bytes
            .extend(bytes.iter().take(REQUEST_BYTES - self.first_bytes.len()));
        if let [tag, _, _, _, _, a, b, c, d] = self.first_bytes[..] {
            if tag == b'R' {
                required
                    .check(u32::from_be_bytes([a, b, c, d]))
                    .map_err(io::Error::other)?;
            }
            self.required_auth = None;
        }
        Ok(())
    }
}

/// Stands in for the handshake, since only a "TLS" stream can give tokio-postgres a channel binding.
pub struct Settled;

impl TlsConnect<Stream> for Settled {
    type Stream = Stream;
    type Error = Infallible;
    type Future = Ready<Result<Stream, Infallible>>;

    fn connect(self, stream: Stream) -> Self::Future {
        ready(Ok(stream))
    }
}

impl TlsStream for Stream {
    fn channel_binding(&self) -> ChannelBinding {
        self.binding
            .clone()
            .map_or_else(ChannelBinding::none, ChannelBinding::tls_server_end_point)
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.connection).poll_read(context, buffer))?;
        Poll::Ready(
            self.inspect(&buffer.filled()[before..])
                .inspect_err(|_| buffer.set_filled(before)),
        )
    }
}

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.connection).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.connection).poll_shutdown(context)
    }
}
