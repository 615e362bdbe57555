//! Programs: one exits with the code that means ready.

mod secrets;

use std::os::unix::process::ExitStatusExt;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt};
use regex::bytes::Regex;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::text;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Policy, Probe, Target};
use crate::inputs::Inputs;

const OUTPUT_LIMIT: u64 = 1 << 20;
/// How long a daemon that left the process group may keep the pipes open.
const LAST_OUTPUT: Duration = Duration::from_millis(100);
const EXAMPLES: &str = "\
Examples:
  waitfor exec './manage.py migrate --check'
  waitfor exec 'vault status' --exit-code 2
  waitfor exec 'rabbitmqctl list_queues' --expect orders";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Split as a shell would, and run without one
    #[arg(value_name = "'PROGRAM ARGS'", required = true)]
    targets: Vec<String>,

    /// The exit code that means ready
    #[arg(long, value_name = "N", default_value = "0", value_parser = |text: &str| text.parse::<u8>().map_err(|_| "expected 0 to 255"))]
    exit_code: u8,

    /// Its stdout or its stderr matches this regular expression
    #[arg(long, value_name = "RE", value_parser = text::pattern, allow_hyphen_values = true)]
    expect: Option<Regex>,
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for a program to exit 0";

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        secrets::remember_variables();
        let target = |line: &String| {
            let (program, arguments) = split(line.strip_prefix("text:").unwrap_or(line), inputs)?;
            secrets::remember_arguments(&arguments);
            let probe = Exec {
                program: program.clone(),
                arguments,
                exit_code: self.exit_code,
                expect: self.expect.clone(),
            };
            Ok(Target::new(program, probe))
        };
        self.targets.iter().map(target).collect()
    }
}

fn split(line: &str, inputs: &Inputs) -> Result<(String, Vec<String>), Invalid> {
    let mut words = shell_words::split(line)
        .map_err(|_| Invalid::new("a quote in the command is not closed"))?
        .into_iter();
    let program = words
        .next()
        .filter(|program| !program.is_empty())
        .ok_or_else(|| Invalid::new("the command is empty"))?;
    // Passed on as text, `curl … | grep ok` would be ready without the grep.
    if let Some(operator) = unquoted_operator(line) {
        return Err(Invalid::new(format!("the command has {operator}, and there is no shell"))
            .hint("use sh -c, or put quotes around it"));
    }
    // The program is printed, and these would make a secret part of its name.
    let not_a_program = Invalid::new("the command does not start with a program")
        .hint("drop any second pair of quotes, and put env before an assignment");
    if program.contains('=') {
        return Err(not_a_program);
    } else if program.contains(' ') {
        inputs.require_file(program.clone().into(), not_a_program);
    }
    Ok((program, words.collect()))
}

fn unquoted_operator(line: &str) -> Option<char> {
    let (mut quote, mut characters) = (None, line.chars());
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => drop(characters.next()),
            ('"' | '\'', None) => quote = Some(character),
            ('|' | '&' | ';' | '<' | '>', None) => return Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
    }
    None
}

struct Exec {
    program: String,
    arguments: Vec<String>,
    exit_code: u8,
    expect: Option<Regex>,
}

impl Probe for Exec {
    fn attempt(&self, _: Attempt) -> LocalBoxStream<'_, Verdict> {
        let verdict = self.run().map(|ran| match ran {
            Ok((status, stdout, stderr)) => self.judge(status, &stdout, &stderr),
            Err(error) => Verdict::misconfigured(Reason::NotFound, format!("cannot be run: {error}"))
                .hint("it must be in this image, and the whole command is one argument"),
        });
        verdict.into_stream().boxed_local()
    }
}

impl Exec {
    async fn run(&self) -> std::io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = command.spawn()?;
        let group = child.id().map(|id| ProcessGroup(id as i32));
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let pipes = (child.stdout.take(), child.stderr.take());
        let status = {
            let mut output = std::pin::pin!(
                async { tokio::join!(collect(pipes.0, &mut stdout), collect(pipes.1, &mut stderr)) }.fuse()
            );
            let status = tokio::select! {
                status = child.wait() => status,
                _ = &mut output => child.wait().await,
            };
            drop(group);
            if !futures_util::future::FusedFuture::is_terminated(&output) {
                let _ = tokio::time::timeout(LAST_OUTPUT, output).await;
            }
            status?
        };
        Ok((status, stdout, stderr))
    }

    fn judge(&self, status: ExitStatus, stdout: &[u8], stderr: &[u8]) -> Verdict {
        let Some(code) = status.code() else {
            return Verdict::not_yet(
                Reason::ExitCode,
                format!("was killed by signal {}", status.signal().unwrap_or_default()),
            );
        };
        if code != i32::from(self.exit_code) {
            let last_line =
                stderr.trim_ascii().rsplit(|byte| *byte == b'\n').next().filter(|line| !line.is_empty());
            let said = last_line.map(|line| format!(": {}", excerpt(line))).unwrap_or_default();
            return Verdict::absent(
                Reason::ExitCode,
                format!("exit code {code}, expected {}{said}", self.exit_code),
            );
        }
        // Stdout is data, and is never printed.
        match self.expect.as_ref().filter(|pattern| {
            ![stdout, stderr].iter().any(|output| pattern.is_match(output.trim_ascii_end()))
        }) {
            Some(pattern) => {
                Verdict::absent(Reason::Mismatch, format!("its output does not match {pattern}"))
            }
            None => Verdict::ready(format!("exit code {code}")),
        }
    }
}

/// Keeps the start, and drains the rest so that the program does not block.
async fn collect(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    if let Some(mut pipe) = pipe {
        let _ = (&mut pipe).take(OUTPUT_LIMIT).read_to_end(kept).await;
        let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    }
}

/// Kills a program and its children when the attempt ends, however it ends.
struct ProcessGroup(i32);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let group = -self.0;
        // SAFETY: neither call takes a pointer that is not null.
        if unsafe { libc::kill(group, libc::SIGKILL) } == 0 && std::process::id() == 1 {
            // PID 1 inherits the orphans, which would stay as zombies.
            tokio::task::spawn_blocking(move || {
                while unsafe { libc::waitpid(group, std::ptr::null_mut(), 0) } > 0 {}
            });
        }
    }
}
