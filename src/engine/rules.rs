//! What a gate's options make of a probe's verdict.
//!
//! Under `--stable-for`, a "stretch" is an unbroken series of ready verdicts. A target is
//! "stabilizing" until its stretch has lasted long enough.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::plan::Policy;
use crate::base::text;
use crate::base::verdict::{Reason, Status, Verdict};

/// While `--stable-for` runs, the target is checked this many times at least.
const CHECKS_PER_STRETCH: u32 = 4;
/// A timer that is late by less than this shows only a busy machine, not a suspended process.
const MIN_SUSPENSION: Duration = Duration::from_secs(1);
/// How often a timer is set during an attempt, to see whether it fires late.
const SUSPENSION_TIMER: Duration = Duration::from_millis(250);
/// How long a check may take before a stabilizing target is said not to answer.
const ANSWER_GRACE: Duration = Duration::from_millis(250);

/// Applies `--invert`, `--fail-fast`, `--keep-waiting` and `--stable-for` to one target's verdicts.
pub struct Rules<'a> {
    policy: &'a Policy,
    /// When the present stretch will have lasted for `--stable-for`. It is `None` outside one.
    stable_at: Option<Instant>,
    /// What ended the last stretch.
    last_break: Option<String>,
}

impl<'a> Rules<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Self {
            policy,
            stable_at: None,
            last_break: None,
        }
    }

    /// Returns the verdict that counts. The probe saw the target no earlier than `seen`.
    pub fn apply(&mut self, mut verdict: Verdict, seen: Instant) -> Verdict {
        if self.policy.invert {
            verdict = invert(verdict);
        }
        verdict.status = match verdict.status {
            Status::Failed if self.policy.keep_waiting => Status::Misconfigured,
            Status::Misconfigured if self.policy.fail_fast => Status::Failed,
            status => status,
        };
        let Some(stable_for) = self.policy.stable_for else {
            return verdict;
        };
        if !verdict.is_ready() {
            self.break_stretch(&verdict.message);
            return verdict;
        }
        let stable_at = *self.stable_at.get_or_insert(Instant::now() + stable_for);
        if seen >= stable_at {
            verdict
        } else {
            self.stabilizing(stable_for)
        }
    }

    fn stabilizing(&self, stable_for: Duration) -> Verdict {
        let mut message = format!("ready, but not yet for {}", text::duration(stable_for));
        if let Some(cause) = &self.last_break {
            message += &format!("; the last break: {cause}");
        }
        Verdict::not_yet(Reason::Stabilizing, message)
    }

    /// Returns the latest moment for the next attempt, if the target is stabilizing.
    pub fn next_check(&self, last: &Verdict) -> Option<Instant> {
        if last.is_ready() {
            return None;
        }
        let stable_at = self.stable_at?;
        Some(stable_at.min(Instant::now() + longest_gap(self.policy)))
    }

    /// Breaks the stretch if a timer that was `due` has fired very late. The process was then
    /// suspended, and nobody saw whether the target stayed ready.
    pub fn notice_suspension(&mut self, due: Option<Instant>) {
        let tolerance = longest_gap(self.policy).max(MIN_SUSPENSION);
        if due.is_some_and(|due| due.elapsed() > tolerance) {
            self.break_stretch("waitfor itself was stopped");
        }
    }

    /// Notices a suspension during an attempt, when no other timer would show it.
    pub async fn keep_noticing_suspension(&mut self) -> Infallible {
        while self.stable_at.is_some() {
            let due = Instant::now() + SUSPENSION_TIMER;
            sleep_until(due).await;
            self.notice_suspension(Some(due));
        }
        pending().await
    }

    fn break_stretch(&mut self, cause: &str) {
        if self.stable_at.is_some() {
            self.stable_at = None;
            self.last_break = Some(cause.to_owned());
        }
    }
}

/// Whether a stabilizing target should have answered again within `silence`.
pub fn is_answer_overdue(policy: &Policy, silence: Duration) -> bool {
    silence > longest_gap(policy) + ANSWER_GRACE
}

/// The longest pause between two checks of a stabilizing target. It is never below `--interval`.
fn longest_gap(policy: &Policy) -> Duration {
    let share = policy.stable_for.unwrap_or_default() / CHECKS_PER_STRETCH;
    share.max(policy.schedule.first)
}

/// Applies `--invert`. Only "absent" passes, since a timeout or a refused login proves nothing.
fn invert(verdict: Verdict) -> Verdict {
    match verdict.status {
        Status::Absent => Verdict::ready(format!("absent, as asked: {}", verdict.message)),
        Status::Ready => {
            Verdict::not_yet(Reason::Present, format!("still there: {}", verdict.message))
        }
        // A failed target can still go away, so its failure must not end the run.
        Status::Failed => Verdict {
            status: Status::Misconfigured,
            ..verdict
        },
        Status::NotYet | Status::Misconfigured => verdict,
    }
}
