//! Any other kind: by its `Ready` condition, and never by a guess from other fields.

use super::Health;
use super::State::{Degraded, Healthy, Progressing, Suspended, Unknown};
use crate::manifest::Object;

pub fn assess(object: Object<'_>) -> Health {
    let first_true = |names: &[&str]| names.iter().find_map(|name| object.true_condition(name));
    if is_paused(object) || first_true(&["Paused", "Suspended"]).is_some() {
        return Suspended.because("it is paused or suspended");
    }
    let ready = object
        .condition("Ready")
        .filter(|ready| ready.name() == "Ready");
    let trouble = first_true(&["Stalled", "Degraded", "Failed", "Error"]);
    // Trouble at this generation is worth more than a stale `Ready`.
    let newest = trouble
        .filter(|trouble| object.staleness_of(*trouble).is_none())
        .or(ready);
    if let Some(stale) =
        newest.map_or_else(|| object.staleness(), |newest| object.staleness_of(newest))
    {
        return Progressing.because(stale);
    }
    if let Some(trouble) = trouble {
        return Degraded.because(trouble.to_string());
    }
    let unsettled = first_true(&["Reconciling"]).or(object
        .condition("Synced")
        .filter(|synced| synced.has_status("False")));
    match (ready, unsettled) {
        (Some(ready), _) if !ready.has_status("True") => Progressing.because(ready.to_string()),
        (_, Some(unsettled)) => Progressing.because(unsettled.to_string()),
        (Some(ready), None) => Healthy.because(ready.to_string()),
        (None, None) => without_ready(object),
    }
}

fn is_paused(object: Object<'_>) -> bool {
    let is_set = |value: &serde_json::Value| *value == true || *value == "true";
    let mut annotations = object
        .field("metadata.annotations")
        .as_object()
        .into_iter()
        .flatten();
    ["spec.paused", "spec.suspend", "spec.suspended"]
        .iter()
        .any(|path| is_set(object.field(path)))
        || annotations.any(|(name, value)| name.ends_with("/paused") && is_set(value))
}

/// Says what the object does have, and which `--for` would fit.
fn without_ready(object: Object<'_>) -> Health {
    let field = ["phase", "state", "status"]
        .into_iter()
        .find(|field| !object.text(&format!("status.{field}")).is_empty());
    match (object.conditions().next(), field) {
        (Some(first), _) => {
            let common = [
                "Available",
                "Healthy",
                "Established",
                "Succeeded",
                "Complete",
                "Programmed",
                "Synced",
            ];
            let fitting = common
                .iter()
                .find_map(|name| object.condition(name))
                .unwrap_or(first);
            Unknown
                .because(format!(
                    "it has no Ready condition; {}",
                    object.conditions_present()
                ))
                .hint(format!(
                    "if it never gets one, try --for condition={}",
                    fitting.name()
                ))
        }
        (None, Some(field)) => Unknown
            .because(format!(
                "it has no Ready condition; its status.{field} is {}",
                object.text(&format!("status.{field}"))
            ))
            .hint(format!(
                "if it never gets one, try --for jsonpath={{.status.{field}}}=VALUE"
            )),
        (None, None) => Progressing
            .because("it has no Ready condition yet")
            .hint("if this kind never gets one, try --for create or --for jsonpath=EXPR"),
    }
}
