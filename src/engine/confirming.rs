//! When the targets of a stage are asked to confirm.
//!
//! They are asked all at once, which gives the freshest picture. But that can itself trip a limit
//! on requests or connections, and so break every round. After two rounds were broken by answers
//! that a limit could have given, the targets that gave them are asked one at a time, and the rest
//! after them. The gap between two requests doubles with each further such round, until the limit
//! lets a whole round through.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use crate::base::verdict::{Reason, Status, Verdict};

/// How many rounds a limit must break before requests are spaced out.
const ROUNDS_BEFORE_GAPS: u32 = 2;
const FIRST_GAP: Duration = Duration::from_millis(50);
/// Keeps the gap from overflowing.
const MAX_DOUBLINGS: u32 = 20;

/// The order and the spacing of one stage's requests to confirm. It knows targets by index.
#[derive(Default)]
pub struct Confirming {
    /// The targets that a limit may have turned away.
    limited: HashSet<usize>,
    /// How many earlier rounds a limit may have broken.
    limited_rounds: u32,
    /// Whether the present round is to be counted among those.
    is_round_limited: bool,
    round_gap: Duration,
    /// The groups that this round has yet to ask, each once the one before has answered.
    queue: VecDeque<Vec<usize>>,
    /// The group that was asked last, less some of those that have answered.
    asked: Vec<usize>,
}

impl Confirming {
    /// Notes that a target which looked ready has given a `verdict` that is not.
    pub fn note_refusal(&mut self, index: usize, verdict: &Verdict) {
        if !could_be_a_limit(verdict) {
            return;
        }
        let is_first_refusal = self.limited.insert(index);
        // Once there is a gap, widen it only if a target was refused while asked alone. Until its
        // first refusal, a target is asked together with the rest.
        if !is_first_refusal || self.gap().is_zero() {
            self.is_round_limited = true;
        }
    }

    /// Plans a round in which `targets` must confirm, in place of any round before.
    pub fn begin_round(&mut self, targets: Vec<usize>, time_left: Duration) {
        if self.is_round_limited {
            self.limited_rounds += 1;
            self.is_round_limited = false;
        }
        let gap = self.gap();
        self.asked.clear();
        self.queue.clear();
        let mut together = Vec::new();
        for index in targets {
            if !gap.is_zero() && self.limited.contains(&index) {
                self.queue.push_back(vec![index]);
            } else {
                together.push(index);
            }
        }
        self.queue.push_back(together);
        // The gaps take half of the time left at most, so that they are not what ends the run.
        let groups = self.queue.len() as u32;
        self.round_gap = gap.min(time_left / (2 * groups));
    }

    /// How long each group of this round is to wait before its attempts.
    pub fn round_gap(&self) -> Duration {
        self.round_gap
    }

    /// Returns the targets to ask now. There are none until the last group has answered.
    pub fn next_group(&mut self, has_yet_to_confirm: impl Fn(usize) -> bool) -> Vec<usize> {
        // Stop at the first that has not answered, so that a large group is not scanned each time.
        while let Some(&index) = self.asked.last() {
            if has_yet_to_confirm(index) {
                return Vec::new();
            }
            self.asked.pop();
        }
        while let Some(mut group) = self.queue.pop_front() {
            group.retain(|&index| has_yet_to_confirm(index));
            if !group.is_empty() {
                self.asked.clone_from(&group);
                return group;
            }
        }
        Vec::new()
    }

    /// The gap that the broken rounds call for, however little time is left.
    fn gap(&self) -> Duration {
        match self.limited_rounds.checked_sub(ROUNDS_BEFORE_GAPS) {
            Some(doublings) => FIRST_GAP * 2_u32.pow(doublings.min(MAX_DOUBLINGS)),
            None => Duration::ZERO,
        }
    }
}

/// Whether a limit on requests or connections could have caused `verdict`. A missing file or a
/// Progressing rollout is the target's own state, and asking more slowly would only make the
/// answers of a round less simultaneous.
fn could_be_a_limit(verdict: &Verdict) -> bool {
    match verdict.reason {
        // A program's exit code counts as "absent", but it does not say what the program met.
        Some(Reason::ExitCode) => true,
        Some(
            Reason::Closed
            | Reason::Dns
            | Reason::Forbidden
            | Reason::Protocol
            | Reason::Query
            | Reason::Status
            | Reason::Throttled
            | Reason::Timeout
            | Reason::Tls
            | Reason::Unreachable,
        ) => verdict.status != Status::Absent,
        _ => false,
    }
}
