//! The pauses between attempts.

use std::collections::HashSet;
use std::time::Duration;

use backoff::backoff::Backoff;
use backoff::{ExponentialBackoff, ExponentialBackoffBuilder};

use super::plan::Schedule;
use crate::base::verdict::Reason;

const MIN_PAUSE: Duration = Duration::from_millis(1);

pub struct Pauses {
    backoff: ExponentialBackoff,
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

    /// A new kind of reason means progress, so ready may be near. Only its first sight counts, or
    /// a server that alternates between two would be hammered.
    pub fn notice(&mut self, reason: Option<Reason>) {
        if reason.is_some_and(|reason| self.seen.insert(reason)) {
            self.backoff.reset();
        }
    }

    pub fn next_pause(&mut self) -> Duration {
        self.backoff
            .next_backoff()
            .unwrap_or(self.backoff.max_interval)
            .max(MIN_PAUSE)
    }
}
