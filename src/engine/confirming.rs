//! When the targets of a stage are asked to confirm.
//!
//! They are asked all at once, which gives the freshest picture. But that can itself trip a limit on requests or
//! connections, and so break every round. After two rounds were broken by answers that a limit could have
//! given, the targets that gave them are asked one at a time, and the rest after them. The gap between two
//! doubles with each further such round, until the limit lets a whole round through.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use crate::base::verdict::{Reason, Status, Verdict};

const FIRST_GAP: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Confirming {
    /// The targets that a limit may have turned away.
    limited: HashSet<usize>,
    limited_rounds: u32,
    is_round_limited: bool,
    /// The gaps take half of the time left at most, so that they are not what ends the run.
    round_gap: Duration,
    /// The groups that this round has yet to ask, each once the one before has answered.
    queue: VecDeque<Vec<usize>>,
    asked: Vec<usize>,
}

impl Confirming {
    /// A target that looked ready is not.
    pub fn note_refusal(&mut self, index: usize, verdict: &Verdict) {
        if could_be_a_limit(verdict) {
            // One that was asked together with others says nothing of the gap.
            let is_new = self.limited.insert(index);
            self.is_round_limited |= !is_new || self.gap().is_zero();
        }
    }

    pub fn begin_round(&mut self, targets: Vec<usize>, time_left: Duration) {
        self.limited_rounds += u32::from(std::mem::take(&mut self.is_round_limited));
        let is_spaced = !self.gap().is_zero();
        let (singly, together): (Vec<_>, _) = targets
            .into_iter()
            .partition(|index| is_spaced && self.limited.contains(index));
        self.queue = singly
            .into_iter()
            .map(|index| vec![index])
            .chain([together])
            .collect();
        self.asked.clear();
        self.round_gap = self.gap().min(time_left / (2 * self.queue.len() as u32));
    }

    /// Whom to ask now, and after how long they are to look.
    pub fn due(&mut self, has_yet_to_answer: impl Fn(usize) -> bool) -> (Vec<usize>, Duration) {
        while self
            .asked
            .pop_if(|index| !has_yet_to_answer(*index))
            .is_some()
        {}
        while self.asked.is_empty()
            && let Some(mut group) = self.queue.pop_front()
        {
            group.retain(|&index| has_yet_to_answer(index));
            self.asked.clone_from(&group);
            if !group.is_empty() {
                return (group, self.round_gap);
            }
        }
        (Vec::new(), Duration::ZERO)
    }

    fn gap(&self) -> Duration {
        self.limited_rounds
            .checked_sub(2)
            .map_or(Duration::ZERO, |doublings| {
                FIRST_GAP * 2_u32.pow(doublings.min(20))
            })
    }
}

/// A missing file or a Progressing rollout is the target's own state, which asking more slowly would only blur.
fn could_be_a_limit(verdict: &Verdict) -> bool {
    use Reason::{
        Closed, Dns, ExitCode, Forbidden, Protocol, Query, Throttled, Timeout, Tls, Unreachable,
    };
    match verdict.reason {
        Some(ExitCode) => true,
        _ if verdict.status == Status::Absent => false,
        reason => matches!(
            reason,
            Some(
                Closed
                    | Dns
                    | Forbidden
                    | Protocol
                    | Query
                    | Reason::Status
                    | Throttled
                    | Timeout
                    | Tls
                    | Unreachable
            )
        ),
    }
}
