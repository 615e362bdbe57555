//! The health of a Pod, and what is wrong with its containers.

use serde_json::Value;

use super::Health;
use super::State::{Degraded, Healthy, Progressing};
use crate::manifest::Object;

pub fn assess(pod: Object<'_>) -> Health {
    let phase = pod.text("status.phase");
    let annotations = pod.field("metadata.annotations");
    let counts_as_server = annotations["argocd.argoproj.io/ignore-restart-policy"] == "true"
        && annotations["argocd.argoproj.io/hook"].is_null();
    let restarts = matches!(pod.text("spec.restartPolicy"), "Always" | "") || counts_as_server;
    let trouble = container_trouble(pod);
    match (phase, trouble) {
        ("Succeeded", _) => Healthy.because("the pod succeeded"),
        ("Failed", trouble) => {
            let own =
                Some(pod.text("status.message").to_owned()).filter(|message| !message.is_empty());
            let cause = own
                .or(trouble)
                .map(|cause| format!(": {cause}"))
                .unwrap_or_default();
            Degraded
                .because(format!("the pod failed{cause}"))
                .terminal()
        }
        (_, Some(trouble))
            if restarts
                && containers(pod)
                    .any(|container| is_error(container.text("state.waiting.reason"))) =>
        {
            Degraded.because(trouble)
        }
        ("Running", _) if !restarts => {
            Progressing.because("the pod is running, and has not finished")
        }
        ("Running", _) if pod.true_condition("Ready").is_some() => {
            Healthy.because("the pod is running and ready")
        }
        ("Running", trouble)
            if pod
                .list("status.containerStatuses")
                .iter()
                .any(|status| status["lastState"]["terminated"].is_object()) =>
        {
            Degraded
                .because(trouble.unwrap_or_else(|| "the pod is not ready after a restart".into()))
        }
        ("Running", _) => Progressing.because("the pod is running, but not ready"),
        ("", _) => Progressing.because("the pod has no status yet"),
        _ => Progressing.because(format!("the pod is {phase}")),
    }
}

/// A Pod that was meant to run for ever. Even Succeeded means only that it shut down cleanly.
pub fn is_stopped_server(object: Object<'_>) -> bool {
    object.is("", "Pod") && object.text("spec.restartPolicy") == "Always" && object.has_finished()
}

/// What is wrong with the first container that is stuck or has crashed. A termination message is
/// left out: it can be the end of the container's log.
pub fn container_trouble(pod: Object<'_>) -> Option<String> {
    let stuck = |container: Object<'_>| {
        let reason =
            Some(container.text("state.waiting.reason")).filter(|reason| is_error(reason))?;
        Some(match exit(container.field("lastState.terminated")) {
            Some(exit) if reason == "CrashLoopBackOff" => format!("is in {reason}, last {exit}"),
            _ => format!(
                "is in {reason}: {}",
                container.text("state.waiting.message")
            )
            .trim_end_matches([':', ' '])
            .to_owned(),
        })
    };
    let crashed = |container: Object<'_>| {
        let ended = Some(container.field("state.terminated"))
            .filter(|state| state["exitCode"] != 0)
            .and_then(exit);
        let restarted = || {
            if container.field("ready") == true {
                None
            } else {
                exit(container.field("lastState.terminated"))
            }
        };
        ended.map(|exit| format!("ended with {exit}")).or_else(|| {
            Some(format!(
                "is not ready after a restart, last {}",
                restarted()?
            ))
        })
    };
    let first = |trouble: &dyn Fn(Object<'_>) -> Option<String>| {
        containers(pod).find_map(|container| {
            Some(format!(
                "container {} {}",
                container.text("name"),
                trouble(container)?
            ))
        })
    };
    first(&stuck).or_else(|| first(&crashed))
}

fn containers(pod: Object<'_>) -> impl Iterator<Item = Object<'_>> {
    pod.list("status.initContainerStatuses")
        .iter()
        .chain(pod.list("status.containerStatuses"))
        .map(Object::new)
}

fn is_error(reason: &str) -> bool {
    reason.starts_with("Err")
        || reason.ends_with("Error")
        || reason.ends_with("BackOff")
        || reason == "InvalidImageName"
}

fn exit(terminated: &Value) -> Option<String> {
    let reason = terminated["reason"]
        .as_str()
        .filter(|reason| !["Error", "Completed"].contains(reason));
    Some(format!(
        "exit code {}{}",
        terminated["exitCode"].as_i64()?,
        reason
            .map(|reason| format!(" ({reason})"))
            .unwrap_or_default()
    ))
}
