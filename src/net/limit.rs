//! Bounds what a server may send. Client libraries buffer whatever length a packet claims, so a connection
//! that grows past an ordinary answer first queues for memory, and fails at the limit.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf, Take};

use super::socket::{Connection, Stream};
use crate::base::verdict::{Reason, Verdict};
use crate::system::memory::{Reservation, reserve};

pub const READ_LIMIT: usize = 16 << 20;
/// Every attempt may read this much without queueing.
const ORDINARY_BYTES: usize = 80 << 10;
/// An answer is held by the library's buffer, its parsed value, and our text.
const COPIES: usize = 3;

pub fn limited(stream: impl Stream + 'static) -> Connection {
    let (reader, writer) = tokio::io::split(Box::new(stream) as Connection);
    let reader = Limited {
        reader: reader.take(ORDINARY_BYTES as u64),
        turn: None,
        reservation: None,
    };
    Box::new(tokio::io::join(reader, writer))
}

struct Limited<R> {
    reader: Take<R>,
    turn: Option<BoxFuture<'static, Reservation>>,
    reservation: Option<Reservation>,
}

impl<R: AsyncRead + Unpin> AsyncRead for Limited<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.reader.limit() == 0 {
            if self.reservation.is_some() {
                let message = format!("the answer is over the limit of {} MiB", READ_LIMIT >> 20);
                return Poll::Ready(Err(io::Error::other(Verdict::not_yet(
                    Reason::TooLarge,
                    message,
                ))));
            }
            let turn = self
                .turn
                .get_or_insert_with(|| reserve(COPIES * READ_LIMIT).boxed());
            self.reservation = Some(ready!(turn.poll_unpin(context)));
            self.reader.set_limit((READ_LIMIT - ORDINARY_BYTES) as u64);
        }
        Pin::new(&mut self.reader).poll_read(context, buffer)
    }
}
