//! How far an attempt has come, so that one which runs out of time can say where it was stuck.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::timeout;

use crate::base::verdict::{Reason, Verdict};

tokio::task_local! {
    static PROGRESS: Progress;
}

/// The hint for a name server that does not answer.
pub const NAMESERVER_HINT: &str =
    "is the nameserver up, and does the network policy allow its port?";
/// The hint for a connection that is neither accepted nor refused.
const DROPPED_HINT: &str = "check the address, and any network policy or firewall on the way";

/// What an attempt is waiting for.
#[derive(Clone, Copy)]
pub enum Activity {
    /// The addresses of a name.
    Lookup,
    /// The server to accept the connection.
    Connect,
    /// The connection or the TLS handshake, where a library does both in one call.
    ConnectWithTls,
    /// The TLS handshake.
    Handshake,
    /// The server's answer on an open connection.
    Answer,
    /// The rest of an HTTP body.
    Body,
    /// The result of a query after the login.
    Query,
}

/// The activity that a target's latest attempt has reached. Clones share it.
#[derive(Clone, Default)]
pub struct Progress {
    activity: Rc<Cell<Option<Activity>>>,
}

impl Progress {
    /// Runs `attempt`, and records each activity that it reports with [`note`].
    pub async fn trace<T>(&self, attempt: impl Future<Output = T>) -> T {
        self.activity.set(None);
        PROGRESS.scope(self.clone(), attempt).await
    }

    /// Returns the verdict on an attempt that ran into `limit`, which the flag `option` sets.
    pub fn stuck(&self, limit: Duration, option: &str) -> Verdict {
        let verdict = Verdict::no_answer(limit);
        match self.activity.get() {
            Some(activity) => activity.explain(verdict, option),
            None => verdict,
        }
    }

    /// Returns the verdict on a first attempt that is still under way, if it has noted an activity.
    pub fn unfinished(&self) -> Option<Verdict> {
        let activity = self.activity.get()?;
        let verdict = Verdict::not_yet(Reason::Timeout, "no answer yet");
        Some(activity.explain(verdict, "--timeout"))
    }
}

impl Activity {
    /// Adds to the verdict on a timeout where the attempt was stuck, and what to do about it.
    fn explain(self, mut verdict: Verdict, option: &str) -> Verdict {
        verdict.message = format!("{}, {}", verdict.message, self.description());
        verdict.hint(self.hint(option))
    }

    fn description(self) -> &'static str {
        match self {
            Self::Lookup => "while looking up the name",
            Self::Connect => "while connecting",
            Self::ConnectWithTls => "while connecting or starting TLS",
            Self::Handshake => "while starting TLS",
            Self::Answer => "after connecting",
            Self::Body => "while reading the body",
            Self::Query => "in a query after the login",
        }
    }

    fn hint(self, option: &str) -> String {
        let raise_limit = format!("if it needs longer, raise {option}");
        match self {
            Self::Lookup => NAMESERVER_HINT.into(),
            Self::Connect | Self::ConnectWithTls => DROPPED_HINT.into(),
            Self::Handshake => "does this port speak TLS?".into(),
            Self::Answer => format!("check the port; {raise_limit}"),
            Self::Body | Self::Query => raise_limit,
        }
    }
}

/// Records what the present attempt is waiting for. Outside [`Progress::trace`] it does nothing.
pub fn note(activity: Activity) {
    let _ = PROGRESS.try_with(|progress| progress.activity.set(Some(activity)));
}

/// Runs a part of an attempt under a `limit` of its own, if the flag `option` has set one.
pub async fn within<T>(
    limit: Option<Duration>,
    option: &str,
    part: impl Future<Output = Result<T, Verdict>>,
) -> Result<T, Verdict> {
    let Some(limit) = limit else {
        return part.await;
    };
    timeout(limit, part)
        .await
        .unwrap_or_else(|_| Err(stuck(limit, option)))
}

/// Calls [`Progress::stuck`] for the present attempt.
pub fn stuck(limit: Duration, option: &str) -> Verdict {
    let progress = PROGRESS.try_with(Progress::clone).unwrap_or_default();
    progress.stuck(limit, option)
}
