//! What the engine tells the output.

use std::ops::Range;
use std::time::Duration;

use super::plan::Plan;
use super::stage::TargetState;
use crate::system::signals::Signal;

pub enum Event<'a> {
    /// The call has proved to be no usage error.
    Start(&'a Plan),
    /// The indexes of the targets that are now being checked.
    Stage(Range<usize>),
    /// A target has a new verdict or a new cause.
    Changed(usize),
    /// The targets of a gate that `--skip-after` has passed over.
    Skipped(Range<usize>),
    /// Half a minute has passed; these targets keep the stage shut.
    Reminder(&'a [usize]),
}

pub trait Observer {
    fn observe(&mut self, event: Event<'_>, targets: &[TargetState], elapsed: Duration);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Ready,
    Timeout,
    Failed,
    Interrupted(Signal),
}

pub struct Summary {
    pub elapsed: Duration,
    pub targets: Vec<TargetState>,
    /// Indexes of the targets that keep the stage shut, the worst first.
    pub blockers: Vec<usize>,
    /// If the gate of the first has a quorum: how many of its targets are ready, and how many must be.
    pub quorum: Option<(usize, usize)>,
}

impl Summary {
    pub fn skipped(&self) -> impl Iterator<Item = &TargetState> {
        self.targets.iter().filter(|target| target.is_skipped())
    }
}
