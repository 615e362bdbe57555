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
    /// Into the run, when its last verdict came.
    pub heard_after: Duration,
    gate: usize,
    is_in_skipped_gate: bool,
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

    pub fn is_skipped(&self) -> bool {
        self.is_in_skipped_gate && !self.is_ready()
    }

    pub fn is_awaited(&self) -> bool {
        !self.is_in_skipped_gate
    }

    fn counts(&self) -> bool {
        self.is_awaited() && self.looks_ready()
    }

    /// Whether it passes each of the tests.
    fn passes(&self) -> [bool; 4] {
        [
            self.looks_ready(),
            self.is_ready(),
            self.status() != Some(Status::Failed),
            self.verdict.is_some(),
        ]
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
    needed: usize,
    /// Its `--skip-after` is over, so it is skipped as soon as it does not look open.
    is_overdue: bool,
    is_skipped: bool,
    /// How many of its targets pass each test.
    passing: [usize; 4],
}

impl GateState {
    fn passes(&self, test: usize) -> bool {
        let needed = if test == Test::WasTried as usize {
            self.targets.len()
        } else {
            self.needed
        };
        self.is_skipped || self.passing[test] >= needed
    }
}

pub struct StageState {
    pub targets: Vec<TargetState>,
    /// The targets of a gate that has just been skipped.
    pub newly_skipped: Option<Range<usize>>,
    gates: Vec<GateState>,
    /// The present stage's.
    stage_gates: Range<usize>,
    /// How many of them fail each test. They are counts, so that recording a result takes constant time.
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
            let passing = TargetState::default()
                .passes()
                .map(|passes| if passes { gate.targets.len() } else { 0 });
            gates.push(GateState {
                targets: first..targets.len(),
                needed: gate.targets_needed(),
                is_overdue: false,
                is_skipped: false,
                passing,
            });
        }
        let (confirming, timeout) = (Confirming::default(), plan.timeout.unwrap_or(Duration::MAX));
        let mut state = Self {
            targets,
            newly_skipped: None,
            gates,
            stage_gates: 0..0,
            failing: [0; 4],
            confirming,
            timeout,
            once: plan.once,
        };
        state.next_stage(plan.stages.first().map_or(0, Vec::len));
        state
    }

    pub fn next_stage(&mut self, gates: usize) {
        self.stage_gates = self.stage_gates.end..self.stage_gates.end + gates;
        let gates = &self.gates[self.stage_gates.clone()];
        self.failing =
            std::array::from_fn(|test| gates.iter().filter(|gate| !gate.passes(test)).count());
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
            target.heard_after = elapsed;
            target.attempts = result.attempt;
            target.verdict = Some(result.verdict);
        });
        self.skip_if_due(self.targets[index].gate);
        self.decide(looked_open, Some(index), elapsed)
    }

    /// The `--skip-after` of a gate is over. `gate` counts from the first of the present stage.
    pub fn record_overdue(&mut self, gate: usize, elapsed: Duration) -> Step {
        let (looked_open, gate) = (self.passes(Test::LooksReady), self.stage_gates.start + gate);
        self.gates[gate].is_overdue = true;
        self.skip_if_due(gate);
        self.decide(looked_open, None, elapsed)
    }

    fn skip_if_due(&mut self, gate: usize) {
        let gate = &mut self.gates[gate];
        if gate.is_overdue && !gate.passes(Test::LooksReady as usize) {
            for (test, failing) in self.failing.iter_mut().enumerate() {
                *failing -= usize::from(!gate.passes(test));
            }
            gate.is_skipped = true;
            self.targets[gate.targets.clone()]
                .iter_mut()
                .for_each(|target| target.is_in_skipped_gate = true);
            self.newly_skipped = Some(gate.targets.clone());
        }
    }

    fn decide(&mut self, looked_open: bool, newest: Option<usize>, elapsed: Duration) -> Step {
        if !self.passes(Test::LooksReady) {
            let is_over =
                !self.passes(Test::HasNotFailed) || self.once && self.passes(Test::WasTried);
            return if is_over { Step::Fail } else { Step::Wait };
        }
        if !looked_open && !self.once {
            self.begin_round(newest, elapsed);
        }
        if self.passes(Test::IsReady) {
            return Step::Open;
        }
        let targets = &self.targets;
        let has_yet_to_answer = |target: &TargetState| target.counts() && !target.is_ready();
        let (due, delay) = self
            .confirming
            .due(|index| has_yet_to_answer(&targets[index]));
        Step::Recheck(
            due.into_iter()
                .map(|index| {
                    (
                        index,
                        Recheck {
                            number: targets[index].rechecks_asked,
                            delay,
                        },
                    )
                })
                .collect(),
        )
    }

    fn begin_round(&mut self, newest: Option<usize>, elapsed: Duration) {
        let mut asked: Vec<usize> = self
            .in_stage()
            .filter(|&index| self.targets[index].counts())
            .collect();
        let was_waited_for = asked.iter().any(|&index| self.targets[index].was_unready);
        asked.retain(|&index| {
            Some(index) != newest && (was_waited_for || elapsed > self.targets[index].stale_after)
        });
        for &index in &asked {
            self.update(index, |target| target.rechecks_asked += 1);
        }
        self.confirming
            .begin_round(asked, self.timeout.saturating_sub(elapsed));
    }

    fn update(&mut self, index: usize, change: impl FnOnce(&mut TargetState)) {
        let target = &mut self.targets[index];
        let (before, gate) = (target.passes(), &mut self.gates[target.gate]);
        change(target);
        for (test, passes) in target.passes().into_iter().enumerate() {
            self.failing[test] -= usize::from(!gate.passes(test));
            gate.passing[test] =
                gate.passing[test] + usize::from(passes) - usize::from(before[test]);
            self.failing[test] += usize::from(!gate.passes(test));
        }
    }

    /// The targets that keep the present stage shut, the worst first.
    pub fn blockers(&self) -> Vec<usize> {
        let shut = self.gates[self.stage_gates.clone()]
            .iter()
            .filter(|gate| !gate.passes(Test::IsReady as usize));
        let mut blockers: Vec<usize> = shut
            .flat_map(|gate| gate.targets.clone())
            .filter(|&index| !self.targets[index].is_ready())
            .collect();
        blockers.sort_by_key(|&index| {
            let target = &self.targets[index];
            (
                std::cmp::Reverse(
                    target
                        .status()
                        .filter(|status| *status >= Status::Misconfigured),
                ),
                target.looks_ready(),
            )
        });
        blockers
    }

    /// How many targets of this target's gate are ready and how many must be, if that is some but not all.
    pub fn quorum_of(&self, index: usize) -> Option<(usize, usize)> {
        let gate = &self.gates[self.targets[index].gate];
        (1 < gate.needed && gate.needed < gate.targets.len())
            .then_some((gate.passing[Test::IsReady as usize], gate.needed))
    }

    pub fn in_stage(&self) -> Range<usize> {
        let gates = &self.gates[self.stage_gates.clone()];
        gates.first().map_or(0, |gate| gate.targets.start)
            ..gates.last().map_or(0, |gate| gate.targets.end)
    }

    fn passes(&self, test: Test) -> bool {
        self.failing[test as usize] == 0
    }
}
