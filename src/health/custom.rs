//! Any other kind: by its `Ready` condition, and never by a guess from other fields.

use serde_json::Value;

use super::state::Health;
use super::state::State::{Degraded, Healthy, Progressing, Suspended, Unknown};
use crate::manifest::{Condition, Object};

const PAUSE_FIELDS: [&str; 3] = ["spec.paused", "spec.suspend", "spec.suspended"];
const PAUSE_CONDITIONS: [&str; 2] = ["Paused", "Suspended"];
const TROUBLE_CONDITIONS: [&str; 4] = ["Stalled", "Degraded", "Failed", "Error"];

/// What a hint suggests in place of `Ready`, the likeliest first.
const OTHER_CONDITIONS: [&str; 7] = [
    "Available",
    "Healthy",
    "Established",
    "Succeeded",
    "Complete",
    "Programmed",
    "Synced",
];
/// What a hint suggests for an object with no conditions.
const PHASE_FIELDS: [&str; 3] = ["status.phase", "status.state", "status.status"];

pub fn assess(object: Object<'_>) -> Health {
    if is_paused(object) {
        return Suspended.because("it is paused or suspended");
    }
    // Trouble at this generation counts even if `Ready` is stale.
    let trouble = first_true(object, &TROUBLE_CONDITIONS);
    if let Some(trouble) = trouble
        && object.staleness_of(trouble).is_none()
    {
        return Degraded.because(trouble.to_string());
    }
    let ready = object
        .condition("Ready")
        .filter(|ready| ready.name() == "Ready");
    let staleness = match ready {
        Some(ready) => object.staleness_of(ready),
        None => object.staleness(),
    };
    if let Some(stale) = staleness {
        return Progressing.because(stale);
    }
    // Older trouble counts too, since the controller has kept it in a status that is current.
    if let Some(trouble) = trouble {
        return Degraded.because(trouble.to_string());
    }
    match (ready, unsettled(object)) {
        (Some(ready), _) if !ready.has_status("True") => Progressing.because(ready.to_string()),
        (_, Some(unsettled)) => Progressing.because(unsettled.to_string()),
        (Some(ready), None) => Healthy.because(ready.to_string()),
        (None, None) => without_ready(object),
    }
}

fn first_true<'a>(object: Object<'a>, names: &[&str]) -> Option<Condition<'a>> {
    names.iter().find_map(|name| object.true_condition(name))
}

/// The condition that says that the controller is still at work.
fn unsettled(object: Object<'_>) -> Option<Condition<'_>> {
    let synced = object.condition("Synced");
    let not_synced = synced.filter(|synced| synced.has_status("False"));
    object.true_condition("Reconciling").or(not_synced)
}

fn is_paused(object: Object<'_>) -> bool {
    let is_set = |value: &Value| *value == true || *value == "true";
    let annotations = object.field("metadata.annotations").as_object();
    let mut annotations = annotations.into_iter().flatten();
    PAUSE_FIELDS.iter().any(|path| is_set(object.field(path)))
        || annotations.any(|(name, value)| name.ends_with("/paused") && is_set(value))
        || first_true(object, &PAUSE_CONDITIONS).is_some()
}

/// Says what the object does have, and which `--for` would fit.
fn without_ready(object: Object<'_>) -> Health {
    if let Some(first) = object.conditions().next() {
        let likeliest = OTHER_CONDITIONS
            .iter()
            .find_map(|name| object.condition(name));
        let name = likeliest.unwrap_or(first).name();
        let present = object.conditions_present();
        return Unknown
            .because(format!("it has no Ready condition; {present}"))
            .hint(format!("if it never gets one, try --for condition={name}"));
    }
    for path in PHASE_FIELDS {
        let value = object.text(path);
        if !value.is_empty() {
            let hint = format!("if it never gets one, try --for jsonpath={{.{path}}}=VALUE");
            return Unknown
                .because(format!("it has no Ready condition; its {path} is {value}"))
                .hint(hint);
        }
    }
    Progressing
        .because("it has no Ready condition yet")
        .hint("if this kind never gets one, try --for create or --for jsonpath=EXPR")
}
