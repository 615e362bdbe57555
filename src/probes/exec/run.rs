//! Running a program once, and keeping a bounded part of its output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::system::children;
use crate::system::memory::{self, Reservation};

pub const OUTPUT_LIMIT: usize = 1 << 20;
/// Output beyond this waits for its turn at the process's memory.
const SMALL_OUTPUT: usize = 16 << 10;
const CHUNK: usize = 8 << 10;
/// How long a daemon that left the process group may keep the pipes open.
const LAST_OUTPUT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Output {
    /// `None` if it was still running, and has been killed.
    pub status: Option<ExitStatus>,
    pub stdout: Stream,
    pub stderr: Stream,
    room: Option<Reservation>,
}

#[derive(Default)]
pub struct Stream {
    pub start: Vec<u8>,
    /// The last bytes of what did not fit.
    end: Vec<u8>,
}

pub async fn run(program: &str, arguments: &[String], ends: Instant) -> io::Result<Output> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut output = Output::default();
    timeout_at(ends, output.collect(&mut command))
        .await
        .unwrap_or(Ok(()))?;
    Ok(output)
}

impl Output {
    async fn collect(&mut self, command: &mut Command) -> io::Result<()> {
        let (mut child, group) = children::spawn(command)?;
        let (mut out, mut err) = (child.stdout.take(), child.stderr.take());
        let (mut group, mut closes_at) = (Some(group), Instant::now());
        while out.is_some() || err.is_some() {
            tokio::select! {
                () = self.stdout.read_some(&mut out), if out.is_some() => {}
                () = self.stderr.read_some(&mut err), if err.is_some() => {}
                _ = child.wait(), if group.is_some() => (group, closes_at) = (None, Instant::now() + LAST_OUTPUT),
                () = sleep_until(closes_at), if group.is_none() => break,
            }
            if self.room.is_none()
                && self.stdout.start.len() + self.stderr.start.len() > SMALL_OUTPUT
            {
                self.room = Some(memory::reserve(2 * OUTPUT_LIMIT).await);
                closes_at = Instant::now() + LAST_OUTPUT;
            }
        }
        self.status = Some(child.wait().await?);
        Ok(())
    }
}

impl Stream {
    pub fn is_cut(&self) -> bool {
        !self.end.is_empty()
    }

    /// Only one whose start is there: a secret is not recognised by its end.
    pub fn last_line(&self) -> Option<&[u8]> {
        let text = if self.is_cut() {
            &self.end
        } else {
            &self.start
        }
        .trim_ascii_end();
        let line = text.rsplit(|byte| *byte == b'\n').next()?;
        (!line.is_empty() && (!self.is_cut() || line.len() < text.len())).then_some(line)
    }

    /// Drops the middle, so that the program does not block. At the end it takes the pipe.
    async fn read_some(&mut self, pipe: &mut Option<impl AsyncRead + Unpin>) {
        let (Some(open), mut chunk) = (pipe.as_mut(), [0; CHUNK]) else {
            return;
        };
        let Ok(length @ 1..) = open.read(&mut chunk).await else {
            return *pipe = None;
        };
        let (fits, rest) = chunk[..length].split_at(length.min(OUTPUT_LIMIT - self.start.len()));
        self.start.extend_from_slice(fits);
        self.end.extend_from_slice(rest);
        self.end.drain(..self.end.len().saturating_sub(CHUNK));
    }
}
