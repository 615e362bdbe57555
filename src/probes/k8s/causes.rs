//! Finding out why a workload is stuck.
//!
//! Every read here is optional. If no cause is found, the first read that RBAC denied is named.

use std::cmp::Reverse;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::Selector;
use serde_json::{Value, json};

use super::history::BlockingObject;
use super::optional_reads::{DeniedRead, OptionalReads};
use crate::base::quote::quote;
use crate::base::text::non_empty;
use crate::health::{self, container_trouble};
use crate::kubernetes::{Api, Cluster, Collection, Digest};
use crate::manifest::kinds::{CLAIM, EVENT, INGRESS, POD, SERVICE};
use crate::manifest::rights::cause_reads;
use crate::manifest::{Fields, Kind, Object};

const MAX_PODS_INSPECTED: usize = 3;
/// The fields in which an Event may say when it last happened.
const EVENT_TIMES: [&str; 3] = [
    "lastTimestamp",
    "series.lastObservedTime",
    "metadata.creationTimestamp",
];

/// Looks for the cause behind an object that is not ready, if its kind has causes.
pub async fn find(cluster: &Cluster, blocker: &BlockingObject) -> Option<String> {
    let kind = blocker.resource.group_kind();
    if cause_reads(kind).is_empty() {
        return None;
    }
    let reads = &OptionalReads::new(Api::new(cluster).await.ok()?);
    let collection = Collection::of(&blocker.resource, non_empty(&blocker.key.namespace));
    let name = &blocker.key.name;
    let json = reads.get(&collection, name, &objects()).await??;
    match cause_in(reads, kind, Object::new(&json)).await {
        Some(cause) => Some(quote(cause)),
        None => Some(hidden_by(reads.first_denied()?, kind)),
    }
}

/// The chart's value is named only if it does grant the read to a gate on this kind.
fn hidden_by(denied: &DeniedRead, kind: Kind<'_>) -> String {
    let hidden = format!("the cause is hidden: {}", denied.message);
    let mut granted = cause_reads(kind).iter();
    if granted.any(|right| denied.is_allowed_by(right)) {
        format!("{hidden}, which the chart's rbac.causes grants")
    } else {
        hidden
    }
}

async fn cause_in(reads: &OptionalReads<'_>, kind: Kind<'_>, object: Object<'_>) -> Option<String> {
    let is_load_balancer = kind == INGRESS || object.text("spec.type") == "LoadBalancer";
    if is_load_balancer && !health::has_address(object) {
        return last_event(reads, object, is_warning).await;
    }
    match kind {
        // The Pod's own verdict already tells of the trouble in its containers.
        POD if container_trouble(object).is_some() => None,
        POD => {
            let cause = cause_in_pod(reads, object).await;
            cause.or_else(|| unmet_condition(reads, object))
        }
        CLAIM => last_event(reads, object, |_| true).await,
        INGRESS => None,
        SERVICE => cause_in_service(reads, object).await,
        _ => cause_in_workload(reads, object).await,
    }
}

async fn cause_in_service(reads: &OptionalReads<'_>, service: Object<'_>) -> Option<String> {
    let selector = label_selector(json!({"matchLabels": service.field("spec.selector")}))?;
    let pods = sample_pods(reads, service, &selector).await?;
    if pods.matching == 0 {
        return Some(format!("its selector {selector} matches no pod"));
    }
    let cause = cause_in_pods(reads, &pods.troubled).await;
    cause.or_else(|| first_unready(reads, &pods.troubled))
}

async fn cause_in_workload(reads: &OptionalReads<'_>, workload: Object<'_>) -> Option<String> {
    if let Some(refused) = workload.true_condition("ReplicaFailure") {
        let why = refused.0["message"].as_str().unwrap_or(refused.reason());
        return Some(format!("pods are refused: {why}"));
    }
    let selector = label_selector(workload.field("spec.selector").clone()).unwrap_or_default();
    let pods = sample_pods(reads, workload, &selector).await;
    let pods = pods.unwrap_or_default().troubled;
    if let Some(cause) = cause_in_pods(reads, &pods).await {
        return Some(cause);
    }
    // Only a Deployment has a condition for refused Pods. Other workloads report them in an Event,
    // which a later success outdates.
    let counts = |event: &Value| is_warning(event) || event["reason"] == "SuccessfulCreate";
    match last_event(reads, workload, counts).await {
        Some(event) if event.starts_with("FailedCreate") => {
            Some(format!("pods are refused: {event}"))
        }
        _ => first_unready(reads, &pods),
    }
}

/// The last resort, for Pods that have no trouble to show.
fn first_unready(reads: &OptionalReads<'_>, pods: &[Value]) -> Option<String> {
    let pod = Object::new(pods.first()?);
    let unmet = unmet_condition(reads, pod)?;
    Some(format!("pod {}: {unmet}", pod.name()))
}

/// The message that names the containers, or the readiness gate, that a Pod waits for. It is
/// withheld after a denied read, because naming the missing right is then of more use.
fn unmet_condition(reads: &OptionalReads<'_>, pod: Object<'_>) -> Option<String> {
    if reads.first_denied().is_some() {
        return None;
    }
    for name in ["Initialized", "Ready"] {
        if let Some(condition) = pod.condition(name)
            && condition.has_status("False")
            && let Some(message) = condition.0["message"].as_str()
        {
            return Some(message.into());
        }
    }
    None
}

async fn cause_in_pods(reads: &OptionalReads<'_>, pods: &[Value]) -> Option<String> {
    for pod in pods.iter().map(Object::new) {
        if let Some(cause) = cause_in_pod(reads, pod).await {
            return Some(format!("pod {}: {cause}", pod.name()));
        }
    }
    None
}

async fn cause_in_pod(reads: &OptionalReads<'_>, pod: Object<'_>) -> Option<String> {
    if let Some(trouble) = container_trouble(pod) {
        return Some(trouble);
    }
    if let Some(scheduled) = pod.condition("PodScheduled")
        && scheduled.has_status("False")
    {
        let message = scheduled.0["message"].as_str();
        let why = message.unwrap_or(scheduled.reason());
        if why.contains("PersistentVolumeClaim")
            && let Some(claim) = unbound_claim(reads, pod).await
        {
            return Some(claim);
        }
        return Some(format!("cannot be scheduled: {why}"));
    }
    // A missing Secret or ConfigMap of a volume, or a failing probe, shows only as an Event.
    match last_event(reads, pod, is_warning).await {
        None if pod.text("status.phase") == "Pending" => unbound_claim(reads, pod).await,
        event => event,
    }
}

async fn unbound_claim(reads: &OptionalReads<'_>, pod: Object<'_>) -> Option<String> {
    let claims = beside(pod, CLAIM);
    for volume in pod.list("spec.volumes") {
        let Some(name) = volume["persistentVolumeClaim"]["claimName"].as_str() else {
            continue;
        };
        let Some(json) = reads.get(&claims, name, &objects()).await? else {
            return Some(format!("volume claim {name} does not exist"));
        };
        let claim = Object::new(&json);
        if claim.text("status.phase") != "Bound" {
            return Some(match last_event(reads, claim, |_| true).await {
                Some(event) => format!("volume claim {name} is not bound: {event}"),
                None => format!("volume claim {name} is not bound"),
            });
        }
    }
    None
}

/// What is kept of the Pods that a selector matches.
#[derive(Default)]
struct PodSample {
    matching: usize,
    /// The few that are likeliest to show the cause, the likeliest first.
    troubled: Vec<Value>,
}

impl PodSample {
    fn add(&mut self, json: Value) {
        self.matching += 1;
        let pod = Object::new(&json);
        if pod.true_condition("Ready").is_some() || pod.has_succeeded() || pod.is_being_deleted() {
            return;
        }
        self.troubled.push(json);
        self.troubled
            .sort_by_cached_key(|pod| Reverse(PodRank::of(Object::new(pod))));
        self.troubled.truncate(MAX_PODS_INSPECTED);
    }
}

/// How likely a Pod is to show the cause. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct PodRank {
    has_not_stopped: bool,
    has_container_trouble: bool,
    created: String,
}

impl PodRank {
    fn of(pod: Object<'_>) -> Self {
        Self {
            has_not_stopped: !health::is_stopped_server(pod),
            has_container_trouble: container_trouble(pod).is_some(),
            created: pod.text("metadata.creationTimestamp").to_owned(),
        }
    }
}

/// Returns `None` for an empty selector, which would match every Pod.
async fn sample_pods(
    reads: &OptionalReads<'_>,
    owner: Object<'_>,
    selector: &str,
) -> Option<PodSample> {
    let pods = Collection {
        labels: Some(non_empty(selector)?.to_owned()),
        ..beside(owner, POD)
    };
    let mut sample = PodSample::default();
    reads
        .list_some(&pods, &objects(), |pod| sample.add(pod))
        .await?;
    Some(sample)
}

/// All that is kept of an Event.
struct EventSummary {
    time: String,
    /// `Reason: message`.
    text: String,
}

impl EventSummary {
    fn of(event: Object<'_>) -> Self {
        let times = EVENT_TIMES.iter().map(|path| event.text(path));
        Self {
            time: times.max().unwrap_or_default().to_owned(),
            text: format!("{}: {}", event.text("reason"), event.text("message")),
        }
    }
}

/// Returns the text of the newest Event about an object, of those that count.
async fn last_event(
    reads: &OptionalReads<'_>,
    about: Object<'_>,
    counts: fn(&Value) -> bool,
) -> Option<String> {
    let events = Collection {
        fields: Some(format!("involvedObject.uid={}", about.text("metadata.uid"))),
        ..beside(about, EVENT)
    };
    let fields = Fields::of(EVENT_TIMES.into_iter().chain(["type", "reason", "message"]));
    let digest = Digest::new(fields, move |json| {
        counts(&json).then(|| EventSummary::of(Object::new(&json)))
    });
    let mut newest: Option<EventSummary> = None;
    let take = |event: Option<EventSummary>| {
        if let Some(event) = event
            && newest.as_ref().is_none_or(|old| event.time >= old.time)
        {
            newest = Some(event);
        }
    };
    reads.list_some(&events, &digest, take).await?;
    newest.map(|event| event.text)
}

fn is_warning(event: &Value) -> bool {
    event["type"] == "Warning"
}

/// The objects of a kind that are in the same namespace as `object`.
fn beside(object: Object<'_>, kind: Kind<'_>) -> Collection {
    Collection::built_in(kind, Some(object.text("metadata.namespace")))
}

/// Keeps the fields of an object in which a cause can show.
fn objects() -> Digest<Value> {
    let mut fields = health::fields();
    fields.add(["metadata", "creationTimestamp"]);
    fields.add(["spec", "volumes"]);
    Digest::new(fields, |mut json| {
        // The items of a list come without their kind, which matters only for Pods.
        if let Some(members) = json.as_object_mut() {
            members.entry("kind").or_insert(POD.name.into());
        }
        json
    })
}

/// Spells a `LabelSelector` as the text that a list takes.
fn label_selector(selector: Value) -> Option<String> {
    let selector: LabelSelector = serde_json::from_value(selector).ok()?;
    Some(Selector::try_from(selector).ok()?.to_string())
}
