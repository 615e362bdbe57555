//! Bounds what a server may send. Client libraries buffer whatever length a packet claims. So a
//! connection that reads more than an ordinary answer must first wait for memory, and it fails at
//! the limit.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf, Take};

use super::socket::{ByteStream, Connection};
use crate::base::verdict::{Reason, Verdict};
use crate::system::memory::{Reservation, reserve};

/// How many bytes one connection may read in all.
pub const READ_LIMIT: usize = 16 << 20;
/// How many bytes a connection may read before it has to reserve memory.
const ORDINARY_BYTES: usize = 80 << 10;
/// An answer is in memory three times: in the library's buffer, as a parsed value, and as our text.
const COPIES: usize = 3;

/// Wraps a stream, so that reading more than [`READ_LIMIT`] from it fails.
pub fn with_read_limit(stream: impl ByteStream + 'static) -> Connection {
    let (reader, writer) = tokio::io::split(Box::new(stream) as Connection);
    let reader = LimitedReader {
        reader: reader.take(ORDINARY_BYTES as u64),
        pending_reservation: None,
        reservation: None,
    };
    Box::new(tokio::io::join(reader, writer))
}

/// A reader whose limit is [`ORDINARY_BYTES`], and then [`READ_LIMIT`] once it has the memory.
struct LimitedReader<R> {
    reader: Take<R>,
    pending_reservation: Option<BoxFuture<'static, Reservation>>,
    reservation: Option<Reservation>,
}

impl<R: AsyncRead + Unpin> AsyncRead for LimitedReader<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.reader.limit() == 0 {
            // The limit is raised only once.
            if self.reservation.is_some() {
                return Poll::Ready(Err(too_large()));
            }
            let pending = self
                .pending_reservation
                .get_or_insert_with(|| reserve(COPIES * READ_LIMIT).boxed());
            let reservation = ready!(pending.poll_unpin(context));
            self.reservation = Some(reservation);
            self.reader.set_limit((READ_LIMIT - ORDINARY_BYTES) as u64);
        }
        Pin::new(&mut self.reader).poll_read(context, buffer)
    }
}

fn too_large() -> io::Error {
    let message = format!("the answer is over the limit of {} MiB", READ_LIMIT >> 20);
    io::Error::other(Verdict::not_yet(Reason::TooLarge, message))
}
