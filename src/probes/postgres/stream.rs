//! The stream that tokio-postgres logs in over.
//!
//! TLS is already settled. `require_auth` is enforced here, before the library can answer a request
//! for a password.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use super::demands::RequiredAuth;
use crate::net::Connection;

/// A request to authenticate starts with this tag, then its length and the method's code.
const AUTH_REQUEST_TAG: u8 = b'R';
const AUTH_REQUEST_BYTES: usize = 9;

/// A connection, with or without TLS, that can check the server's first message as it is read.
pub struct LoginStream {
    connection: Connection,
    /// The digest of the server's certificate, if SCRAM must be bound to it.
    channel_binding: Option<Vec<u8>>,
    /// This is cleared once the first message has passed. tokio-postgres answers no later request.
    required_auth: Option<RequiredAuth>,
    /// As much of the first message as has arrived, up to `AUTH_REQUEST_BYTES`.
    first_bytes: Vec<u8>,
}

impl LoginStream {
    pub fn new(connection: Connection, channel_binding: Option<Vec<u8>>) -> Self {
        Self {
            connection,
            channel_binding,
            required_auth: None,
            first_bytes: Vec::new(),
        }
    }

    /// Makes reading fail if the server asks for a login method that `required` does not allow.
    pub fn enforce(&mut self, required: RequiredAuth) {
        self.required_auth = Some(required);
    }

    fn check_login_method(&mut self, received: &[u8]) -> io::Result<()> {
        let Some(required) = &self.required_auth else {
            return Ok(());
        };
        let missing = AUTH_REQUEST_BYTES - self.first_bytes.len();
        self.first_bytes.extend(received.iter().take(missing));
        let Some(&request) = self.first_bytes.first_chunk::<AUTH_REQUEST_BYTES>() else {
            return Ok(());
        };
        if let [AUTH_REQUEST_TAG, _, _, _, _, code @ ..] = request {
            let code = u32::from_be_bytes(code);
            required.check(code).map_err(io::Error::other)?;
        }
        self.required_auth = None;
        Ok(())
    }
}

/// A TLS connector that hands its stream back as it is. tokio-postgres takes a channel binding only
/// from a stream that has come through a connector.
pub struct NoHandshake;

impl TlsConnect<LoginStream> for NoHandshake {
    type Stream = LoginStream;
    type Error = Infallible;
    type Future = Ready<Result<LoginStream, Infallible>>;

    fn connect(self, stream: LoginStream) -> Self::Future {
        ready(Ok(stream))
    }
}

impl TlsStream for LoginStream {
    fn channel_binding(&self) -> ChannelBinding {
        match &self.channel_binding {
            Some(digest) => ChannelBinding::tls_server_end_point(digest.clone()),
            None => ChannelBinding::none(),
        }
    }
}

impl AsyncRead for LoginStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.connection).poll_read(context, buffer))?;
        let checked = self.check_login_method(&buffer.filled()[before..]);
        if checked.is_err() {
            // The library must not see the request, or it might answer it.
            buffer.set_filled(before);
        }
        Poll::Ready(checked)
    }
}

impl AsyncWrite for LoginStream {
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
