//! A hook or a wave that the engine does not read as it was meant.

use serde_json::Value;

use super::{IGNORE, RULES, Rule, ignored_on};
use crate::base::text::cut;
use crate::lint::finding::{Finding, Level};
use crate::lint::install::Install;
use crate::lint::kinds::POD;
use crate::lint::resource::Resource;
use crate::lint::step::{
    ARGOCD_HOOK, ARGOCD_HOOKS, ARGOCD_WAVE, Engine, HELM_HOOK, HELM_HOOKS, HELM_WEIGHT, annotation,
    comma_separated,
};
use crate::lint::workload::pod_of;

pub const RULE: Rule = Rule {
    name: "bad-annotation",
    check,
};

const ARGOCD_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
const HELM_POLICY: &str = "helm.sh/hook-delete-policy";
/// Helm 2 had these, so they are not misspellings.
const OLD_HELM_HOOKS: [&str; 2] = ["crd-install", "test-failure"];
const MAX_QUOTED_BYTES: usize = 60;

/// What is wrong, what follows, and the fix.
type Fault = [String; 3];

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let engine = install.engine();
    // Argo CD reads Helm's annotations too.
    let keys = [
        HELM_HOOK,
        HELM_WEIGHT,
        HELM_POLICY,
        ARGOCD_HOOK,
        ARGOCD_WAVE,
        ARGOCD_POLICY,
    ];
    let keys = &keys[..if engine == Engine::Argocd { 6 } else { 3 }];
    let mut findings = Vec::new();
    for subject in &install.resources.all {
        let mut faults: Vec<Fault> = keys
            .iter()
            .filter_map(|key| bad_value(subject, key, engine))
            .collect();
        faults.extend(misspelt_keys(subject, keys, engine));
        faults.extend(
            keys.iter()
                .filter_map(|key| misplaced(subject, key, engine)),
        );
        faults.extend(unknown_rule(subject));
        findings.extend(faults.into_iter().map(|[what, effect, fix]| Finding {
            level: Level::Warning,
            subject,
            other: None,
            summary: format!("{subject} {what}"),
            effect,
            fix,
        }));
    }
    findings
}

fn bad_value(subject: &Resource<'_>, key: &str, engine: Engine) -> Option<Fault> {
    let text = annotation(subject.object, key)?;
    let (known, unread): (&[&str], _) = match key {
        ARGOCD_HOOK => (&ARGOCD_HOOKS, "hook"),
        HELM_HOOK => (&HELM_HOOKS, "hook"),
        ARGOCD_POLICY => (
            &["BeforeHookCreation", "HookSucceeded", "HookFailed"],
            "policy",
        ),
        HELM_POLICY => (
            &["before-hook-creation", "hook-succeeded", "hook-failed"],
            "policy",
        ),
        _ => return bad_number(subject, key, &text, engine),
    };
    let is_hook = unread == "hook";
    if !is_hook && !subject.is_hook {
        return None;
    }
    let is_known = |word: &str| {
        let word = if engine == Engine::Argocd {
            word.into()
        } else {
            word.to_lowercase()
        };
        // Only Helm trips over an empty item, and only in a list of hooks.
        let is_harmless =
            word.is_empty() && (!is_hook || (engine == Engine::Argocd && !text.trim().is_empty()));
        known.contains(&word.as_str())
            || is_harmless
            || (key == HELM_HOOK && OLD_HELM_HOOKS.contains(&word.as_str()))
    };
    let word = comma_separated(&text).find(|word| !is_known(word))?;
    let effect = if is_hook && subject.steps.is_empty() {
        format!(
            "The object is left out of the {}, with no error.",
            engine.run()
        )
    } else {
        format!("{engine} ignores that word.")
    };
    let fix = nearest(word, known).map_or_else(
        || format!("write one of {}", known.join(", ")),
        |near| format!("write {near}"),
    );
    Some([
        format!("has the unknown {unread} {} in {key}", quoted(word)),
        effect,
        fix,
    ])
}

fn bad_number(subject: &Resource<'_>, key: &str, text: &str, engine: Engine) -> Option<Fault> {
    match (
        text.parse::<i64>(),
        &subject.object.field("metadata.annotations")[key],
    ) {
        (Ok(_), Value::String(_)) => None,
        (Ok(number), _) => Some([
            format!("has a number without quotes in {key}"),
            "An annotation must be a string, so the object is refused.".into(),
            format!("write \"{number}\""),
        ]),
        (Err(_), _) => Some([
            format!("has {} in {key}, which is no integer", quoted(text)),
            format!(
                "{engine} reads it as {}, with no error.",
                subject.step().map_or(0, |step| step.wave)
            ),
            "write an integer in quotes, such as \"1\" or \"-1\"".into(),
        ]),
    }
}

fn misspelt_keys(subject: &Resource<'_>, keys: &[&str], engine: Engine) -> Vec<Fault> {
    let own = subject
        .object
        .field("metadata.annotations")
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, _)| key);
    let fault = |key: &String| {
        let meant =
            nearest(key, keys).filter(|meant| annotation(subject.object, meant).is_none())?;
        Some([
            format!("has the annotation {}", quoted(key)),
            format!("{engine} does not read it."),
            format!("write {meant}"),
        ])
    };
    own.filter_map(fault).collect()
}

/// Tools such as kustomize copy an object's annotations to its Pods, so only a lone one is a fault.
fn misplaced(subject: &Resource<'_>, key: &str, engine: Engine) -> Option<Fault> {
    let alike = match key {
        ARGOCD_HOOK | HELM_HOOK => [ARGOCD_HOOK, HELM_HOOK],
        ARGOCD_WAVE | HELM_WEIGHT => [ARGOCD_WAVE, HELM_WEIGHT],
        _ => return None,
    };
    let template = pod_of(subject).filter(|_| subject.kind() != POD);
    let places = [
        (Some(subject.object.field("metadata.labels")), "as a label"),
        (
            template.map(|pod| pod.field("metadata.annotations")),
            "on its Pod template",
        ),
        (
            template.map(|pod| pod.field("metadata.labels")),
            "as a label of its Pod template",
        ),
    ];
    let (_, place) = places
        .into_iter()
        .find(|(map, _)| map.is_some_and(|map| map.get(key).is_some()))?;
    alike
        .iter()
        .all(|key| annotation(subject.object, key).is_none())
        .then(|| {
            [
                format!("has {key} only {place}"),
                format!("{engine} does not read it there."),
                format!(
                    "move it to metadata.annotations of the {}",
                    subject.kind().name
                ),
            ]
        })
}

fn unknown_rule(subject: &Resource<'_>) -> Option<Fault> {
    let name = ignored_on(subject)
        .into_iter()
        .find(|name| RULES.iter().all(|rule| rule.name != name))?;
    let near = nearest(&name, &RULES.map(|rule| rule.name)).unwrap_or("RULE");
    Some([
        format!("has the unknown rule {} in {IGNORE}", quoted(&name)),
        "It turns nothing off.".into(),
        format!("write \"{near}: reason\""),
    ])
}

/// The closest known word within two edits, ignoring case.
fn nearest<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let close = known
        .iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= 2);
    let distances = close.map(|&candidate| {
        (
            strsim::osa_distance(&word.to_lowercase(), &candidate.to_lowercase()),
            candidate,
        )
    });
    distances
        .filter(|&(distance, _)| distance <= 2)
        .min()
        .map(|(_, candidate)| candidate)
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", cut(text, MAX_QUOTED_BYTES))
}
