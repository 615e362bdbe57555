//! Running a program once, and keeping a bounded part of its output.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::system::children;
use crate::system::memory::{self, Reservation};

/// How much of the start of stdout, and of stderr, is kept.
pub const OUTPUT_LIMIT: usize = 1 << 20;
/// How much of the end is kept too, when there is more than that.
const END_BYTES: usize = 8 << 10;
/// Output that grows beyond this must first reserve its share of the process's memory.
const SMALL_OUTPUT: usize = 16 << 10;
const READ_BYTES: usize = 8 << 10;
/// How long the pipes are read after the program has exited. A daemon that has left the process
/// group may keep them open for good.
const PIPE_GRACE: Duration = Duration::from_millis(100);

/// How a program ended, and what it wrote.
#[derive(Default)]
pub struct ProgramOutput {
    /// This is `None` if the program was still running, and has been killed.
    pub status: Option<ExitStatus>,
    pub stdout: PipeOutput,
    pub stderr: PipeOutput,
    reservation: Option<Reservation>,
}

/// What a program wrote to one pipe. The middle of a long output is dropped.
#[derive(Default)]
pub struct PipeOutput {
    /// The first bytes, up to `OUTPUT_LIMIT`.
    pub start: Vec<u8>,
    /// The last bytes of what did not fit.
    end: Vec<u8>,
}

/// Runs a program until it exits, or kills it at `ends`.
pub async fn run(program: &str, arguments: &[String], ends: Instant) -> io::Result<ProgramOutput> {
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut output = ProgramOutput::default();
    // If the time runs out, the output so far is kept, without a status.
    if let Ok(collected) = timeout_at(ends, output.collect(&mut command)).await {
        collected?;
    }
    Ok(output)
}

impl ProgramOutput {
    async fn collect(&mut self, command: &mut Command) -> io::Result<()> {
        let (mut child, group) = children::spawn(command)?;
        let mut stdout = child.stdout.take();
        let mut stderr = child.stderr.take();
        let mut running_group = Some(group);
        let mut grace_ends = Instant::now();
        while stdout.is_some() || stderr.is_some() {
            tokio::select! {
                () = self.stdout.read_some(&mut stdout), if stdout.is_some() => {}
                () = self.stderr.read_some(&mut stderr), if stderr.is_some() => {}
                _ = child.wait(), if running_group.is_some() => {
                    // Dropping the group kills whatever the program has left running in it.
                    running_group = None;
                    grace_ends = Instant::now() + PIPE_GRACE;
                }
                () = sleep_until(grace_ends), if running_group.is_none() => break,
            }
            let kept_bytes = self.stdout.start.len() + self.stderr.start.len();
            if kept_bytes > SMALL_OUTPUT && self.reservation.is_none() {
                self.reservation = Some(memory::reserve(2 * OUTPUT_LIMIT).await);
                // The wait for memory must not use up the time for reading.
                grace_ends = Instant::now() + PIPE_GRACE;
            }
        }
        self.status = Some(child.wait().await?);
        Ok(())
    }
}

impl PipeOutput {
    /// Whether there was more than `start` holds.
    pub fn is_cut(&self) -> bool {
        !self.end.is_empty()
    }

    /// The last line that is not blank, unless its start was dropped: a secret could then not be
    /// recognised and masked.
    pub fn last_line(&self) -> Option<&[u8]> {
        let kept = if self.is_cut() {
            &self.end
        } else {
            &self.start
        };
        let text = kept.trim_ascii_end();
        let line = text.rsplit(|byte| *byte == b'\n').next()?;
        let may_lack_start = self.is_cut() && line.len() == text.len();
        if line.is_empty() || may_lack_start {
            return None;
        }
        Some(line)
    }

    /// Reads once from `pipe`, and sets it to `None` when it has ended.
    async fn read_some(&mut self, pipe: &mut Option<impl AsyncRead + Unpin>) {
        let Some(open_pipe) = pipe.as_mut() else {
            return;
        };
        let mut buffer = [0; READ_BYTES];
        match open_pipe.read(&mut buffer).await {
            Ok(0) | Err(_) => *pipe = None,
            Ok(length) => self.keep(&buffer[..length]),
        }
    }

    /// Takes any amount, so that the program never blocks on a full pipe.
    fn keep(&mut self, bytes: &[u8]) {
        let room = OUTPUT_LIMIT - self.start.len();
        let (fitting, overflow) = bytes.split_at(bytes.len().min(room));
        self.start.extend_from_slice(fitting);
        self.end.extend_from_slice(overflow);
        let excess = self.end.len().saturating_sub(END_BYTES);
        self.end.drain(..excess);
    }
}
