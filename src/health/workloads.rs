//! The kinds that run pods.

use super::Health;
use super::State::{Degraded, Healthy, Progressing, Suspended};
use crate::manifest::{Condition, Object};

pub fn deployment(object: Object<'_>) -> Health {
    if object.field("spec.paused") == true {
        return Suspended.because("the rollout is paused");
    }
    if let Some(stale) = object.staleness() {
        return Progressing.because(stale);
    }
    if let Some(stuck) = missed_deadline(object) {
        return Degraded
            .because(format!(
                "the rollout is past its progress deadline: {stuck}"
            ))
            .terminal();
    }
    // `Available=True` proves nothing: it holds throughout a rollout.
    let (wanted, updated) = (wanted(object), object.count("status.updatedReplicas"));
    let (all, available) = (
        object.count("status.replicas"),
        object.count("status.availableReplicas"),
    );
    if updated < wanted {
        Progressing.because(format!("{updated} of {wanted} replicas updated"))
    } else if all > updated {
        Progressing.because(format!(
            "{updated} of {wanted} replicas updated, and {} old still running",
            all.saturating_sub(updated)
        ))
    } else {
        enough(available, updated, "replicas available")
    }
}

pub fn missed_deadline(object: Object<'_>) -> Option<Condition<'_>> {
    let progress = object.condition("Progressing")?;
    (object.is("apps", "Deployment") && progress.reason() == "ProgressDeadlineExceeded")
        .then_some(progress)
}

pub fn stateful_set(object: Object<'_>) -> Health {
    if let Some(stale) = object.staleness() {
        return Progressing.because(stale);
    }
    let (wanted, updated) = (wanted(object), object.count("status.updatedReplicas"));
    let ready = enough(
        object.count("status.readyReplicas"),
        wanted,
        "replicas ready",
    );
    let to_update = object
        .number("spec.updateStrategy.rollingUpdate.partition")
        .map(|partition| wanted.saturating_sub(partition));
    let revisions_differ =
        object.text("status.currentRevision") != object.text("status.updateRevision");
    match to_update {
        _ if ready.state != Healthy || updates_on_delete(object) => ready,
        Some(to_update) if updated < to_update => enough(updated, to_update, "replicas updated"),
        None if revisions_differ => Progressing.because(format!(
            "a rolling update is under way, {updated} of {wanted} replicas updated"
        )),
        _ => ready,
    }
}

pub fn daemon_set(object: Object<'_>) -> Health {
    let (desired, updated) = (
        object.count("status.desiredNumberScheduled"),
        object.count("status.updatedNumberScheduled"),
    );
    match object.staleness() {
        Some(stale) => Progressing.because(stale),
        None if updated < desired && !updates_on_delete(object) => {
            enough(updated, desired, "pods updated")
        }
        None => enough(
            object.count("status.numberAvailable"),
            desired,
            "pods available",
        ),
    }
}

pub fn replica_set(object: Object<'_>) -> Health {
    match (object.staleness(), object.true_condition("ReplicaFailure")) {
        (Some(stale), _) => Progressing.because(stale),
        (None, Some(failure)) => Degraded.because(failure.to_string()),
        (None, None) => enough(
            object.count("status.availableReplicas"),
            wanted(object),
            "replicas available",
        ),
    }
}

/// By its conditions, since a Job with failed Pods may still complete.
pub fn job(object: Object<'_>) -> Health {
    if let Some(failed) = object.true_condition("Failed") {
        Degraded
            .because(format!("the Job failed: {failed}"))
            .terminal()
    } else if object.true_condition("Complete").is_some() {
        Healthy.because("the Job is complete")
    } else if object.true_condition("Suspended").is_some() {
        Suspended.because("the Job is suspended")
    } else {
        let [active, succeeded, failed] =
            ["status.active", "status.succeeded", "status.failed"].map(|path| object.count(path));
        Progressing.because(format!(
            "the Job is not complete: {active} active, {succeeded} succeeded, {failed} failed"
        ))
    }
}

pub fn wanted(object: Object<'_>) -> i64 {
    object.number("spec.replicas").unwrap_or(1)
}

fn updates_on_delete(object: Object<'_>) -> bool {
    object.text("spec.updateStrategy.type") == "OnDelete"
}

pub fn enough(have: i64, need: i64, what: &str) -> Health {
    if have < need { Progressing } else { Healthy }.because(format!("{have} of {need} {what}"))
}
