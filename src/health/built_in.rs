//! The kinds that have a rule of their own.

use serde_json::Value;

use super::State::{self, Degraded, Healthy, Progressing};
use super::{Health, pod, workloads};
use crate::manifest::{Condition, Object};

pub fn assess(object: Object<'_>) -> Option<Health> {
    Some(match (object.group(), object.kind()) {
        ("apps", "Deployment") => workloads::deployment(object),
        ("apps", "StatefulSet") => workloads::stateful_set(object),
        ("apps", "DaemonSet") => workloads::daemon_set(object),
        ("apps", "ReplicaSet") | ("", "ReplicationController") => workloads::replica_set(object),
        ("batch", "Job") => workloads::job(object),
        ("", "Pod") => pod::assess(object),
        ("", "PersistentVolumeClaim") => claim(object),
        ("", "PersistentVolume") => by_phase(object, &["Available", "Bound"], &["Failed"]),
        ("", "Namespace") => by_phase(object, &["Active"], &[]),
        ("", "Service") if object.text("spec.type") != "LoadBalancer" => {
            Healthy.because("it exists")
        }
        ("", "Service") | ("networking.k8s.io" | "extensions", "Ingress") => load_balancer(object),
        ("autoscaling", "HorizontalPodAutoscaler") => autoscaler(object),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition(object),
        ("apiregistration.k8s.io", "APIService") => by_condition(object, "Available"),
        ("argoproj.io", "Workflow") => workflow(object),
        ("argoproj.io", "Application") => application(object),
        (group, kind) if has_no_readiness(group, kind) => Healthy.because("it exists"),
        _ => return None,
    })
}

fn has_no_readiness(group: &str, kind: &str) -> bool {
    match group {
        "" => matches!(
            kind,
            "ConfigMap"
                | "Secret"
                | "ServiceAccount"
                | "Endpoints"
                | "Event"
                | "LimitRange"
                | "PodTemplate"
                | "ResourceQuota"
        ),
        "apps" => kind == "ControllerRevision",
        "batch" => kind == "CronJob",
        "networking.k8s.io" => matches!(kind, "NetworkPolicy" | "IngressClass" | "IPAddress"),
        "storage.k8s.io" => kind != "VolumeAttachment",
        "admissionregistration.k8s.io"
        | "coordination.k8s.io"
        | "discovery.k8s.io"
        | "events.k8s.io" => true,
        "flowcontrol.apiserver.k8s.io"
        | "node.k8s.io"
        | "policy"
        | "rbac.authorization.k8s.io"
        | "scheduling.k8s.io" => true,
        _ => false,
    }
}

fn by_phase(object: Object<'_>, healthy: &[&str], degraded: &[&str]) -> Health {
    match object.text("status.phase") {
        "" => Progressing.because("it has no phase yet"),
        phase if healthy.contains(&phase) => Healthy.because(format!("its phase is {phase}")),
        phase if degraded.contains(&phase) => Degraded.because(format!("its phase is {phase}")),
        phase => Progressing.because(format!("its phase is {phase}")),
    }
}

fn by_condition(object: Object<'_>, name: &str) -> Health {
    match object.condition(name) {
        Some(condition) if condition.has_status("True") => Healthy.because(condition.to_string()),
        Some(condition) => Progressing.because(condition.to_string()),
        None => Progressing.because(format!("it has no {name} condition yet")),
    }
}

fn definition(object: Object<'_>) -> Health {
    let health = by_condition(object, "Established");
    match object
        .condition("NamesAccepted")
        .filter(|names| names.has_status("False"))
    {
        Some(conflict) if health.state != Healthy => Degraded.because(conflict.to_string()),
        _ => health,
    }
}

fn claim(object: Object<'_>) -> Health {
    match by_phase(object, &["Bound"], &["Lost"]) {
        pending @ Health { state: Progressing, .. } => {
            pending.hint("a WaitForFirstConsumer claim stays Pending until a pod uses it, so do not hold that pod back for it")
        }
        health => health,
    }
}

fn load_balancer(object: Object<'_>) -> Health {
    match object.list("status.loadBalancer.ingress") {
        [] => no_address(),
        _ => Healthy.because("its load balancer has an address"),
    }
}

pub fn no_address() -> Health {
    Progressing.because("its load balancer has no address yet")
}

fn autoscaler(object: Object<'_>) -> Health {
    let annotation =
        object.field("metadata.annotations")["autoscaling.alpha.kubernetes.io/conditions"].as_str();
    let in_annotation: Vec<Value> = annotation
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let conditions: Vec<Condition<'_>> = object
        .conditions()
        .chain(in_annotation.iter().map(Condition))
        .collect();
    let is_broken = |condition: &&Condition<'_>| {
        matches!(condition.name(), "AbleToScale" | "ScalingActive")
            && (condition.reason().starts_with("Failed") || condition.reason() == "InvalidSelector")
    };
    let works = |condition: &&Condition<'_>| {
        matches!(condition.name(), "AbleToScale" | "ScalingLimited") && condition.has_status("True")
    };
    match (
        conditions.iter().find(is_broken),
        conditions.iter().find(works),
    ) {
        (Some(broken), _) => Degraded.because(broken.to_string()),
        (None, Some(working)) => Healthy.because(working.to_string()),
        (None, None) => Progressing.because("it is not yet able to scale"),
    }
}

fn workflow(object: Object<'_>) -> Health {
    let mut health = by_phase(object, &["Succeeded"], &["Failed", "Error"]);
    if !object.text("status.message").is_empty() {
        health.message += &format!(": {}", object.text("status.message"));
    }
    Health {
        is_terminal: health.state == Degraded,
        ..health
    }
}

fn application(object: Object<'_>) -> Health {
    let own: Option<State> =
        serde_json::from_value(object.field("status.health.status").clone()).ok();
    let sync =
        crate::base::text::non_empty(object.text("status.sync.status")).unwrap_or("not synced");
    match own {
        None => Progressing.because("it has no health yet"),
        Some(Healthy) if sync != "Synced" => {
            Progressing.because(format!("it is Healthy, but {sync}"))
        }
        Some(state) => state.because(format!("it is {state:?} and {sync}")),
    }
}
