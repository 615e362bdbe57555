//! Programs: one exits with the code that means ready.

mod line;
mod run;
mod secrets;

use std::io;
use std::os::unix::process::ExitStatusExt;

use self::run::{OUTPUT_LIMIT, Output};
use super::shared::ProbeArgs;
use crate::base::exit;
use crate::base::invalid::Invalid;
use crate::base::pattern::Pattern;
use crate::base::quote::excerpt;
use crate::base::text::duration;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs};
use crate::system::blocking;

const EXAMPLES: &str = "\
Examples:
  waitfor exec './manage.py migrate --check'
  waitfor exec 'vault status' --exit-code 2
  waitfor exec 'rabbitmqctl list_queues' --expect orders";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ExecArgs {
    /// Split as a shell would, and run without one
    #[arg(value_name = "'PROGRAM ARGS'", required = true, add = Holds::CommandLine)]
    targets: Vec<String>,

    /// The exit code that means ready
    #[arg(long, value_name = "N", default_value = "0", value_parser = |text: &str| text.parse::<u8>().map_err(|_| "expected 0 to 255"))]
    exit_code: u8,

    /// Its stdout or its stderr matches this regular expression
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    expect: Option<Pattern>,
}

impl ProbeArgs for ExecArgs {
    const ABOUT: &str = "Wait for a program to exit 0";
    // A target is named after its program, without the arguments.
    const NAMES_IDENTIFY_TARGETS: bool = false;

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        secrets::remember_variables();
        let target = |(index, line): (usize, &String)| {
            let (program, arguments) = line::split(
                line.strip_prefix("text:").unwrap_or(line),
                index == 0,
                inputs,
            )?;
            secrets::remember_arguments(&arguments);
            let probe = Exec {
                program: program.clone(),
                arguments,
                exit_code: self.exit_code,
                expect: self.expect.clone(),
            };
            Ok(Target {
                needs: Needs::nothing(),
                ..Target::new(program, probe)
            })
        };
        self.targets.iter().enumerate().map(target).collect()
    }
}

struct Exec {
    program: String,
    arguments: Vec<String>,
    exit_code: u8,
    expect: Option<Pattern>,
}

impl Poller for Exec {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let output = run::run(&self.program, &self.arguments, attempt.ends)
            .await
            .map_err(cannot_run)?;
        self.check_status(&output, attempt)?;
        if let Some(pattern) = self.expect.clone() {
            blocking(move || check_output(&output, &pattern)).await?;
        }
        Ok(Ready::new(format!("exit code {}", self.exit_code)))
    }
}

fn cannot_run(error: io::Error) -> Verdict {
    let hint = match error.kind() {
        io::ErrorKind::PermissionDenied => "it must be a file that this uid may execute",
        _ => {
            "it must be in this image, as must a script's interpreter; the whole command is one argument"
        }
    };
    Verdict::misconfigured(Reason::NotFound, format!("cannot be run: {error}")).hint(hint)
}

impl Exec {
    fn check_status(&self, output: &Output, attempt: Attempt) -> Result<(), Verdict> {
        let said = || last_words(output);
        let Some(status) = output.status else {
            let message = format!(
                "was killed after {}, still running{}",
                duration(attempt.limit),
                said()
            );
            return Err(Verdict::not_yet(Reason::Timeout, message)
                .hint("if it needs longer, raise --attempt-timeout"));
        };
        let Some(code) = status.code() else {
            let signal = status.signal().unwrap_or_default();
            let verdict = Verdict::not_yet(
                Reason::ExitCode,
                format!("was killed by signal {signal}{}", said()),
            );
            return Err(if signal == libc::SIGKILL {
                verdict.hint("did it run out of memory?")
            } else {
                verdict
            });
        };
        if code == i32::from(self.exit_code) {
            return Ok(());
        }
        let verdict = Verdict::absent(
            Reason::ExitCode,
            format!("exit code {code}, expected {}{}", self.exit_code, said()),
        );
        // A shell could not run the check, so nothing is known of what it checks.
        Err(
            if [exit::CANNOT_EXECUTE, exit::COMMAND_NOT_FOUND].contains(&code) {
                verdict.indirect()
            } else {
                verdict
            },
        )
    }
}

/// The end of a message. What a program that succeeded wrote to stdout is data, and may be a secret.
fn last_words(output: &Output) -> String {
    let has_succeeded = output.status.is_some_and(|status| status.success());
    let line = output
        .stderr
        .last_line()
        .or(output.stdout.last_line().filter(|_| !has_succeeded));
    line.map(|line| format!(": {}", excerpt(line)))
        .unwrap_or_default()
}

fn check_output(output: &Output, pattern: &Pattern) -> Result<(), Verdict> {
    let streams = [&output.stdout, &output.stderr];
    if streams
        .iter()
        .any(|stream| pattern.is_match(stream.start.trim_ascii_end()))
    {
        Ok(())
    } else if streams.iter().any(|stream| stream.is_cut()) {
        let message = format!(
            "the first {} MiB of its output does not match {pattern}",
            OUTPUT_LIMIT >> 20
        );
        Err(Verdict::not_yet(Reason::Mismatch, message))
    } else if streams.iter().all(|stream| stream.last_line().is_none()) {
        Err(Verdict::absent(
            Reason::Mismatch,
            format!("its output is empty, and does not match {pattern}"),
        ))
    } else {
        let message = format!("its output does not match {pattern}{}", last_words(output));
        Err(Verdict::absent(Reason::Mismatch, message))
    }
}
