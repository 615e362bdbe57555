//! Runs a plan: stages, the deadline, and asking probes for causes. Knows no protocol and prints
//! nothing.

mod attempts;
mod confirming;
mod event;
mod needs;
mod pauses;
mod plan;
mod probe;
mod rules;
mod stage;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::future::ready;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::stream::{SelectAll, StreamExt};
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::{Instant, sleep, timeout_at};

use self::attempts::{AttemptResult, Attempts, until};
pub use self::event::{Event, Observer, Outcome, Summary};
pub use self::needs::{Dependency, Needs, Right};
pub use self::plan::{Gate, Plan, Policy, Schedule};
pub use self::probe::{Attempt, Poller, Probe, Ready, Target};
pub use self::stage::TargetState;
use self::stage::{StageState, Step};
use crate::base::invalid::Invalid;
use crate::base::text;
use crate::base::verdict::{Reason, Verdict};
use crate::net::progress::Progress;
use crate::system::signals::Signal;
use crate::system::{Owner, blocking, open_files};

const REMIND_EVERY: Duration = Duration::from_secs(30);
/// The time set aside to find causes for the last line.
const CAUSE_TIME: Duration = Duration::from_secs(1);
const MAX_CAUSES: usize = 10;

pub struct Run<'a> {
    plan: &'a Plan,
    /// In the order of `StageState::targets`.
    targets: Vec<(&'a dyn Probe, &'a Policy, Progress)>,
    started: Instant,
    deadline: Option<Instant>,
    state: RefCell<StageState>,
    observer: RefCell<&'a mut dyn Observer>,
    reason_changed: Notify,
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan, started: Instant, observer: &'a mut dyn Observer) -> Self {
        let gates = plan.stages.iter().flatten();
        Self {
            plan,
            targets: gates
                .flat_map(|gate| {
                    gate.targets
                        .iter()
                        .map(|target| (&*target.probe, &gate.policy, Progress::default()))
                })
                .collect(),
            started,
            deadline: plan.timeout.map(|timeout| started + timeout),
            state: RefCell::new(StageState::new(plan)),
            observer: RefCell::new(observer),
            reason_changed: Notify::new(),
        }
    }

    /// An error is a usage error, found in a file that the call names. Nothing has been contacted.
    pub async fn wait(&self, interrupt: impl Future<Output = Signal>) -> Result<Outcome, Invalid> {
        let mut interrupt = std::pin::pin!(interrupt);
        let cut_short = self.set_up(&mut interrupt).await?;
        self.emit(Event::Start(self.plan));
        Ok(match cut_short {
            Some(outcome) => outcome,
            None => tokio::select! {
                biased;
                signal = interrupt => Outcome::Interrupted(signal),
                outcome = self.wait_until_deadline() => outcome,
            },
        })
    }

    /// Returns an outcome if the deadline or a signal comes first: a file may be a pipe that stalls.
    async fn set_up(
        &self,
        interrupt: &mut (impl Future<Output = Signal> + Unpin),
    ) -> Result<Option<Outcome>, Invalid> {
        for step in &self.plan.setup {
            let run = step.run.clone();
            let outcome = tokio::select! {
                done = blocking(move || run()) => {
                    done?;
                    continue;
                }
                signal = &mut *interrupt => Outcome::Interrupted(signal),
                () = until(self.deadline) => Outcome::Timeout,
            };
            let stuck =
                Verdict::not_yet(Reason::File, format!("not checked: still {}", step.doing));
            self.state
                .borrow_mut()
                .targets
                .iter_mut()
                .for_each(|target| target.verdict = Some(stuck.clone()));
            return Ok(Some(outcome));
        }
        Ok(None)
    }

    pub fn summary(&self) -> Summary {
        let state = self.state.borrow();
        let (elapsed, mut targets, blockers) = (
            self.started.elapsed(),
            state.targets.clone(),
            state.blockers(),
        );
        for (target, (_, policy, progress)) in targets.iter_mut().zip(&self.targets) {
            let silence = elapsed.saturating_sub(target.heard_after);
            match &target.verdict {
                None => target.verdict = progress.unfinished(),
                Some(last)
                    if last.reason == Some(Reason::Stabilizing)
                        && rules::is_frozen(policy, silence)
                        && target.is_awaited() =>
                {
                    target.cause = Some(format!(
                        "no answer for the last {}",
                        text::duration(silence)
                    ));
                }
                Some(_) => {}
            }
        }
        let quorum = blockers.first().and_then(|&index| state.quorum_of(index));
        Summary {
            elapsed,
            targets,
            blockers,
            quorum,
        }
    }

    async fn wait_until_deadline(&self) -> Outcome {
        let outcome = tokio::select! {
            biased;
            () = until(self.deadline) => Outcome::Timeout,
            outcome = self.stages() => outcome,
            never = self.keep_reminding() => match never {},
            never = self.keep_finding_causes() => match never {},
        };
        if outcome == Outcome::Failed {
            self.find_causes(CAUSE_TIME).await;
        }
        outcome
    }

    async fn stages(&self) -> Outcome {
        for (number, gates) in self.plan.stages.iter().enumerate() {
            if number > 0 {
                self.state.borrow_mut().next_stage(gates.len());
            }
            if !self.stage_opens(gates).await {
                return Outcome::Failed;
            }
            tokio::task::consume_budget().await;
        }
        Outcome::Ready
    }

    async fn stage_opens(&self, gates: &[Gate]) -> bool {
        let members = self.state.borrow().in_stage();
        self.emit(Event::Stage(members.clone()));

        let slots = Semaphore::new(open_files::attempts());
        let rechecks: Vec<_> = members.clone().map(|_| watch::Sender::default()).collect();
        let max_results = if self.plan.once { 1 } else { usize::MAX };
        let follow = |index: usize| {
            let (probe, policy, progress) = self.targets[index].clone();
            let rechecks = rechecks[index - members.start].subscribe();
            let attempts = Attempts {
                probe,
                policy,
                deadline: self.deadline,
                slots: &slots,
                rechecks,
                owner: Owner::default(),
                progress,
            };
            let is_awaited = move |_: &_| ready(self.state.borrow().targets[index].is_awaited());
            attempts
                .results()
                .take(max_results)
                .take_while(is_awaited)
                .map(move |result| (index, result))
                .boxed_local()
        };
        let mut results: SelectAll<_> = members.clone().map(follow).collect();

        let began = Instant::now();
        let mut overdue_at: BTreeSet<(Instant, usize)> = gates
            .iter()
            .enumerate()
            .filter_map(|(number, gate)| Some((began + gate.policy.skip_after?, number)))
            .collect();

        loop {
            let step = tokio::select! {
                biased;
                () = until(overdue_at.first().map(|(at, _)| *at)) => {
                    let Some((_, gate)) = overdue_at.pop_first() else { continue };
                    self.state.borrow_mut().record_overdue(gate, self.started.elapsed())
                }
                next = results.next() => match next {
                    Some((index, result)) => self.record(index, result),
                    None => return false,
                },
            };
            let skipped = self.state.borrow_mut().newly_skipped.take();
            if let Some(targets) = skipped {
                self.emit(Event::Skipped(targets));
            }
            match step {
                Step::Wait => {}
                Step::Recheck(asked) => {
                    for (index, request) in asked {
                        rechecks[index - members.start].send_replace(request);
                    }
                }
                Step::Open => return true,
                Step::Fail => return false,
            }
            // With many targets there is always another result, and the deadline must get its turn.
            tokio::task::consume_budget().await;
        }
    }

    fn record(&self, index: usize, result: AttemptResult) -> Step {
        let last_reason = self.state.borrow().targets[index]
            .verdict
            .as_ref()
            .and_then(|last| last.reason);
        if result
            .verdict
            .reason
            .is_some_and(|reason| Some(reason) != last_reason)
        {
            self.reason_changed.notify_one();
        }
        let step = self
            .state
            .borrow_mut()
            .record(index, result, self.started.elapsed());
        self.emit(Event::Changed(index));
        step
    }

    async fn keep_reminding(&self) -> Infallible {
        loop {
            sleep(REMIND_EVERY).await;
            let blockers = self.state.borrow().blockers();
            self.emit(Event::Reminder(&blockers));
        }
    }

    async fn keep_finding_causes(&self) -> Infallible {
        let last_search = self
            .plan
            .timeout
            .map(|timeout| self.started + timeout - CAUSE_TIME.min(timeout / 4));
        loop {
            tokio::select! {
                () = self.reason_changed.notified() => {}
                () = sleep(REMIND_EVERY) => {}
                () = until(last_search.filter(|at| Instant::now() < *at)) => {}
            }
            self.find_causes(REMIND_EVERY / 3).await;
        }
    }

    async fn find_causes(&self, limit: Duration) {
        let ends = self.deadline.map_or(Instant::now() + limit, |deadline| {
            deadline.min(Instant::now() + limit)
        });
        let find = |index: usize| async move {
            let Ok(cause) = timeout_at(ends, self.targets[index].0.find_cause()).await else {
                return;
            };
            let mut state = self.state.borrow_mut();
            let target = &mut state.targets[index];
            if target.cause != cause && !target.looks_ready() {
                target.cause = cause;
                drop(state);
                self.emit(Event::Changed(index));
            }
        };
        let blockers = self.state.borrow().blockers();
        join_all(blockers.into_iter().take(MAX_CAUSES).map(find)).await;
    }

    fn emit(&self, event: Event<'_>) {
        self.observer.borrow_mut().observe(
            event,
            &self.state.borrow().targets,
            self.started.elapsed(),
        );
    }
}
