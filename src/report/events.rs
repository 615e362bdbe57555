//! Kubernetes Events on this process's own Pod.

use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use serde_json::json;
use tokio::sync::OnceCell;
use tokio::time::{sleep, timeout};

use super::{LIMIT, pod_name};
use crate::base::invalid::Invalid;
use crate::base::text;
use crate::base::variable::variable;
use crate::base::verdict::Verdict;
use crate::engine::{Outcome, Run};
use crate::kubernetes::{Api, Cluster, ClusterArgs, Collection};
use crate::output::{Ending, wording};
use crate::system::blocking;

const FIRST_AFTER: Duration = Duration::from_secs(10);
const CHECK_EVERY: Duration = Duration::from_secs(30);
/// The API server forgets an Event after an hour.
const REPEAT_EVERY_CHECKS: usize = 20;
const MESSAGE_LIMIT: usize = 1024;

#[derive(Default)]
pub struct PodEvents {
    cluster: OnceCell<Cluster>,
}

impl PodEvents {
    /// A failure here is silent: the last Event meets the same trouble, and warns once.
    pub async fn while_waiting(&self, run: &Run<'_>) -> Infallible {
        sleep(FIRST_AFTER).await;
        let (mut recorded, mut checks) = (String::new(), 0);
        loop {
            let message = format!("waiting for {}", wording::blockers(&run.summary()));
            if (message != recorded || checks % REPEAT_EVERY_CHECKS == 0)
                && let Ok(Ok(())) = timeout(LIMIT, self.record("Normal", "Waiting", &message)).await
            {
                recorded = message;
            }
            checks += 1;
            sleep(CHECK_EVERY).await;
        }
    }

    pub async fn ended(&self, ending: &Ending) -> Result<(), Verdict> {
        let (kind, reason) = match ending.outcome {
            Outcome::Ready if ending.is_clean() => ("Normal", "Ready"),
            Outcome::Ready => ("Warning", "Skipped"),
            Outcome::Timeout => ("Warning", "TimedOut"),
            Outcome::Failed => ("Warning", "Failed"),
            Outcome::Interrupted(_) => ("Warning", "Interrupted"),
        };
        self.record(kind, reason, &ending.message).await
    }

    async fn record(&self, kind: &str, reason: &str, message: &str) -> Result<(), Verdict> {
        let cluster = self
            .cluster
            .get_or_try_init(|| blocking(|| Cluster::load(&ClusterArgs::default())))
            .await?;
        let namespace = variable("POD_NAMESPACE").unwrap_or_else(|| cluster.namespace().to_owned());
        let pod = pod_name().ok_or_else(|| Invalid::new("POD_NAME is not set"))?;
        let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": "waitfor-"},
            // `kubectl describe` and Argo CD find a Pod's Events by its uid.
            "involvedObject": {
                "apiVersion": "v1", "kind": "Pod", "namespace": namespace, "name": pod, "uid": variable("POD_UID"),
            },
            "type": kind,
            "reason": reason,
            "message": text::cut(&text::one_line(message), MESSAGE_LIMIT),
            "source": {"component": "waitfor"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let events = Collection::core("events", &namespace);
        Ok(Api::new(cluster).await?.create(&events, &event).await?)
    }
}
