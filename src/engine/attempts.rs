//! One target: attempt, pause, attempt.

use std::future::pending;
use std::time::Duration;

use async_stream::stream;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{Stream, StreamExt};
use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::pauses::Pauses;
use super::plan::Policy;
use super::probe::{Attempt, Probe};
use super::rules::Rules;
use crate::base::verdict::{Status, Verdict};

pub struct AttemptResult {
    pub verdict: Verdict,
    pub attempt: u64,
    /// The last request for a recheck that was made before this attempt began.
    pub answers: u64,
}

pub struct Attempts<'a> {
    pub probe: &'a dyn Probe,
    pub policy: &'a Policy,
    pub deadline: Option<Instant>,
    pub slots: &'a Semaphore,
    /// Counts the requests to check a ready target once more.
    pub rechecks: watch::Receiver<u64>,
}

impl<'a> Attempts<'a> {
    /// Ends only after a failure.
    pub fn results(mut self) -> impl Stream<Item = AttemptResult> + 'a {
        stream! {
            let mut pauses = Pauses::new(&self.policy.schedule);
            let mut rules = Rules::new(self.policy);
            'attempts: for attempt in 1.. {
                let answers = *self.rechecks.borrow_and_update();
                let (started, first, mut later) = self.attempt().await;
                let mut verdict = rules.apply(first, started);
                loop {
                    pauses.notice(verdict.reason);
                    yield AttemptResult { verdict: verdict.clone(), attempt, answers };
                    if verdict.status == Status::Failed {
                        return;
                    }
                    let change = tokio::select! {
                        biased;
                        change = later.next() => change,
                        () = self.recheck_of(&verdict) => continue 'attempts,
                        // A quiet watch may be a dead one, so a new attempt ends the stretch.
                        () = until(rules.stable_at(&verdict)) => continue 'attempts,
                    };
                    let Some(change) = change else { break };
                    verdict = rules.apply(change, Instant::now());
                }
                drop(later);

                if verdict.is_ready() && self.policy.stable_for.is_none() {
                    self.recheck_of(&verdict).await;
                    continue;
                }
                let pause = rules.shorten(pauses.next_pause(), &verdict).max(verdict.retry_after.unwrap_or(Duration::ZERO));
                tokio::select! {
                    () = sleep(pause) => {}
                    () = self.recheck_of(&verdict) => {}
                }
            }
        }
    }

    /// When it began, its first verdict, and the later ones if it is a watch.
    async fn attempt(&self) -> (Instant, Verdict, LocalBoxStream<'a, Verdict>) {
        let _slot = self.slots.acquire().await;
        let (started, limit) = (Instant::now(), self.policy.attempt_limit);
        let ends = self.deadline.map_or(started + limit, |deadline| deadline.min(started + limit));
        let mut verdicts = self.probe.attempt(Attempt { limit, ends });
        match timeout(limit, verdicts.next()).await {
            Ok(Some(first)) => (started, first, verdicts),
            _ => (started, Verdict::no_answer(limit), stream::empty().boxed_local()),
        }
    }

    /// Only a ready target answers: the others keep to their pauses.
    async fn recheck_of(&mut self, last: &Verdict) {
        if !last.is_ready() || self.rechecks.changed().await.is_err() {
            pending().await
        }
    }
}

/// Sleeps for ever without a `moment`.
pub async fn until(moment: Option<Instant>) {
    match moment {
        Some(moment) => sleep_until(moment).await,
        None => pending().await,
    }
}
