//! From a client library's error to a verdict.

mod tls;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::Arc;

pub use self::tls::classify_tls;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};

/// An error and all that it wraps.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            // Its `source` would skip the error that it carries.
            Some(io) => io.get_ref().map(|inner| inner as &(dyn Error + 'static)),
            // So would that of a shared error, which is how redis keeps one.
            None => error
                .downcast_ref::<Arc<dyn Error + Send + Sync>>()
                .map_or_else(|| error.source(), |shared| Some(&**shared)),
        }
    })
}

/// Goes by the innermost cause. The outer ones may hold a URL with its query.
pub fn classify(error: &(dyn Error + 'static)) -> Verdict {
    let known = |cause: &(dyn Error + 'static)| {
        let verdict = cause.downcast_ref::<Verdict>().cloned();
        verdict
            .or_else(|| cause.downcast_ref().map(classify_tls))
            .or_else(|| classify_socket(cause.downcast_ref()?))
    };
    causes(error).filter_map(known).last().unwrap_or_else(|| {
        if causes(error).any(is_hang_up) {
            return closed();
        }
        let innermost = quote(causes(error).last().unwrap_or(error));
        Verdict::not_yet(Reason::Protocol, format!("unexpected answer: {innermost}"))
    })
}

/// These libraries tell of a closed connection without an I/O error.
fn is_hang_up(error: &(dyn Error + 'static)) -> bool {
    let in_http = |error: &hyper::Error| error.is_incomplete_message() || error.is_canceled();
    error.downcast_ref().is_some_and(in_http)
        || error
            .downcast_ref()
            .is_some_and(tokio_postgres::Error::is_closed)
}

fn classify_socket(error: &io::Error) -> Option<Verdict> {
    Some(match error.kind() {
        ErrorKind::ConnectionRefused => Verdict::absent(Reason::Refused, "connection refused"),
        ErrorKind::NotFound => Verdict::absent(Reason::NotFound, "no such socket"),
        ErrorKind::TimedOut => Verdict::not_yet(Reason::Timeout, "connection timed out"),
        ErrorKind::ConnectionReset => {
            Verdict::not_yet(Reason::Closed, "the server reset the connection")
        }
        ErrorKind::UnexpectedEof
        | ErrorKind::BrokenPipe
        | ErrorKind::ConnectionAborted
        | ErrorKind::NotConnected => closed(),
        ErrorKind::PermissionDenied => {
            Verdict::misconfigured(Reason::Forbidden, "no permission to connect")
                .hint("check the socket's mode, or the network policy")
        }
        _ if error.raw_os_error().is_some() => {
            Verdict::not_yet(Reason::Unreachable, format!("cannot connect: {error}"))
        }
        _ => return None,
    })
}

pub fn closed() -> Verdict {
    Verdict::not_yet(Reason::Closed, "the server closed the connection")
}
