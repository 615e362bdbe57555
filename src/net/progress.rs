//! How far an attempt has come, so that one which runs out of time can say where it was stuck.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};

use crate::base::verdict::Verdict;

tokio::task_local! {
    static STEP: Cell<Option<Step>>;
}

pub const NAMESERVER_HINT: &str = "is the nameserver up, and does the network policy allow its port?";
const DROPPED_HINT: &str = "check the address, and any network policy or firewall on the way";

#[derive(Clone, Copy)]
pub enum Step {
    Lookup,
    Connect,
    /// For a library that does both in one call.
    ConnectWithTls,
    Handshake,
    Answer,
    Body,
    Query,
}

/// Does nothing outside [`traced`].
pub fn note(step: Step) {
    let _ = STEP.try_with(|current| current.set(Some(step)));
}

/// Runs an attempt whose `limit` is reached at `ends`.
pub async fn traced<T>(
    limit: Duration,
    ends: Instant,
    attempt: impl Future<Output = Result<T, Verdict>>,
) -> Result<T, Verdict> {
    let limited =
        async { timeout_at(ends, attempt).await.unwrap_or_else(|_| Err(stuck(limit, "--attempt-timeout"))) };
    STEP.scope(Cell::new(None), limited).await
}

/// Runs a part of an attempt, for which `option` may set a limit of its own.
pub async fn within<T>(
    limit: Option<Duration>,
    option: &str,
    part: impl Future<Output = Result<T, Verdict>>,
) -> Result<T, Verdict> {
    let Some(limit) = limit else { return part.await };
    timeout(limit, part).await.unwrap_or_else(|_| Err(stuck(limit, option)))
}

/// The verdict on the present step, once the `limit` of `option` has passed.
pub fn stuck(limit: Duration, option: &str) -> Verdict {
    let raise = format!("if it needs longer, raise {option}");
    let verdict = Verdict::no_answer(limit);
    let (place, hint) = match STEP.try_with(Cell::get).ok().flatten() {
        None => return verdict,
        Some(Step::Lookup) => ("while looking up the name", NAMESERVER_HINT),
        Some(Step::Connect) => ("while connecting", DROPPED_HINT),
        Some(Step::ConnectWithTls) => ("while connecting or starting TLS", DROPPED_HINT),
        Some(Step::Handshake) => ("while starting TLS", "does this port speak TLS?"),
        Some(Step::Answer) => ("after it had connected", raise.as_str()),
        Some(Step::Query) => ("in a query after the login", raise.as_str()),
        Some(Step::Body) => ("while reading the body", raise.as_str()),
    };
    Verdict { message: format!("{}, {place}", verdict.message), ..verdict }.hint(hint)
}
