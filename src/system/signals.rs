//! SIGINT and SIGTERM. PID 1 gets neither unless it has a handler.

use std::io;

use tokio::signal::unix::{self, SignalKind};

use crate::base::exit;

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

pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::Interrupt,
            _ = self.terminate.recv() => Signal::Terminate,
        }
    }

    /// From now on a signal ends the process at once, wherever it is. Returns one that was caught but not yet
    /// seen. `exec` gives the application the default handling.
    pub async fn exit_on_next(mut self) -> Option<Signal> {
        extern "C" fn exit_now(number: libc::c_int) {
            let signal = if number == libc::SIGINT {
                Signal::Interrupt
            } else {
                Signal::Terminate
            };
            // SAFETY: `_exit` may be called in a signal handler.
            unsafe { libc::_exit(signal.exit_code()) }
        }
        for number in [libc::SIGINT, libc::SIGTERM] {
            // SAFETY: the handler has the signature that `signal` expects.
            unsafe {
                libc::signal(
                    number,
                    exit_now as extern "C" fn(libc::c_int) as libc::sighandler_t,
                )
            };
        }
        tokio::task::yield_now().await;
        futures_util::FutureExt::now_or_never(self.next())
    }
}
