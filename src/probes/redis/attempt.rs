//! One attempt: connect, run the checks, and explain a failure that the server does not.

use std::sync::Arc;

use super::args::RedisArgs;
use super::checks::{self, ChecksEnd};
use super::client::RedisClient;
use super::settings::RedisSettings;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;

const ONLY_PING: &str =
    "it hangs up on INFO, as a proxy may, so only PING was checked; --ping-only asks no more";

/// The probe of one server.
pub struct Redis {
    pub settings: Reloaded<RedisSettings>,
    pub args: Arc<RedisArgs>,
}

impl Poller for Redis {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        // Try twice: one hang-up may be a shutdown; two suggest a proxy without INFO.
        for _ in 0..2 {
            let stream = settings
                .endpoint
                .connect_with(settings.tls.as_ref(), &[])
                .await?;
            let mut client = RedisClient::new(stream);
            match checks::run(&mut client, &settings, &self.args).await {
                Ok(ChecksEnd::Passed(ready)) => return Ok(ready),
                Ok(ChecksEnd::HungUpOnInfo) => {}
                Err(verdict) => return Err(find_cause(verdict, &mut client, &settings).await),
            }
        }
        Ok(Ready {
            message: "answers PING".into(),
            warning: Some(ONLY_PING.into()),
        })
    }
}

/// Two kinds of server fail a check without saying why: a Sentinel, and one that speaks only TLS.
async fn find_cause(
    verdict: Verdict,
    client: &mut RedisClient,
    settings: &RedisSettings,
) -> Verdict {
    match verdict.reason {
        Some(Reason::Closed) if !client.has_answered && settings.tls.is_none() => verdict
            .hint("if the port speaks TLS, give --tls; else a proxy may have no server behind it"),
        Some(Reason::Config) if checks::is_sentinel(client).await => Verdict::misconfigured(
            Reason::Config,
            "the server is a Sentinel, which holds no data",
        )
        .hint("give the address of a server that it watches, or ask for no check"),
        _ => verdict,
    }
}
