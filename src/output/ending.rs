//! How a run ended: its last line and its exit code.

use std::time::Duration;

use super::wording;
use crate::base::{exit, text};
use crate::engine::{Outcome, Summary};
use crate::system::command::CannotRun;
use crate::system::signals::Signal;

pub struct Ending {
    pub outcome: Outcome,
    pub summary: Summary,
    pub message: String,
    pub exit_code: i32,
}

impl Ending {
    pub fn new(outcome: Outcome, summary: Summary, timeout: Option<Duration>) -> Self {
        let took = text::duration(summary.elapsed);
        let ready: Vec<_> = summary
            .targets
            .iter()
            .filter(|target| target.is_ready())
            .cloned()
            .collect();
        let (lead, exit_code) = match outcome {
            Outcome::Ready if ready.is_empty() => {
                (format!("continuing after {took}"), exit::SUCCESS)
            }
            Outcome::Ready => (format!("ready after {took}"), exit::SUCCESS),
            Outcome::Failed => (format!("failed after {took}"), exit::FAILURE),
            Outcome::Timeout => (
                format!("timed out after {}", timeout.map_or(took, text::duration)),
                exit::TIMEOUT,
            ),
            Outcome::Interrupted(Signal::Interrupt) => {
                (format!("interrupted by SIGINT after {took}"), exit::SIGINT)
            }
            Outcome::Interrupted(Signal::Terminate) => (
                format!("interrupted by SIGTERM after {took}"),
                exit::SIGTERM,
            ),
        };
        let mut detail = if summary.blockers.is_empty() {
            wording::subjects(&ready)
        } else {
            wording::blockers(&summary)
        };
        if summary.skipped().next().is_some() {
            let separator = if detail.is_empty() { "" } else { "; " };
            detail += &format!(
                "{separator}skipped {}",
                wording::findings(summary.skipped())
            );
        }
        Self {
            outcome,
            message: text::one_line(&format!("{lead}: {detail}")),
            summary,
            exit_code,
        }
    }

    /// For `--continue-on-timeout`.
    pub fn continue_after_timeout(&mut self) {
        if self.outcome == Outcome::Timeout {
            self.message += "; continuing anyway";
            self.exit_code = exit::SUCCESS;
        }
    }

    pub fn cannot_run(&mut self, command: CannotRun) {
        self.outcome = Outcome::Failed;
        self.message = text::one_line(&command.message);
        self.exit_code = command.exit_code;
    }

    pub fn is_success(&self) -> bool {
        self.exit_code == exit::SUCCESS
    }

    /// Ready, with no gate skipped.
    pub fn is_clean(&self) -> bool {
        self.outcome == Outcome::Ready && self.targets_skipped() == 0
    }

    /// The `outcome` field.
    pub fn word(&self) -> &'static str {
        match self.outcome {
            Outcome::Ready => "ready",
            Outcome::Timeout => "timeout",
            Outcome::Failed => "failed",
            Outcome::Interrupted(_) => "interrupted",
        }
    }

    pub fn targets_skipped(&self) -> usize {
        self.summary.skipped().count()
    }

    pub fn targets_ready(&self) -> usize {
        self.summary
            .targets
            .iter()
            .filter(|target| target.is_ready())
            .count()
    }
}
