//! What a run waits for, and how.

use std::time::Duration;

use super::probe::Target;
use crate::inputs::Setup;

pub struct Plan {
    /// The files to read before the first attempt.
    pub setup: Vec<Setup>,
    /// One after another; the gates of a stage side by side.
    pub stages: Vec<Vec<Gate>>,
    pub timeout: Option<Duration>,
    pub once: bool,
}

pub struct Gate {
    /// The subcommand.
    pub probe: String,
    pub targets: Vec<Target>,
    pub policy: Policy,
}

impl Gate {
    pub fn targets_needed(&self) -> usize {
        match self.policy.quorum {
            Some(quorum) if !self.targets.iter().any(|target| target.has_members) => quorum,
            _ if self.policy.any => 1,
            _ => self.targets.len(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Policy {
    pub schedule: Schedule,
    pub attempt_limit: Duration,
    pub stable_for: Option<Duration>,
    pub skip_after: Option<Duration>,
    pub any: bool,
    pub quorum: Option<usize>,
    pub invert: bool,
    pub fail_fast: bool,
    pub keep_waiting: bool,
}

#[derive(Clone, Debug)]
pub struct Schedule {
    pub first: Duration,
    pub factor: f64,
    pub cap: Duration,
    pub jitter: f64,
}
