//! Running a program once, and keeping a bounded part of its output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep_until};

use crate::system::children;
use crate::system::memory::{self, Reservation};

pub const OUTPUT_LIMIT: usize = 1 << 20;
/// Output beyond this waits for its turn at the process's memory.
const SMALL_OUTPUT: usize = 16 << 10;
/// How long a daemon that left the process group may keep the pipes open.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    _room: Option<Reservation>,
}

impl Output {
    pub fn is_cut(&self) -> bool {
        self.stdout.len().max(self.stderr.len()) == OUTPUT_LIMIT
    }
}

pub async fn run(program: &str, arguments: &[String]) -> io::Result<Output> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, group) = children::spawn(&mut command)?;
    let (mut out, mut err) = (child.stdout.take(), child.stderr.take());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let (mut group, mut room, mut closes_at) = (Some(group), None, Instant::now());
    while out.is_some() || err.is_some() {
        tokio::select! {
            () = read_some(&mut out, &mut stdout), if out.is_some() => {}
            () = read_some(&mut err, &mut stderr), if err.is_some() => {}
            _ = child.wait(), if group.is_some() => (group, closes_at) = (None, Instant::now() + LAST_OUTPUT),
            () = sleep_until(closes_at), if group.is_none() => break,
        }
        if room.is_none() && stdout.len() + stderr.len() > SMALL_OUTPUT {
            room = Some(memory::reserve(2 * OUTPUT_LIMIT).await);
            closes_at = Instant::now() + LAST_OUTPUT;
        }
    }
    Ok(Output { status: child.wait().await?, stdout, stderr, _room: room })
}

/// Keeps the start, and drops the rest so that the program does not block. At the end it takes the pipe.
async fn read_some(pipe: &mut Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    let (Some(open), mut chunk) = (pipe.as_mut(), [0; 8 << 10]) else { return };
    match open.read(&mut chunk).await {
        Ok(length @ 1..) => kept.extend_from_slice(&chunk[..length.min(OUTPUT_LIMIT - kept.len())]),
        _ => *pipe = None,
    }
}
