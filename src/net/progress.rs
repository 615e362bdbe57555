//! How far an attempt has come, so that one which runs out of time can say where it was stuck.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::timeout;

use crate::base::verdict::{Reason, Verdict};

tokio::task_local! {
    static PROGRESS: Progress;
}

pub const NAMESERVER_HINT: &str =
    "is the nameserver up, and does the network policy allow its port?";
const DROPPED_HINT: &str = "check the address, and any network policy or firewall on the way";

#[derive(Clone, Copy)]
pub enum Activity {
    Lookup,
    Connect,
    /// For a library that does both in one call.
    ConnectWithTls,
    Handshake,
    Answer,
    Body,
    Query,
}

/// The step that a target's latest attempt has reached.
#[derive(Clone, Default)]
pub struct Progress(Rc<Cell<Option<Activity>>>);

impl Progress {
    /// Takes the steps that `attempt` notes.
    pub async fn trace<T>(&self, attempt: impl Future<Output = T>) -> T {
        self.0.set(None);
        PROGRESS.scope(self.clone(), attempt).await
    }

    /// The verdict once the `limit` of `option` has passed.
    pub fn stuck(&self, limit: Duration, option: &str) -> Verdict {
        self.placed(Verdict::no_answer(limit), option)
    }

    /// The verdict on a first attempt that is still under way.
    pub fn unfinished(&self) -> Option<Verdict> {
        self.0.get().map(|_| {
            self.placed(
                Verdict::not_yet(Reason::Timeout, "no answer yet"),
                "--timeout",
            )
        })
    }

    fn placed(&self, verdict: Verdict, option: &str) -> Verdict {
        let raise = format!("if it needs longer, raise {option}");
        let check_port = format!("check the port; {raise}");
        let (place, hint) = match self.0.get() {
            None => return verdict,
            Some(Activity::Lookup) => ("while looking up the name", NAMESERVER_HINT),
            Some(Activity::Connect) => ("while connecting", DROPPED_HINT),
            Some(Activity::ConnectWithTls) => ("while connecting or starting TLS", DROPPED_HINT),
            Some(Activity::Handshake) => ("while starting TLS", "does this port speak TLS?"),
            Some(Activity::Answer) => ("after connecting", check_port.as_str()),
            Some(Activity::Query) => ("in a query after the login", raise.as_str()),
            Some(Activity::Body) => ("while reading the body", raise.as_str()),
        };
        Verdict {
            message: format!("{}, {place}", verdict.message),
            ..verdict
        }
        .hint(hint)
    }
}

/// Does nothing outside [`Progress::trace`].
pub fn note(step: Activity) {
    let _ = PROGRESS.try_with(|progress| progress.0.set(Some(step)));
}

/// Runs a part of an attempt, for which `option` may set a limit of its own.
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

/// The verdict on the present step, once the `limit` of `option` has passed.
pub fn stuck(limit: Duration, option: &str) -> Verdict {
    PROGRESS
        .try_with(Progress::clone)
        .unwrap_or_default()
        .stuck(limit, option)
}
