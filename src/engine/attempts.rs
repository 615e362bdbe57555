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
use crate::base::verdict::Verdict;
use crate::net::progress::Progress;
use crate::system::Owner;

pub struct AttemptResult {
    pub verdict: Verdict,
    pub attempt: u64,
    /// Until its first verdict.
    pub took: Duration,
    /// The number of the last recheck that was asked for before this attempt began.
    pub answers: u64,
}

/// A request to check a ready target once more.
#[derive(Clone, Copy, Default)]
pub struct Recheck {
    pub number: u64,
    pub delay: Duration,
}

pub struct Attempts<'a> {
    pub probe: &'a dyn Probe,
    pub policy: &'a Policy,
    pub deadline: Option<Instant>,
    pub slots: &'a Semaphore,
    pub rechecks: watch::Receiver<Recheck>,
    pub owner: Owner,
    pub progress: Progress,
}

impl<'a> Attempts<'a> {
    /// It goes on after a failure: under `--any` the gate may outlast it, and the target may be replaced.
    pub fn results(mut self) -> impl Stream<Item = AttemptResult> + 'a {
        stream! {
            let mut pauses = Pauses::new(&self.policy.schedule);
            let mut rules = Rules::new(self.policy);
            'attempts: for attempt in 1.. {
                let answers = self.rechecks.borrow_and_update().number;
                let (started, first, mut later) = tokio::select! {
                    biased;
                    never = rules.keep_noticing_delays() => match never {},
                    attempt = self.attempt() => attempt,
                };
                let (mut verdict, took) = (rules.apply(first, started), started.elapsed());
                loop {
                    pauses.notice(verdict.reason);
                    yield AttemptResult { verdict: verdict.clone(), attempt, took, answers };
                    let next_look = rules.next_look(&verdict);
                    let change = tokio::select! {
                        biased;
                        change = later.next() => change,
                        () = self.recheck_of(&verdict) => continue 'attempts,
                        // A quiet watch may be a dead one, which would hide a break.
                        () = until(next_look) => {
                            rules.notice_delay(next_look);
                            continue 'attempts;
                        }
                    };
                    let Some(change) = change else { break };
                    let was_ready = verdict.is_ready();
                    verdict = rules.apply(change, Instant::now());
                    // The event may have waited in a buffer, with its undoing behind it.
                    if verdict.is_ready() && !was_ready {
                        continue 'attempts;
                    }
                }
                drop(later);

                if verdict.is_ready() && self.policy.stable_for.is_none() {
                    self.recheck_of(&verdict).await;
                    continue;
                }
                let paused_until = Instant::now() + pauses.next_pause();
                let end = rules.next_look(&verdict).map_or(paused_until, |look| look.min(paused_until));
                let end = end.max(Instant::now() + verdict.retry_after.unwrap_or_default());
                tokio::select! {
                    () = sleep_until(end) => rules.notice_delay(Some(end)),
                    () = self.recheck_of(&verdict) => {}
                }
            }
        }
    }

    /// When it began, its first verdict, and the later ones if it is a watch.
    async fn attempt(&self) -> (Instant, Verdict, LocalBoxStream<'a, Verdict>) {
        let limit = self.policy.attempt_limit;
        let no_answer = |started| {
            (
                started,
                self.progress.stuck(limit, "--attempt-timeout"),
                stream::empty().boxed_local(),
            )
        };
        // A read that is stuck stays so, and each further one would cost another thread.
        if timeout(limit, self.owner.idle()).await.is_err() {
            return no_answer(Instant::now());
        }
        let _slot = self.slots.acquire().await;
        let started = Instant::now();
        let ends = self
            .deadline
            .map_or(started + limit, |deadline| deadline.min(started + limit));
        let mut verdicts = self.probe.attempt(Attempt { limit, ends });
        match timeout(limit, self.owner.own(self.progress.trace(verdicts.next()))).await {
            Ok(Some(first)) => (started, first, verdicts),
            _ => no_answer(started),
        }
    }

    /// Only a ready target answers: the others keep to their pauses. If it is cut short, the request stands.
    async fn recheck_of(&self, last: &Verdict) {
        let mut rechecks = self.rechecks.clone();
        if !last.is_ready() || rechecks.changed().await.is_err() {
            pending().await
        }
        let delay = rechecks.borrow().delay;
        if !delay.is_zero() {
            sleep(delay).await;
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
