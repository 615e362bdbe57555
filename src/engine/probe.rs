//! What the engine asks of a probe. A probe never sleeps, retries, logs or exits.

use std::time::Duration;

use futures_util::future::{self, LocalBoxFuture};
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, StreamExt};
use tokio::time::Instant;

use super::needs::Needs;
use crate::base::verdict::Verdict;

pub struct Target {
    /// Printed everywhere, so it holds no secret.
    pub name: String,
    /// For `-v`.
    pub notes: Vec<String>,
    /// Where the check is weaker than the call suggests. Logged at the start.
    pub warnings: Vec<String>,
    /// It stands for many objects, so its probe applies `--quorum` to those.
    pub has_members: bool,
    /// What it waits for. A new target's needs are unknown until its probe states them.
    pub needs: Needs,
    pub probe: Box<dyn Probe>,
}

impl Target {
    pub fn new(name: impl ToString, probe: impl Probe + 'static) -> Self {
        Self {
            name: name.to_string(),
            notes: Vec::new(),
            warnings: Vec::new(),
            has_members: false,
            needs: Needs::unknown(),
            probe: Box::new(probe),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Attempt {
    /// `--attempt-timeout`.
    pub limit: Duration,
    /// When the engine stops listening: at the limit, or at the run's deadline.
    pub ends: Instant,
}

impl Attempt {
    pub fn time_left(&self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }
}

pub trait Probe {
    /// A verdict now, and then one for each change, for as long as the probe can watch.
    fn attempt(&self, attempt: Attempt) -> LocalBoxStream<'_, Verdict>;

    /// Looks for the cause behind the last verdict. It never changes a verdict.
    fn find_cause(&self) -> LocalBoxFuture<'_, Option<String>> {
        future::ready(None).boxed_local()
    }
}

pub struct Ready {
    /// What was checked.
    pub message: String,
    /// What was not, and may yet keep the application from working.
    pub warning: Option<String>,
}

impl Ready {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            warning: None,
        }
    }

    fn verdict(self) -> Verdict {
        Verdict {
            hint: self.warning,
            ..Verdict::ready(self.message)
        }
    }
}

/// A probe that cannot watch.
pub trait Poller {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict>;
}

impl<T: Poller> Probe for T {
    fn attempt(&self, attempt: Attempt) -> LocalBoxStream<'_, Verdict> {
        self.check(attempt)
            .map(|result| result.map_or_else(|verdict| verdict, Ready::verdict))
            .into_stream()
            .boxed_local()
    }
}
