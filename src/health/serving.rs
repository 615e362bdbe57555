//! Where a gate asks more than Argo CD: objects that it calls Healthy, though they cannot serve.

use serde_json::Value;

use super::Health;
use super::State::{Degraded, Healthy, Progressing};
use super::built_in::no_address;
use super::workloads::{enough, wanted};
use crate::manifest::Object;

/// `health` is by the built-in rule.
pub fn tighten(object: Object<'_>, health: Health) -> Health {
    match (object.group(), object.kind()) {
        // It fails once its last pod has stopped.
        ("batch", "Job") if !health.is_terminal => match object.true_condition("FailureTarget") {
            Some(failing) => Degraded
                .because(format!("the Job failed: {failing}"))
                .terminal(),
            None => health,
        },
        ("argoproj.io", "Application") if health.state != Healthy => {
            with_application_error(object, health)
        }
        _ if health.state != Healthy => health,
        ("apps", "Deployment" | "StatefulSet" | "ReplicaSet") | ("", "ReplicationController") => {
            replicas(object, health)
        }
        ("apps", "DaemonSet") if object.count("status.desiredNumberScheduled") == 0 => {
            health.hint("no node is to run it, so nothing serves")
        }
        ("", "Pod") if super::pod::is_stopped_server(object) => Degraded
            .because("the pod was stopped, and will not run again")
            .terminal(),
        ("", "Service") if object.text("spec.type") == "LoadBalancer" && !has_address(object) => {
            no_address()
        }
        ("networking.k8s.io" | "extensions", "Ingress") if !has_address(object) => no_address(),
        ("", "Service")
            if object.text("spec.type") != "ExternalName" && !needs_endpoint(object) =>
        {
            health.hint("it has no selector, so its endpoints were not checked")
        }
        ("", "Endpoints") => by_address(
            object
                .list("subsets")
                .iter()
                .any(|subset| !Object::new(subset).list("addresses").is_empty()),
        ),
        ("discovery.k8s.io", "EndpointSlice") => by_address(slice_serves(object)),
        ("argoproj.io", "Application") => operation(object, health),
        _ => health,
    }
}

/// Whether it is a Service that serves only if one of its EndpointSlices does.
pub fn needs_endpoint(object: Object<'_>) -> bool {
    let selects = object
        .field("spec.selector")
        .as_object()
        .is_some_and(|labels| !labels.is_empty());
    object.is("", "Service") && selects && object.text("spec.type") != "ExternalName"
}

/// Whether its load balancer has one. Argo CD takes even an empty entry for an address.
pub fn has_address(object: Object<'_>) -> bool {
    let mut entries = object
        .list("status.loadBalancer.ingress")
        .iter()
        .map(Object::new);
    entries.any(|entry| !entry.text("ip").is_empty() || !entry.text("hostname").is_empty())
}

pub fn slice_serves(slice: Object<'_>) -> bool {
    // Under `publishNotReadyAddresses` every endpoint is `ready`. The API says how to read a missing condition.
    let serves = |endpoint: &Value| {
        let conditions = &endpoint["conditions"];
        conditions["ready"] != false
            && conditions["serving"] != false
            && conditions["terminating"] != true
    };
    slice.list("endpoints").iter().any(serves)
}

fn by_address(has_one: bool) -> Health {
    if has_one {
        Healthy.because("it has a ready address")
    } else {
        Progressing.because("it has no ready address")
    }
}

fn replicas(workload: Object<'_>, health: Health) -> Health {
    let (wanted, all) = (wanted(workload), workload.count("status.replicas"));
    let available = workload.count("status.availableReplicas");
    if all > wanted {
        // The replicas that are counted as ready may be the ones that are about to go.
        Progressing.because(format!("it is scaling down from {all} to {wanted}"))
    } else if workload.count("spec.minReadySeconds") > 0 && available < wanted {
        enough(available, wanted, "replicas available")
    } else if wanted == 0 {
        health.hint("it is scaled to zero, so nothing serves")
    } else {
        health
    }
}

/// Its health and sync status do not say why it cannot sync.
fn with_application_error(application: Object<'_>, mut health: Health) -> Health {
    let error = application
        .conditions()
        .find(|condition| condition.name().ends_with("Error"));
    let cause = match (error, application.text("status.operationState.phase")) {
        (Some(error), _) => format!("{}: {}", error.name(), Object::new(error.0).text("message")),
        (None, "Failed" | "Error") => {
            format!(
                "its sync failed: {}",
                application.text("status.operationState.message")
            )
        }
        _ => return health,
    };
    health.message += &format!("; {}", cause.trim_end_matches([':', ' ']));
    health
}

/// An Application is Synced and Healthy while its hooks run, and after one has failed.
fn operation(application: Object<'_>, health: Health) -> Health {
    let (state, phase) = match application.text("status.operationState.phase") {
        phase @ ("Running" | "Terminating") => (Progressing, phase),
        _ if application.field("operation.sync").is_object() => {
            return Progressing
                .because(format!("{}, but a sync is about to start", health.message));
        }
        phase @ ("Failed" | "Error") => (Degraded, phase),
        _ => return health,
    };
    let detail = application.text("status.operationState.message");
    let message = format!(
        "{}, but its sync operation is {phase}: {detail}",
        health.message
    );
    state.because(message.trim_end_matches([':', ' ']))
}
