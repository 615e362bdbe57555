//! Running the stages in turn: checking the targets of each, and acting on what its state decides.

use std::collections::BTreeSet;
use std::future::ready;

use futures_util::stream::{LocalBoxStream, SelectAll, StreamExt};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;

use super::Run;
use crate::engine::attempts::{AttemptResult, Attempts, Recheck, until};
use crate::engine::event::{Event, Outcome};
use crate::engine::plan::Gate;
use crate::engine::stage::Decision;
use crate::system::{Owner, open_files};

/// The moment at which a gate's `--skip-after` is over. These sort by time.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SkipTime {
    at: Instant,
    /// The gate's position in its stage.
    gate: usize,
}

/// A result, with the index of the target that it is about.
struct IndexedResult {
    index: usize,
    result: AttemptResult,
}

impl Run<'_> {
    pub(super) async fn run_stages(&self) -> Outcome {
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

    /// Checks the targets of the present stage until it opens or fails.
    async fn stage_opens(&self, gates: &[Gate]) -> bool {
        let members = self.state.borrow().stage_targets();
        self.emit(Event::Stage(members.clone()));

        let slots = Semaphore::new(open_files::attempts());
        let mut recheck_senders = Vec::new();
        let mut results = SelectAll::new();
        for index in members.clone() {
            let (sender, receiver) = watch::channel(Recheck::default());
            recheck_senders.push(sender);
            results.push(self.results_of(index, &slots, receiver));
        }
        let mut skip_times = skip_times(gates, Instant::now());

        loop {
            let next_skip = skip_times.first().map(|skip| skip.at);
            let decision = tokio::select! {
                biased;
                () = until(next_skip) => {
                    let Some(skip) = skip_times.pop_first() else { continue };
                    self.state.borrow_mut().record_overdue(skip.gate, self.started.elapsed())
                }
                next = results.next() => match next {
                    Some(IndexedResult { index, result }) => self.record(index, result),
                    None => return false,
                },
            };
            self.announce_skipped();
            match decision {
                Decision::Wait => {}
                Decision::Recheck(requests) => {
                    for request in requests {
                        let sender = &recheck_senders[request.target - members.start];
                        sender.send_replace(request.recheck);
                    }
                }
                Decision::Open => return true,
                Decision::Fail => return false,
            }
            // With many targets a result is always at hand, so yield to let the deadline fire.
            tokio::task::consume_budget().await;
        }
    }

    /// Returns the results of one target. They end when its gate is skipped, or under `--once`
    /// after the first.
    fn results_of<'s>(
        &'s self,
        index: usize,
        slots: &'s Semaphore,
        rechecks: watch::Receiver<Recheck>,
    ) -> LocalBoxStream<'s, IndexedResult> {
        let target = &self.targets[index];
        let attempts = Attempts {
            probe: target.probe,
            policy: target.policy,
            deadline: self.deadline,
            slots,
            rechecks,
            owner: Owner::default(),
            progress: target.progress.clone(),
        };
        let max_results = if self.plan.once { 1 } else { usize::MAX };
        let is_awaited = move || self.state.borrow().targets[index].is_awaited();
        attempts
            .results()
            .take(max_results)
            .take_while(move |_| ready(is_awaited()))
            .map(move |result| IndexedResult { index, result })
            .boxed_local()
    }

    fn record(&self, index: usize, result: AttemptResult) -> Decision {
        let last_reason = self.state.borrow().targets[index].reason();
        let reason = result.verdict.reason;
        if reason.is_some() && reason != last_reason {
            self.reason_changed.notify_one();
        }
        let elapsed = self.started.elapsed();
        let decision = self.state.borrow_mut().record(index, result, elapsed);
        self.emit(Event::Changed(index));
        decision
    }

    /// Tells the observer of a gate that has just been skipped, if there is one.
    fn announce_skipped(&self) {
        let skipped = self.state.borrow_mut().take_newly_skipped();
        if let Some(targets) = skipped {
            self.emit(Event::Skipped(targets));
        }
    }
}

fn skip_times(gates: &[Gate], stage_began: Instant) -> BTreeSet<SkipTime> {
    let mut times = BTreeSet::new();
    for (position, gate) in gates.iter().enumerate() {
        if let Some(skip_after) = gate.policy.skip_after {
            times.insert(SkipTime {
                at: stage_began + skip_after,
                gate: position,
            });
        }
    }
    times
}
