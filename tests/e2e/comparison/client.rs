//! Running a real client.

use std::process::Command;
use std::time::Duration;

use super::case::Case;
use crate::support::process::{PATIENCE, tool};

/// How long a client that never gives up may try, in a case where it should fail.
const BRIEFLY: Duration = Duration::from_secs(2);
/// The exit code of `timeout` when it has stopped its program.
const TIMED_OUT: i32 = 124;

/// A real client, with the words that it gets in every case. It inherits no variable.
pub struct Client {
    command: Command,
    has_worked: fn(&Answer) -> bool,
    gives_up: bool,
}

/// What a client made of one case.
pub struct Answer {
    pub works: bool,
    /// `None` if a signal killed it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Client {
    /// `line` is a program and its first words, such as `psql -Xw`.
    pub fn new(line: &str) -> Self {
        let words = shell_words::split(line).unwrap();
        let mut command = tool(&words[0]);
        command.args(&words[1..]);
        Self::of(command)
    }

    /// Takes the program, the words and the variables of `command`.
    pub fn of(command: Command) -> Self {
        Self {
            command,
            has_worked: |answer| answer.code == Some(0),
            gives_up: true,
        }
    }

    /// For a client whose success is not just the exit code 0.
    pub fn works_when(self, has_worked: fn(&Answer) -> bool) -> Self {
        Self { has_worked, ..self }
    }

    /// For a client that may try for ever. In a case where it should fail, it is stopped soon.
    pub fn never_giving_up(self) -> Self {
        Self {
            gives_up: false,
            ..self
        }
    }

    #[track_caller]
    pub(super) fn run(&self, case: &Case, variables: &[(String, String)]) -> Answer {
        let may_hang = !self.gives_up && case.should_work == Some(false);
        let mut command = self.limited_to(if may_hang { BRIEFLY } else { PATIENCE });
        command
            .args(&case.client_words)
            .args(&case.shared_words)
            .envs(variables.iter().cloned());
        let output = command.output().unwrap();
        let mut answer = Answer {
            works: false,
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        };
        assert!(
            may_hang || answer.code != Some(TIMED_OUT),
            "the client hangs: {command:?}\n{}",
            answer.stderr
        );
        answer.works = (self.has_worked)(&answer) && answer.stdout.contains(&case.needed_output);
        answer
    }

    fn limited_to(&self, limit: Duration) -> Command {
        let mut command = tool("timeout");
        command
            .args(["--kill-after=1", &limit.as_secs().to_string()])
            .arg(self.command.get_program())
            .args(self.command.get_args())
            .env_clear()
            .env("HOME", "/nonexistent");
        for (name, value) in self.command.get_envs() {
            if let Some(value) = value {
                command.env(name, value);
            }
        }
        command
    }
}
