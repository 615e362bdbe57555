//! What a gate's options make of a probe's verdict.

use std::convert::Infallible;
use std::future::pending;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::plan::Policy;
use crate::base::text;
use crate::base::verdict::{Reason, Status, Verdict};

/// While `--stable-for` runs, the target is looked at this many times at least.
const LOOKS_PER_STRETCH: u32 = 4;
/// A shorter delay is only a busy machine.
const MIN_STOP: Duration = Duration::from_secs(1);

pub struct Rules<'a> {
    policy: &'a Policy,
    /// When the present stretch of ready verdicts will have lasted for `--stable-for`.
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

    /// The target was looked at no earlier than `seen`.
    pub fn apply(&mut self, verdict: Verdict, seen: Instant) -> Verdict {
        let mut verdict = if self.policy.invert {
            invert(verdict)
        } else {
            verdict
        };
        verdict.status = match verdict.status {
            Status::Failed if self.policy.keep_waiting => Status::Misconfigured,
            Status::Misconfigured if self.policy.fail_fast => Status::Failed,
            status => status,
        };
        let (true, Some(stretch)) = (verdict.is_ready(), self.policy.stable_for) else {
            self.break_stretch(&verdict.message);
            return verdict;
        };
        if seen
            >= *self
                .stable_at
                .get_or_insert_with(|| Instant::now() + stretch)
        {
            return verdict;
        }
        let last_break = self
            .last_break
            .as_ref()
            .map(|cause| format!("; the last break: {cause}"));
        let stretch = text::duration(stretch);
        Verdict::not_yet(
            Reason::Stabilizing,
            format!(
                "ready, but not yet for {stretch}{}",
                last_break.unwrap_or_default()
            ),
        )
    }

    /// The latest moment for the next attempt at a target that is stabilizing.
    pub fn next_look(&self, last: &Verdict) -> Option<Instant> {
        let stable_at = if last.is_ready() {
            None
        } else {
            self.stable_at
        }?;
        Some(stable_at.min(Instant::now() + longest_gap(self.policy)))
    }

    /// If the process was stopped well past the moment of a look, the stretch went unwatched.
    pub fn notice_delay(&mut self, due: Option<Instant>) {
        if due.is_some_and(|due| due.elapsed() > longest_gap(self.policy).max(MIN_STOP)) {
            self.break_stretch("waitfor itself was stopped");
        }
    }

    /// The same while an attempt is under way.
    pub async fn keep_noticing_delays(&mut self) -> Infallible {
        while self.stable_at.is_some() {
            let due = Instant::now() + MIN_STOP / 4;
            sleep_until(due).await;
            self.notice_delay(Some(due));
        }
        pending().await
    }

    fn break_stretch(&mut self, cause: &str) {
        if self.stable_at.take().is_some() {
            self.last_break = Some(cause.to_owned());
        }
    }
}

/// Whether a target that is stabilizing should have answered again by now.
pub fn is_frozen(policy: &Policy, silence: Duration) -> bool {
    silence > longest_gap(policy) + MIN_STOP / 4
}

fn longest_gap(policy: &Policy) -> Duration {
    (policy.stable_for.unwrap_or_default() / LOOKS_PER_STRETCH).max(policy.schedule.first)
}

fn invert(verdict: Verdict) -> Verdict {
    match verdict.status {
        Status::Absent => Verdict::ready(format!("absent, as asked: {}", verdict.message)),
        Status::Ready => {
            Verdict::not_yet(Reason::Present, format!("still there: {}", verdict.message))
        }
        // What has failed can still go away.
        Status::Failed => Verdict {
            status: Status::Misconfigured,
            ..verdict
        },
        Status::NotYet | Status::Misconfigured => verdict,
    }
}
