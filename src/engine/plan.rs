//! What a run waits for, and how.

use std::time::Duration;

use super::probe::Target;
use crate::inputs::Setup;

/// Everything that one call asks the engine to do.
pub struct Plan {
    /// The files to read before the first attempt.
    pub setup: Vec<Setup>,
    /// The stages run one after another, and the gates of a stage side by side.
    pub stages: Vec<Vec<Gate>>,
    /// The time for the whole run. `None` waits for ever.
    pub timeout: Option<Duration>,
    /// `--once`: each target gets one attempt.
    pub once: bool,
}

/// One subcommand, with its targets and its options.
pub struct Gate {
    /// The name of the subcommand.
    pub probe: String,
    pub targets: Vec<Target>,
    pub policy: Policy,
}

impl Gate {
    /// How many of its targets must be ready.
    pub fn targets_needed(&self) -> usize {
        // For a target with members, the probe applies the quorum to those.
        let has_members = self.targets.iter().any(|target| target.has_members);
        if !has_members && let Some(quorum) = self.policy.quorum {
            quorum
        } else if self.policy.any {
            1
        } else {
            self.targets.len()
        }
    }
}

/// The options of a gate, which work alike for every probe.
#[derive(Clone, Debug)]
pub struct Policy {
    pub schedule: Schedule,
    /// `--attempt-timeout`: how long an attempt may take to give its first verdict.
    pub attempt_limit: Duration,
    /// A target must be ready at every check for this long.
    pub stable_for: Option<Duration>,
    /// Once its stage has run for this long, the gate is skipped if it is not ready.
    pub skip_after: Option<Duration>,
    /// One ready target is enough.
    pub any: bool,
    /// This many ready targets, or ready members of a selector, are enough.
    pub quorum: Option<usize>,
    /// A target passes only if it is absent.
    pub invert: bool,
    /// "Likely misconfigured" counts as a failure.
    pub fail_fast: bool,
    /// A failure is waited out.
    pub keep_waiting: bool,
}

/// How long the pauses between attempts are.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// `--interval`: the first pause.
    pub first: Duration,
    /// `--backoff-factor`: each pause is this many times the one before.
    pub factor: f64,
    /// `--max-interval`: the longest pause, before jitter.
    pub cap: Duration,
    /// `--jitter`: the fraction by which a pause varies at random.
    pub jitter: f64,
}
