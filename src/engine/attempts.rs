//! The attempts at one target, and the waiting between them.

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

/// One verdict of an attempt, with the gate's options applied. A watch gives several.
pub struct AttemptResult {
    pub verdict: Verdict,
    /// The number of the attempt, from 1.
    pub attempt: u64,
    /// How long the attempt took to give its first verdict.
    pub took: Duration,
    /// The id of the last [`Recheck`] that was asked for before the attempt began, or 0.
    pub recheck_id: u64,
}

/// A request to check a ready target once more.
#[derive(Clone, Copy, Default)]
pub struct Recheck {
    /// It counts up for each target, so that a result can say which request it answers.
    pub id: u64,
    /// How long to wait before the attempt.
    pub delay: Duration,
}

/// Everything that it takes to check one target again and again.
pub struct Attempts<'a> {
    pub probe: &'a dyn Probe,
    pub policy: &'a Policy,
    /// The deadline of the run.
    pub deadline: Option<Instant>,
    /// Limits how many attempts are under way at once, so that the process has enough open files.
    pub slots: &'a Semaphore,
    /// The latest request to confirm.
    pub rechecks: watch::Receiver<Recheck>,
    /// Tracks the blocking work of this target's attempts.
    pub owner: Owner,
    pub progress: Progress,
}

/// An attempt that has given its first verdict.
struct AnsweredAttempt<'a> {
    started: Instant,
    first: Verdict,
    /// The verdicts that follow. Only a watch has any.
    later: LocalBoxStream<'a, Verdict>,
}

/// What comes next in an attempt that has given a verdict.
enum Sequel {
    /// A watch has seen a change.
    Changed(Verdict),
    /// The probe has no more verdicts, so a pause follows.
    Ended,
    /// The target must be checked afresh, without a pause.
    NewAttemptDue,
}

impl<'a> Attempts<'a> {
    /// Makes attempts for as long as the stream is polled. It goes on even after a failure, because
    /// under `--any` the gate may outlast that, and the target may be replaced.
    pub fn results(mut self) -> impl Stream<Item = AttemptResult> + 'a {
        stream! {
            let mut pauses = Pauses::new(&self.policy.schedule);
            let mut rules = Rules::new(self.policy);
            'attempts: for attempt in 1.. {
                let recheck_id = self.rechecks.borrow_and_update().id;
                let AnsweredAttempt { started, first, mut later } = tokio::select! {
                    biased;
                    never = rules.keep_noticing_suspension() => match never {},
                    answered = self.attempt() => answered,
                };
                let mut verdict = rules.apply(first, started);
                let took = started.elapsed();
                loop {
                    pauses.reset_if_new(verdict.reason);
                    yield AttemptResult { verdict: verdict.clone(), attempt, took, recheck_id };
                    let change = match self.follow(&mut later, &verdict, &mut rules).await {
                        Sequel::Changed(change) => change,
                        Sequel::Ended => break,
                        Sequel::NewAttemptDue => continue 'attempts,
                    };
                    let was_ready = verdict.is_ready();
                    verdict = rules.apply(change, Instant::now());
                    // A buffered event can be stale, so confirm "ready" with a new attempt.
                    if verdict.is_ready() && !was_ready {
                        continue 'attempts;
                    }
                }
                drop(later);
                self.pause(&verdict, &mut pauses, &mut rules).await;
            }
        }
    }

    /// Starts an attempt, and waits for its first verdict or for `--attempt-timeout`.
    async fn attempt(&self) -> AnsweredAttempt<'a> {
        let limit = self.policy.attempt_limit;
        // If an earlier attempt is still stuck in a blocking read, another would get stuck too, and
        // would cost one more thread. So wait for the earlier one.
        if timeout(limit, self.owner.idle()).await.is_err() {
            return self.timed_out(Instant::now());
        }
        let _slot = self.slots.acquire().await;
        let started = Instant::now();
        let at_limit = started + limit;
        let ends = self.deadline.unwrap_or(at_limit).min(at_limit);
        let mut verdicts = self.probe.attempt(Attempt { limit, ends });
        let first = self.owner.own(self.progress.trace(verdicts.next()));
        let Ok(Some(first)) = timeout(limit, first).await else {
            return self.timed_out(started);
        };
        AnsweredAttempt {
            started,
            first,
            later: verdicts,
        }
    }

    /// Stands in for an attempt that gave no verdict in time.
    fn timed_out(&self, started: Instant) -> AnsweredAttempt<'a> {
        let limit = self.policy.attempt_limit;
        AnsweredAttempt {
            started,
            first: self.progress.stuck(limit, "--attempt-timeout"),
            later: stream::empty().boxed_local(),
        }
    }

    /// Waits for what follows the `last` verdict of an attempt.
    async fn follow(
        &self,
        later: &mut LocalBoxStream<'a, Verdict>,
        last: &Verdict,
        rules: &mut Rules<'_>,
    ) -> Sequel {
        let next_check = rules.next_check(last);
        tokio::select! {
            biased;
            change = later.next() => change.map_or(Sequel::Ended, Sequel::Changed),
            () = self.recheck_due(last) => Sequel::NewAttemptDue,
            // A quiet watch may be dead and hide a break, so `--stable-for` does not rely on it.
            () = until(next_check) => {
                rules.notice_suspension(next_check);
                Sequel::NewAttemptDue
            }
        }
    }

    /// Waits until the next attempt is due, after one that has ended with the verdict `last`.
    async fn pause(&self, last: &Verdict, pauses: &mut Pauses, rules: &mut Rules<'_>) {
        // Without `--stable-for`, a ready target is left alone until it is asked to confirm.
        if last.is_ready() && self.policy.stable_for.is_none() {
            return self.recheck_due(last).await;
        }
        let mut end = Instant::now() + pauses.next_pause();
        if let Some(next_check) = rules.next_check(last) {
            end = end.min(next_check);
        }
        // A server's `Retry-After` outweighs both.
        end = end.max(Instant::now() + last.retry_after.unwrap_or_default());
        tokio::select! {
            () = sleep_until(end) => rules.notice_suspension(Some(end)),
            () = self.recheck_due(last) => {}
        }
    }

    /// Waits for a request to confirm, and then for its delay. It never ends unless `last` is
    /// "ready", because other targets keep to their pauses.
    async fn recheck_due(&self, last: &Verdict) {
        // Only this clone marks the request as seen, so it still stands if the future is dropped.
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

/// Sleeps until `moment`, or for ever if there is none.
pub async fn until(moment: Option<Instant>) {
    match moment {
        Some(moment) => sleep_until(moment).await,
        None => pending().await,
    }
}
