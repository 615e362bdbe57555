//! Kubernetes Events on this process's own Pod.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use serde_json::json;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use super::limit::TIME_LIMIT;
use super::pod::pod_name;
use crate::base::invalid::Invalid;
use crate::base::text;
use crate::base::variable::variable;
use crate::base::verdict::Verdict;
use crate::engine::{Outcome, Run};
use crate::kubernetes::{Api, Cluster, ClusterArgs, Collection};
use crate::manifest::kinds;
use crate::output::{Ending, wording};
use crate::system::blocking;

const FIRST_AFTER: Duration = Duration::from_secs(10);
const CHECK_EVERY: Duration = Duration::from_secs(30);
/// An unchanged message is repeated this often, since the API server forgets an Event in an hour.
const REPEAT_EVERY_CHECKS: usize = 20;
const MESSAGE_LIMIT: usize = 1024;

/// Records the progress and the end of a wait as Events on the Pod that it runs in.
#[derive(Default)]
pub struct PodEvents {
    cluster: OnceCell<Cluster>,
}

impl PodEvents {
    /// Records what the run waits for, until the future is dropped. A failure here is not reported,
    /// because the final Event meets the same trouble and gives one warning.
    pub async fn while_waiting(&self, run: &Run<'_>) -> Infallible {
        sleep(FIRST_AFTER).await;
        let mut recorded = String::new();
        let mut checks = 0;
        loop {
            let message = format!("waiting for {}", wording::blockers(&run.summary()));
            let is_due = message != recorded || checks % REPEAT_EVERY_CHECKS == 0;
            if is_due {
                let result = timeout(TIME_LIMIT, self.record("Normal", "Waiting", &message)).await;
                if matches!(result, Ok(Ok(()))) {
                    recorded = message;
                }
            }
            checks += 1;
            sleep(CHECK_EVERY).await;
        }
    }

    /// Records how the run has ended.
    pub async fn ended(&self, ending: &Ending) -> Result<(), Verdict> {
        let (event_type, reason) = match ending.outcome {
            Outcome::Ready if ending.is_clean() => ("Normal", "Ready"),
            Outcome::Ready => ("Warning", "Skipped"),
            Outcome::Timeout => ("Warning", "TimedOut"),
            Outcome::Failed => ("Warning", "Failed"),
            Outcome::Interrupted(_) => ("Warning", "Interrupted"),
        };
        self.record(event_type, reason, &ending.message).await
    }

    async fn record(&self, event_type: &str, reason: &str, message: &str) -> Result<(), Verdict> {
        let cluster = self
            .cluster
            .get_or_try_init(|| blocking(|| Cluster::load(&ClusterArgs::default())))
            .await?;
        let namespace = variable("POD_NAMESPACE").unwrap_or_else(|| cluster.namespace().to_owned());
        let pod = pod_name().ok_or_else(|| Invalid::new("POD_NAME is not set"))?;
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let event = json!({
            "apiVersion": "v1",
            "kind": kinds::EVENT.name,
            "metadata": {"generateName": "waitfor-"},
            // `kubectl describe` and Argo CD find a Pod's Events by its uid.
            "involvedObject": {
                "apiVersion": "v1",
                "kind": kinds::POD.name,
                "namespace": namespace,
                "name": pod,
                "uid": variable("POD_UID"),
            },
            "type": event_type,
            "reason": reason,
            "message": text::cut(&text::one_line(message), MESSAGE_LIMIT),
            "source": {"component": "waitfor"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let events = Collection::built_in(kinds::EVENT, Some(&namespace));
        Ok(Api::new(cluster).await?.create(&events, &event).await?)
    }
}
