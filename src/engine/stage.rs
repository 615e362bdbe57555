//! The state of every target, and whether that opens the stage.
//!
//! A target that was ready a minute ago may be gone by the time the last one is. So when a stage comes to look
//! open, a round of confirming begins: its other targets are checked once more. A target confirms by an attempt
//! that began after it was asked. The stage opens when all have, and the round is broken if the stage stops
//! looking open first. [`Confirming`] decides when each is asked.

use std::ops::Range;
use std::time::Duration;

use super::attempts::{AttemptResult, Recheck};
use super::confirming::Confirming;
use super::plan::Plan;
use crate::base::verdict::{Status, Verdict};

/// If nothing had to be waited for, an answer as recent as this needs no confirming.
const FRESH: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default)]
pub struct TargetState {
    pub probe: String,
    pub name: String,
    pub attempts: u64,
    /// `None` until the first attempt ends.
    pub verdict: Option<Verdict>,
    /// What the probe gave as the deeper cause.
    pub cause: Option<String>,
    /// Into the run, when it last turned ready.
    pub ready_after: Duration,
    gate: usize,
    was_unready: bool,
    /// Into the run, when another attempt would tell more than the last did.
    stale_after: Duration,
    rechecks_asked: u64,
    rechecks_answered: u64,
}

impl TargetState {
    pub fn status(&self) -> Option<Status> {
        self.verdict.as_ref().map(|verdict| verdict.status)
    }

    /// Its last verdict was "ready", however long ago.
    pub fn looks_ready(&self) -> bool {
        self.status() == Some(Status::Ready)
    }

    pub fn is_ready(&self) -> bool {
        self.looks_ready() && self.rechecks_answered == self.rechecks_asked
    }

    /// Whether it passes each of the tests.
    fn passes(&self) -> [bool; 4] {
        [self.looks_ready(), self.is_ready(), self.status() != Some(Status::Failed), self.verdict.is_some()]
    }
}

#[derive(Clone, Copy)]
enum Test {
    LooksReady,
    IsReady,
    HasNotFailed,
    WasTried,
}

pub enum Step {
    Wait,
    /// Pairs of a target's index and the request.
    Recheck(Vec<(usize, Recheck)>),
    Open,
    Fail,
}

struct GateState {
    targets: Range<usize>,
    any: bool,
    /// How many of its targets pass each test.
    passing: [usize; 4],
}

impl GateState {
    fn passes(&self, test: usize) -> bool {
        let needed = if self.any && test != Test::WasTried as usize { 1 } else { self.targets.len() };
        self.passing[test] >= needed
    }
}

pub struct StageState {
    pub targets: Vec<TargetState>,
    gates: Vec<GateState>,
    /// The present stage's.
    stage_gates: Range<usize>,
    /// How many of them fail each test. Counts keep the time of a result apart from the number of targets.
    failing: [usize; 4],
    confirming: Confirming,
    timeout: Duration,
    once: bool,
}

impl StageState {
    pub fn new(plan: &Plan) -> Self {
        let (mut targets, mut gates) = (Vec::new(), Vec::new());
        for gate in plan.stages.iter().flatten() {
            let first = targets.len();
            targets.extend(gate.targets.iter().map(|target| TargetState {
                probe: gate.probe.clone(),
                name: target.name.clone(),
                gate: gates.len(),
                ..TargetState::default()
            }));
            let passing =
                TargetState::default().passes().map(|passes| if passes { gate.targets.len() } else { 0 });
            gates.push(GateState { targets: first..targets.len(), any: gate.policy.any, passing });
        }
        let (confirming, timeout) = (Confirming::default(), plan.timeout.unwrap_or(Duration::MAX));
        let mut state =
            Self { targets, gates, stage_gates: 0..0, failing: [0; 4], confirming, timeout, once: plan.once };
        state.next_stage(plan.stages.first().map_or(0, Vec::len));
        state
    }

    pub fn next_stage(&mut self, gates: usize) {
        self.stage_gates = self.stage_gates.end..self.stage_gates.end + gates;
        let gates = &self.gates[self.stage_gates.clone()];
        self.failing = std::array::from_fn(|test| gates.iter().filter(|gate| !gate.passes(test)).count());
        self.confirming = Confirming::default();
    }

    pub fn record(&mut self, index: usize, result: AttemptResult, elapsed: Duration) -> Step {
        let looked_open = self.passes(Test::LooksReady);
        if !result.verdict.is_ready() && self.targets[index].looks_ready() {
            self.confirming.note_refusal(index, &result.verdict);
        }
        self.update(index, |target| {
            if target.verdict.as_ref().map(|last| last.reason) != Some(result.verdict.reason) {
                target.cause = None;
                target.ready_after = elapsed;
            }
            target.was_unready |= !result.verdict.is_ready();
            target.stale_after = elapsed + result.took.max(FRESH);
            target.rechecks_answered = result.answers;
            target.attempts = result.attempt;
            target.verdict = Some(result.verdict);
        });

        if !self.passes(Test::LooksReady) {
            let is_over = !self.passes(Test::HasNotFailed) || self.once && self.passes(Test::WasTried);
            return if is_over { Step::Fail } else { Step::Wait };
        }
        if !looked_open && !self.once {
            self.begin_round(index, elapsed);
        }
        if self.passes(Test::IsReady) {
            return Step::Open;
        }
        let targets = &self.targets;
        let (due, delay) =
            self.confirming.due(|index| targets[index].looks_ready() && !targets[index].is_ready());
        Step::Recheck(
            due.into_iter()
                .map(|index| (index, Recheck { number: targets[index].rechecks_asked, delay }))
                .collect(),
        )
    }

    fn begin_round(&mut self, newest: usize, elapsed: Duration) {
        let mut asked: Vec<usize> =
            self.in_stage().filter(|&index| self.targets[index].looks_ready()).collect();
        let was_waited_for = asked.iter().any(|&index| self.targets[index].was_unready);
        asked.retain(|&index| {
            index != newest && (was_waited_for || elapsed > self.targets[index].stale_after)
        });
        for &index in &asked {
            self.update(index, |target| target.rechecks_asked += 1);
        }
        self.confirming.begin_round(asked, self.timeout.saturating_sub(elapsed));
    }

    fn update(&mut self, index: usize, change: impl FnOnce(&mut TargetState)) {
        let target = &mut self.targets[index];
        let (before, gate) = (target.passes(), &mut self.gates[target.gate]);
        change(target);
        for (test, passes) in target.passes().into_iter().enumerate() {
            self.failing[test] -= usize::from(!gate.passes(test));
            gate.passing[test] = gate.passing[test] + usize::from(passes) - usize::from(before[test]);
            self.failing[test] += usize::from(!gate.passes(test));
        }
    }

    /// The targets that keep the present stage shut, the worst first.
    pub fn blockers(&self) -> Vec<usize> {
        let shut =
            self.gates[self.stage_gates.clone()].iter().filter(|gate| !gate.passes(Test::IsReady as usize));
        let mut blockers: Vec<usize> = shut
            .flat_map(|gate| gate.targets.clone())
            .filter(|&index| !self.targets[index].is_ready())
            .collect();
        blockers.sort_by_key(|&index| {
            let target = &self.targets[index];
            (
                std::cmp::Reverse(target.status().filter(|status| *status >= Status::Misconfigured)),
                target.looks_ready(),
            )
        });
        blockers
    }

    pub fn in_stage(&self) -> Range<usize> {
        let gates = &self.gates[self.stage_gates.clone()];
        gates.first().map_or(0, |gate| gate.targets.start)..gates.last().map_or(0, |gate| gate.targets.end)
    }

    fn passes(&self, test: Test) -> bool {
        self.failing[test as usize] == 0
    }
}
