//! The pauses between attempts.

use std::collections::HashSet;
use std::time::Duration;

use backoff::backoff::Backoff;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

use super::plan::Schedule;
use crate::base::verdict::Reason;

const MIN_PAUSE: Duration = Duration::from_millis(1);

/// The growing pauses between the attempts at one target.
pub struct Pauses {
    backoff: ExponentialBackoff,
    /// The reasons that the target has given so far.
    seen: HashSet<Reason>,
}

impl Pauses {
    pub fn new(schedule: &Schedule) -> Self {
        let backoff = ExponentialBackoffBuilder::new()
            .with_initial_interval(schedule.first)
            .with_multiplier(schedule.factor)
            .with_max_interval(schedule.cap)
            .with_randomization_factor(schedule.jitter)
            // The crate would give up after 15 minutes; the deadline is the engine's job.
            .with_max_elapsed_time(None)
            .build();
        Self {
            backoff,
            seen: HashSet::new(),
        }
    }

    /// Starts again from the shortest pause if `reason` is new: that means progress, so the target
    /// may soon be ready. A reason counts only once, or a server that alternates between two would
    /// be hammered.
    pub fn reset_if_new(&mut self, reason: Option<Reason>) {
        let Some(reason) = reason else { return };
        let is_new = self.seen.insert(reason);
        if is_new {
            self.backoff.reset();
        }
    }

    pub fn next_pause(&mut self) -> Duration {
        let pause = self.backoff.next_backoff();
        pause.unwrap_or(self.backoff.max_interval).max(MIN_PAUSE)
    }
}
