//! From a client library's error to a verdict.

mod tls;

use std::error::Error;
use std::io::{self, ErrorKind};
use std::sync::Arc;

pub use self::tls::classify_tls;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};

/// Returns an error and all that it wraps, from the outermost to the innermost.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| wrapped_error(error))
}

/// Returns the error that `error` wraps. `source` alone will not do, because two kinds of wrapper
/// skip the error that they carry, and return the source of that.
fn wrapped_error<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    if let Some(io_error) = error.downcast_ref::<io::Error>() {
        return Some(io_error.get_ref()?);
    }
    // This is how the redis crate keeps an error.
    if let Some(shared) = error.downcast_ref::<Arc<dyn Error + Send + Sync>>() {
        return Some(&**shared);
    }
    error.source()
}

/// Turns an error into a verdict. It goes by the innermost cause, because the outer ones may hold a
/// URL with a secret in its query.
pub fn classify(error: &(dyn Error + 'static)) -> Verdict {
    if let Some(verdict) = causes(error).filter_map(classify_known).last() {
        return verdict;
    }
    if causes(error).any(is_hang_up) {
        return closed();
    }
    let innermost = quote(causes(error).last().unwrap_or(error));
    Verdict::not_yet(Reason::Protocol, format!("unexpected answer: {innermost}"))
}

/// Classifies one cause, if it is a verdict, a TLS error or a socket's error.
fn classify_known(cause: &(dyn Error + 'static)) -> Option<Verdict> {
    if let Some(verdict) = cause.downcast_ref::<Verdict>() {
        return Some(verdict.clone());
    }
    if let Some(tls_error) = cause.downcast_ref::<rustls::Error>() {
        return Some(classify_tls(tls_error));
    }
    classify_socket(cause.downcast_ref::<io::Error>()?)
}

/// Whether hyper or tokio-postgres reports a closed connection, which they do with no I/O error.
fn is_hang_up(error: &(dyn Error + 'static)) -> bool {
    if let Some(error) = error.downcast_ref::<hyper::Error>() {
        return error.is_incomplete_message() || error.is_canceled();
    }
    error
        .downcast_ref::<tokio_postgres::Error>()
        .is_some_and(tokio_postgres::Error::is_closed)
}

fn classify_socket(error: &io::Error) -> Option<Verdict> {
    let verdict = match error.kind() {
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
        _ => {
            // An error that a library made up, rather than the system, is not about the socket.
            let is_from_system = error.raw_os_error().is_some();
            if !is_from_system {
                return None;
            }
            Verdict::not_yet(Reason::Unreachable, format!("cannot connect: {error}"))
        }
    };
    Some(verdict)
}

/// The verdict on a server that hung up.
pub fn closed() -> Verdict {
    Verdict::not_yet(Reason::Closed, "the server closed the connection")
}
