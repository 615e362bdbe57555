//! What the targets of one gate add up to.

use std::ops::Range;

use super::tally::{Criterion, Tally};

/// How one gate stands.
pub struct GateState {
    /// The indexes of its targets.
    pub targets: Range<usize>,
    /// How many of its targets must be ready.
    pub needed: usize,
    /// Its `--skip-after` is over, so it is skipped as soon as it does not look ready.
    pub is_overdue: bool,
    pub is_skipped: bool,
    /// How many of its targets meet each criterion.
    pub targets_meeting: Tally,
}

impl GateState {
    /// Whether enough of its targets meet `criterion`. A skipped gate meets every one.
    pub fn meets(&self, criterion: Criterion) -> bool {
        let needed = match criterion {
            Criterion::WasTried => self.targets.len(),
            Criterion::LooksReady | Criterion::IsReady | Criterion::HasNotFailed => self.needed,
        };
        self.is_skipped || self.targets_meeting.count(criterion) >= needed
    }
}
