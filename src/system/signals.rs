//! SIGINT and SIGTERM. PID 1 gets neither unless it has a handler.

use std::io;

use futures_util::FutureExt;
use tokio::signal::unix::{self, SignalKind};

use crate::base::exit;

/// A signal that ends a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    Interrupt,
    Terminate,
}

impl Signal {
    pub fn exit_code(self) -> i32 {
        match self {
            Self::Interrupt => exit::SIGINT,
            Self::Terminate => exit::SIGTERM,
        }
    }
}

/// The signals that this process receives, as a source to wait on.
pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    /// Installs the handlers for SIGINT and SIGTERM.
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
        })
    }

    /// Waits for the next signal.
    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Terminate,
        }
    }

    /// Makes any further signal end the process at once, whatever it is doing. Returns a signal
    /// that was already caught, but that [`Self::next`] has not yet returned.
    ///
    /// The application is not affected, because `exec` restores the default handling.
    pub async fn exit_on_next(mut self) -> Option<Signal> {
        let handler = exit_now as extern "C" fn(libc::c_int) as libc::sighandler_t;
        for number in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler has the signature that `signal` expects.
            unsafe { libc::signal(number, handler) };
        }
        // Let the runtime pass on a signal that its own handler has caught.
        tokio::task::yield_now().await;
        self.next().now_or_never()
    }
}

extern "C" fn exit_now(number: libc::c_int) {
    let signal = match number {
        libc::SIGINT => Signal::Interrupt,
        _ => Signal::Terminate,
    };
    // SAFETY: `_exit` may be called in a signal handler.
    unsafe { libc::_exit(signal.exit_code()) }
}
