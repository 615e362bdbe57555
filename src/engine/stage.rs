//! The state of every target, and whether that opens the stage.
//!
//! A target that was ready a minute ago may be gone by the time the last one is. So when a stage first looks
//! open, its other targets are asked to confirm. Each request has a number, and a target counts as ready
//! only once an attempt that began after the latest request has found it so.

use std::ops::Range;
use std::time::Duration;

use super::attempts::AttemptResult;
use super::plan::Plan;
use crate::base::verdict::{Status, Verdict};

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
    /// It has been other than ready.
    was_unready: bool,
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
}

pub enum Step {
    Wait,
    /// Pairs of a target's index and the number of the request.
    Recheck(Vec<(usize, u64)>),
    Open,
    Fail,
}

struct GateSpan {
    stage: usize,
    targets: Range<usize>,
    any: bool,
}

pub struct StageState {
    pub targets: Vec<TargetState>,
    pub stage: usize,
    gates: Vec<GateSpan>,
    once: bool,
}

impl StageState {
    pub fn new(plan: &Plan) -> Self {
        let (mut targets, mut gates) = (Vec::new(), Vec::new());
        for (stage, members) in plan.stages.iter().enumerate() {
            for gate in members {
                let first = targets.len();
                targets.extend(gate.targets.iter().map(|target| TargetState {
                    probe: gate.probe.clone(),
                    name: target.name.clone(),
                    ..TargetState::default()
                }));
                gates.push(GateSpan { stage, targets: first..targets.len(), any: gate.policy.any });
            }
        }
        Self { targets, stage: 0, gates, once: plan.once }
    }

    pub fn record(&mut self, index: usize, result: AttemptResult, elapsed: Duration) -> Step {
        let looked_open = self.all_gates(TargetState::looks_ready);
        let target = &mut self.targets[index];
        if target.verdict.as_ref().map(|last| last.reason) != Some(result.verdict.reason) {
            target.cause = None;
            target.ready_after = elapsed;
        }
        let failed = result.verdict.status == Status::Failed;
        target.was_unready |= !result.verdict.is_ready();
        target.rechecks_answered = result.answers;
        target.attempts = result.attempt;
        target.verdict = Some(result.verdict);

        if !self.all_gates(TargetState::looks_ready) {
            let hopeless = failed && !self.all_gates(|target| target.status() != Some(Status::Failed));
            let all_tried =
                self.once && self.in_stage().rev().all(|index| self.targets[index].verdict.is_some());
            return if hopeless || all_tried { Step::Fail } else { Step::Wait };
        }
        let asked = if looked_open { Vec::new() } else { self.ask_others_again(index) };
        if self.all_gates(TargetState::is_ready) { Step::Open } else { Step::Recheck(asked) }
    }

    /// What was ready a minute ago may be gone, unless nothing had to be waited for.
    fn ask_others_again(&mut self, newest: usize) -> Vec<(usize, u64)> {
        let ready: Vec<usize> = self.in_stage().filter(|&index| self.targets[index].looks_ready()).collect();
        if !ready.iter().any(|&index| self.targets[index].was_unready) {
            return Vec::new();
        }
        let ask = |index: usize| {
            self.targets[index].rechecks_asked += 1;
            (index, self.targets[index].rechecks_asked)
        };
        ready.into_iter().filter(|&index| index != newest).map(ask).collect()
    }

    /// The targets that keep the present stage shut, the worst first.
    pub fn blockers(&self) -> Vec<usize> {
        let shut = self.stage_gates().filter(|gate| !self.passes(gate, TargetState::is_ready));
        let mut blockers: Vec<usize> = shut
            .flat_map(|gate| gate.targets.clone())
            .filter(|&index| !self.targets[index].is_ready())
            .collect();
        blockers.sort_by_key(|&index| {
            std::cmp::Reverse(self.targets[index].status().filter(|s| *s >= Status::Misconfigured))
        });
        blockers
    }

    pub fn in_stage(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.stage_gates().flat_map(|gate| gate.targets.clone())
    }

    fn stage_gates(&self) -> impl DoubleEndedIterator<Item = &GateSpan> {
        self.gates.iter().filter(|gate| gate.stage == self.stage)
    }

    fn all_gates(&self, test: fn(&TargetState) -> bool) -> bool {
        self.stage_gates().all(|gate| self.passes(gate, test))
    }

    fn passes(&self, gate: &GateSpan, test: fn(&TargetState) -> bool) -> bool {
        // The last targets start last, so a scan from the end stops soonest.
        let mut targets = self.targets[gate.targets.clone()].iter().rev();
        if gate.any { targets.any(test) } else { targets.all(test) }
    }
}
