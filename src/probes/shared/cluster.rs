//! Asking several servers of a cluster at once, and those that they name.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;
use crate::engine::Attempt;
use crate::net::Endpoint;
use crate::net::progress::Progress;

/// Gives up on a silent server just before the attempt ends, so that the verdict can say which it was.
#[derive(Clone, Copy)]
pub struct ServerDeadline {
    started: Instant,
    limit: Duration,
}

impl ServerDeadline {
    pub fn within(attempt: Attempt) -> Self {
        // An attempt that the deadline cuts short must not blame a server that had no time to answer.
        let least = attempt.limit.min(Duration::from_secs(1));
        Self {
            started: Instant::now(),
            limit: attempt.time_left().max(least).mul_f32(0.9),
        }
    }

    pub async fn bound<T>(
        self,
        step: impl Future<Output = Result<T, Verdict>>,
    ) -> Result<T, Verdict> {
        let own = Progress::default();
        let result = timeout_at(self.started + self.limit, own.trace(step)).await;
        result.unwrap_or_else(|_| Err(own.stuck(self.limit, "--attempt-timeout")))
    }
}

/// A `HOST:PORT` from a server. It cannot be a socket's path.
pub fn advertised(address: &str) -> Result<Endpoint, Verdict> {
    let mut dsn = Dsn::default();
    let endpoint = dsn
        .set_hosts(&address.to_lowercase())
        .and_then(|()| dsn.endpoint(None));
    endpoint
        .ok()
        .filter(|endpoint| !endpoint.is_socket())
        .ok_or_else(|| {
            Verdict::misconfigured(
                Reason::Config,
                format!("\"{}\" is not an address", quote(address)),
            )
        })
}

/// For a server that another has named, and that cannot be used. Its absence is not the cluster's.
pub fn unreachable(verdict: Verdict, subject: String, advice: &str) -> Verdict {
    let verdict = verdict.indirect().about(subject);
    let verdict = Verdict {
        message: quote(&verdict.message),
        ..verdict
    };
    // A server that answered has a hint of its own.
    match verdict.reason {
        Some(Reason::Auth | Reason::Tls) => verdict,
        _ => verdict.hint(advice),
    }
}

/// The failure that says most about a list of servers. It is `Absent` only if all of them are.
pub fn worst(mut failures: Vec<(Endpoint, Verdict)>) -> Verdict {
    let is_alone = failures.len() == 1;
    failures.sort_by_cached_key(|(endpoint, _)| std::cmp::Reverse(endpoint.to_string()));
    let rank = |verdict: &Verdict| (verdict.status, verdict.reason != Some(Reason::Timeout));
    match failures
        .into_iter()
        .max_by_key(|(_, verdict)| rank(verdict))
    {
        Some((_, verdict)) if is_alone => verdict,
        Some((endpoint, verdict)) => verdict.about(endpoint),
        None => Verdict::not_yet(Reason::NotFound, "there is no server to ask"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::verdict::Status;

    #[test]
    fn a_server_may_name_only_a_host_and_a_port() {
        assert_eq!(
            advertised("Kafka-0:9092"),
            Ok(Endpoint::new("kafka-0", 9092))
        );
        assert_eq!(advertised("[::1]:1"), Ok(Endpoint::new("::1", 1)));
        for address in [
            "/run/socket",
            "/run/socket:1",
            "a",
            "a:0",
            ":1",
            "a:1,b:2",
            "a\nb:1",
            "",
        ] {
            assert!(advertised(address).is_err(), "{address}");
        }
    }

    #[test]
    fn a_list_is_absent_only_if_each_server_is() {
        let refused = (
            Endpoint::new("a", 1),
            Verdict::absent(Reason::Refused, "refused"),
        );
        let silent = (
            Endpoint::new("b", 1),
            Verdict::not_yet(Reason::Timeout, "silent"),
        );
        assert_eq!(
            worst(vec![refused.clone(), refused.clone()]).status,
            Status::Absent
        );
        assert_eq!(worst(vec![refused, silent]).message, "b:1: silent");
    }
}
