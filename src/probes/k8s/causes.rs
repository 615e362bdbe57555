//! Why a workload is stuck. Each read is optional: what RBAC denies is simply not said.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde_json::{Value, json};

use crate::base::quote::quote;
use crate::health::container_trouble;
use crate::kubernetes::{Api, Collection};
use crate::manifest::Object;

const MAX_PODS_INSPECTED: usize = 3;
const KINDS_WITH_CAUSES: [(&str, &[&str]); 3] = [
    ("apps/v1", &["deployments", "statefulsets", "daemonsets", "replicasets"]),
    ("batch/v1", &["jobs"]),
    ("v1", &["pods", "services", "persistentvolumeclaims"]),
];

pub fn has_causes(collection: &Collection) -> bool {
    KINDS_WITH_CAUSES.iter().any(|(version, plurals)| {
        collection.api_version == *version && plurals.contains(&collection.plural.as_str())
    })
}

pub async fn find(api: &Api<'_>, collection: &Collection, name: &str) -> Option<String> {
    let json = api.get(collection, name).await.ok()??;
    let object = Object::new(&json);
    let cause = match object.kind() {
        // Its own verdict has the trouble of its containers.
        "Pod" if container_trouble(object).is_some() => None,
        "Pod" => cause_in_pod(api, object).await,
        "PersistentVolumeClaim" => last_event(api, object, |_| true).await,
        "Service" => cause_in_service(api, object).await,
        _ => cause_in_workload(api, object).await,
    };
    cause.map(quote)
}

async fn cause_in_service(api: &Api<'_>, service: Object<'_>) -> Option<String> {
    let selector = label_selector(json!({"matchLabels": service.field("spec.selector")}))?;
    match pods(api, service, &selector).await?.as_slice() {
        [] => Some(format!("its selector {selector} matches no pod")),
        pods => cause_in_pods(api, pods).await,
    }
}

async fn cause_in_workload(api: &Api<'_>, workload: Object<'_>) -> Option<String> {
    if let Some(refused) = workload.true_condition("ReplicaFailure") {
        return Some(format!(
            "pods are refused: {}",
            refused.0["message"].as_str().unwrap_or(refused.reason())
        ));
    }
    let selector = label_selector(workload.field("spec.selector").clone()).unwrap_or_default();
    let pods = pods(api, workload, &selector).await.unwrap_or_default();
    if let Some(cause) = cause_in_pods(api, &pods).await {
        return Some(cause);
    }
    // Other controllers than the Deployment's tell of a refusal only in an Event.
    let refusal = last_event(api, workload, |event| {
        event["type"] == "Warning" || event["reason"] == "SuccessfulCreate"
    })
    .await;
    refusal
        .filter(|event| event.starts_with("FailedCreate"))
        .map(|event| format!("pods are refused: {event}"))
}

async fn cause_in_pods(api: &Api<'_>, pods: &[Value]) -> Option<String> {
    let is_fine = |pod: &Object<'_>| {
        pod.true_condition("Ready").is_some()
            || pod.text("status.phase") == "Succeeded"
            || pod.is_being_deleted()
    };
    let mut troubled: Vec<Object<'_>> = pods.iter().map(Object::new).filter(|pod| !is_fine(pod)).collect();
    troubled.sort_by_key(|pod| {
        std::cmp::Reverse((container_trouble(*pod).is_some(), pod.text("metadata.creationTimestamp")))
    });
    for pod in troubled.into_iter().take(MAX_PODS_INSPECTED) {
        if let Some(cause) = cause_in_pod(api, pod).await {
            return Some(format!("pod {}: {cause}", pod.name()));
        }
    }
    None
}

async fn cause_in_pod(api: &Api<'_>, pod: Object<'_>) -> Option<String> {
    if let Some(trouble) = container_trouble(pod) {
        return Some(trouble);
    }
    if let Some(unscheduled) = pod.condition("PodScheduled").filter(|condition| condition.has_status("False"))
    {
        let words = unscheduled.0["message"].as_str().unwrap_or(unscheduled.reason());
        let claim =
            if words.contains("PersistentVolumeClaim") { unbound_claim(api, pod).await } else { None };
        return Some(claim.unwrap_or_else(|| format!("cannot be scheduled: {words}")));
    }
    // A missing Secret or ConfigMap of a volume, or a failing probe, shows only as an Event.
    match last_event(api, pod, |event| event["type"] == "Warning").await {
        None if pod.text("status.phase") == "Pending" => unbound_claim(api, pod).await,
        event => event,
    }
}

async fn unbound_claim(api: &Api<'_>, pod: Object<'_>) -> Option<String> {
    let claims = Collection::core("persistentvolumeclaims", pod.text("metadata.namespace"));
    for name in pod
        .list("spec.volumes")
        .iter()
        .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
    {
        let Some(json) = api.get(&claims, name).await.ok()? else {
            return Some(format!("volume claim {name} does not exist"));
        };
        let claim = Object::new(&json);
        if claim.text("status.phase") != "Bound" {
            let why =
                last_event(api, claim, |_| true).await.map(|event| format!(": {event}")).unwrap_or_default();
            return Some(format!("volume claim {name} is not bound{why}"));
        }
    }
    None
}

async fn pods(api: &Api<'_>, owner: Object<'_>, selector: &str) -> Option<Vec<Value>> {
    let labels = Some(crate::base::text::non_empty(selector)?.to_owned());
    api.list_some(&Collection { labels, ..Collection::core("pods", owner.text("metadata.namespace")) })
        .await
        .ok()
}

/// `Reason: message` of the newest Event that counts.
async fn last_event(api: &Api<'_>, about: Object<'_>, counts: fn(&Value) -> bool) -> Option<String> {
    let fields = Some(format!("involvedObject.uid={}", about.text("metadata.uid")));
    let events = api
        .list_some(&Collection { fields, ..Collection::core("events", about.text("metadata.namespace")) })
        .await
        .ok()?;
    let time = |event: &Object<'_>| {
        ["lastTimestamp", "series.lastObservedTime", "metadata.creationTimestamp"]
            .map(|path| event.text(path).to_owned())
            .into_iter()
            .max()
    };
    let last = events.iter().filter(|event| counts(event)).map(Object::new).max_by_key(time)?;
    Some(format!("{}: {}", last.text("reason"), last.text("message")))
}

fn label_selector(selector: Value) -> Option<String> {
    let selector: LabelSelector = serde_json::from_value(selector).ok()?;
    Some(Selector::try_from(selector).ok()?.to_string())
}
