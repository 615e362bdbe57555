//! Why a workload is stuck. Each read is optional. If no cause is found, the first that RBAC denied is named.

use std::cmp::Reverse;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde_json::{Value, json};

use super::reader::Reader;
use crate::base::quote::quote;
use crate::health::{self, container_trouble};
use crate::kubernetes::{Api, Collection, Digest};
use crate::manifest::{Fields, Object};

const MAX_PODS_INSPECTED: usize = 3;
const KINDS_WITH_CAUSES: [(&str, &[&str]); 4] = [
    (
        "apps/v1",
        &["deployments", "statefulsets", "daemonsets", "replicasets"],
    ),
    ("batch/v1", &["jobs"]),
    ("networking.k8s.io/v1", &["ingresses"]),
    ("v1", &["pods", "services", "persistentvolumeclaims"]),
];

pub fn has_causes(collection: &Collection) -> bool {
    KINDS_WITH_CAUSES.iter().any(|(version, plurals)| {
        collection.api_version == *version && plurals.contains(&collection.plural.as_str())
    })
}

pub async fn find(api: &Api<'_>, collection: &Collection, name: &str) -> Option<String> {
    let api = &Reader::new(api);
    let json = api.get(collection, name, &objects()).await??;
    let object = Object::new(&json);
    let lacks_address = !health::has_address(object)
        && (collection.plural == "ingresses" || object.text("spec.type") == "LoadBalancer");
    let cause = match collection.plural.as_str() {
        // Its own verdict has the trouble of its containers.
        "pods" if container_trouble(object).is_some() => None,
        "pods" => cause_in_pod(api, object)
            .await
            .or(unmet_condition(object).filter(|_| api.denied().is_none())),
        "persistentvolumeclaims" => last_event(api, object, |_| true).await,
        _ if lacks_address => last_event(api, object, |event| event["type"] == "Warning").await,
        "ingresses" => None,
        "services" => cause_in_service(api, object).await,
        _ => cause_in_workload(api, object).await,
    };
    let hidden =
        |denied| format!("the cause is hidden: {denied}, which the chart's rbac.causes grants");
    cause.map(quote).or_else(|| api.denied().map(hidden))
}

async fn cause_in_service(api: &Reader<'_>, service: Object<'_>) -> Option<String> {
    let selector = label_selector(json!({"matchLabels": service.field("spec.selector")}))?;
    match troubled_pods(api, service, &selector).await? {
        (0, _) => Some(format!("its selector {selector} matches no pod")),
        (_, pods) => cause_in_pods(api, &pods)
            .await
            .or_else(|| first_unready(api, &pods)),
    }
}

async fn cause_in_workload(api: &Reader<'_>, workload: Object<'_>) -> Option<String> {
    if let Some(refused) = workload.true_condition("ReplicaFailure") {
        return Some(format!(
            "pods are refused: {}",
            refused.0["message"].as_str().unwrap_or(refused.reason())
        ));
    }
    let selector = label_selector(workload.field("spec.selector").clone()).unwrap_or_default();
    let (_, pods) = troubled_pods(api, workload, &selector)
        .await
        .unwrap_or_default();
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
        .or_else(|| first_unready(api, &pods))
}

/// The last resort, for Pods with no trouble to show. A denied read may hide more than this tells.
fn first_unready(api: &Reader<'_>, pods: &[Value]) -> Option<String> {
    let pod = Object::new(pods.first().filter(|_| api.denied().is_none())?);
    Some(format!("pod {}: {}", pod.name(), unmet_condition(pod)?))
}

/// It names the containers, or the readiness gate, that the Pod waits for.
fn unmet_condition(pod: Object<'_>) -> Option<String> {
    let conditions = ["Initialized", "Ready"]
        .into_iter()
        .filter_map(|name| pod.condition(name));
    conditions
        .filter(|condition| condition.has_status("False"))
        .find_map(|unmet| Some(unmet.0["message"].as_str()?.into()))
}

async fn cause_in_pods(api: &Reader<'_>, pods: &[Value]) -> Option<String> {
    for pod in pods.iter().map(Object::new) {
        if let Some(cause) = cause_in_pod(api, pod).await {
            return Some(format!("pod {}: {cause}", pod.name()));
        }
    }
    None
}

async fn cause_in_pod(api: &Reader<'_>, pod: Object<'_>) -> Option<String> {
    if let Some(trouble) = container_trouble(pod) {
        return Some(trouble);
    }
    if let Some(unscheduled) = pod
        .condition("PodScheduled")
        .filter(|condition| condition.has_status("False"))
    {
        let words = unscheduled.0["message"]
            .as_str()
            .unwrap_or(unscheduled.reason());
        let claim = if words.contains("PersistentVolumeClaim") {
            unbound_claim(api, pod).await
        } else {
            None
        };
        return Some(claim.unwrap_or_else(|| format!("cannot be scheduled: {words}")));
    }
    // A missing Secret or ConfigMap of a volume, or a failing probe, shows only as an Event.
    match last_event(api, pod, |event| event["type"] == "Warning").await {
        None if pod.text("status.phase") == "Pending" => unbound_claim(api, pod).await,
        event => event,
    }
}

async fn unbound_claim(api: &Reader<'_>, pod: Object<'_>) -> Option<String> {
    let claims = Collection::core("persistentvolumeclaims", pod.text("metadata.namespace"));
    for name in pod
        .list("spec.volumes")
        .iter()
        .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
    {
        let Some(json) = api.get(&claims, name, &objects()).await? else {
            return Some(format!("volume claim {name} does not exist"));
        };
        let claim = Object::new(&json);
        if claim.text("status.phase") != "Bound" {
            let why = last_event(api, claim, |_| true)
                .await
                .map(|event| format!(": {event}"))
                .unwrap_or_default();
            return Some(format!("volume claim {name} is not bound{why}"));
        }
    }
    None
}

/// How many pods match, and the few that are likeliest to show the cause.
async fn troubled_pods(
    api: &Reader<'_>,
    owner: Object<'_>,
    selector: &str,
) -> Option<(usize, Vec<Value>)> {
    let labels = Some(crate::base::text::non_empty(selector)?.to_owned());
    let collection = Collection {
        labels,
        ..Collection::core("pods", owner.text("metadata.namespace"))
    };
    let is_fine = |pod: Object<'_>| {
        pod.true_condition("Ready").is_some() || pod.has_succeeded() || pod.is_being_deleted()
    };
    let rank = |pod: Object<'_>| {
        let created = pod.text("metadata.creationTimestamp").to_owned();
        Reverse((
            !health::is_stopped_server(pod),
            container_trouble(pod).is_some(),
            created,
        ))
    };
    let (mut count, mut troubled) = (0, Vec::new());
    let take = |pod: Value| {
        count += 1;
        if !is_fine(Object::new(&pod)) {
            troubled.push(pod);
            troubled.sort_by_cached_key(|pod| rank(Object::new(pod)));
            troubled.truncate(MAX_PODS_INSPECTED);
        }
    };
    api.list_some(&collection, &objects(), take).await?;
    Some((count, troubled))
}

/// `Reason: message` of the newest Event that counts.
async fn last_event(
    api: &Reader<'_>,
    about: Object<'_>,
    counts: fn(&Value) -> bool,
) -> Option<String> {
    const TIMES: [&str; 3] = [
        "lastTimestamp",
        "series.lastObservedTime",
        "metadata.creationTimestamp",
    ];
    let fields = Some(format!("involvedObject.uid={}", about.text("metadata.uid")));
    let collection = Collection {
        fields,
        ..Collection::core("events", about.text("metadata.namespace"))
    };
    let events = Digest::new(
        Fields::of(TIMES.into_iter().chain(["type", "reason", "message"])),
        move |json| {
            let event = Object::new(&json);
            let time = TIMES
                .map(|path| event.text(path).to_owned())
                .into_iter()
                .max();
            counts(&json).then(|| {
                (
                    time,
                    format!("{}: {}", event.text("reason"), event.text("message")),
                )
            })
        },
    );
    let mut last: Option<(Option<String>, String)> = None;
    let take = |event| {
        last = last
            .take()
            .into_iter()
            .chain(event)
            .max_by(|one, other| one.0.cmp(&other.0))
    };
    api.list_some(&collection, &events, take).await?;
    last.map(|(_, words)| words)
}

fn objects() -> Digest<Value> {
    let mut fields = health::fields();
    fields.add(["metadata", "creationTimestamp"]);
    fields.add(["spec", "volumes"]);
    Digest::new(fields, |mut json| {
        // The items of a list come without it, and only for pods does it matter.
        if let Some(members) = json.as_object_mut() {
            members.entry("kind").or_insert("Pod".into());
        }
        json
    })
}

fn label_selector(selector: Value) -> Option<String> {
    let selector: LabelSelector = serde_json::from_value(selector).ok()?;
    Some(Selector::try_from(selector).ok()?.to_string())
}
