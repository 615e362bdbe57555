//! The engine waits for a claim to be bound, and the claim waits for a Pod of a later step.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::Rule;
use crate::lint::finding::{Finding, Level, move_before, reorder};
use crate::lint::install::Install;
use crate::lint::kinds::{CLAIM, CRON_JOB, STATEFUL_SET, STORAGE_CLASS, VOLUME};
use crate::lint::resource::{Id, Resource};
use crate::lint::step::annotation;
use crate::lint::tables::storage::{Binding, binding_of};
use crate::manifest::Object;

pub const RULE: Rule = Rule {
    name: "claim-before-pod",
    check,
};

/// The earliest object that may use each claim, by namespace and name.
type Users<'a> = HashMap<(&'a str, String), &'a Resource<'a>>;

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let (users, resources) = (users(install), install.resources);
    let reserved: HashSet<&str> = resources
        .all
        .iter()
        .filter(|volume| volume.kind() == VOLUME)
        .map(|volume| volume.object.text("spec.claimRef.name"))
        .collect();
    let default_class = resources.installed().find(|class| {
        class.kind() == STORAGE_CLASS
            && annotation(class.object, "storageclass.kubernetes.io/is-default-class")
                .is_some_and(|value| value == "true")
    });
    let finding = |claim: &'a Resource<'a>| {
        let (object, name) = (claim.object, claim.object.name());
        let by_template = name
            .rsplit_once('-')
            .filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
        let keys = [
            Some(name.to_owned()),
            by_template.map(|(stem, _)| format!("{stem}-*")),
        ];
        let user = *keys
            .into_iter()
            .filter_map(|key| users.get(&(claim.namespace(), key?)))
            .min_by_key(|user| user.step())?;
        if !user.is_after(claim)
            || !install.awaits(claim)
            || reserved.contains(name)
            || binds_without_pod(object)
        {
            return None;
        }
        let named = annotation(object, "volume.beta.kubernetes.io/storage-class").or(object
            .field("spec.storageClassName")
            .as_str()
            .map(String::from));
        let class = named.or(default_class.map(|class| class.id.name.clone()));
        let (engine, run) = (install.engine(), install.engine().run());
        let hang = format!(
            "a first {run} never gets to {}: {engine} waits for the claim, and the claim for a Pod",
            user.id
        );
        let (level, cause) = match class
            .as_deref()
            .map(|class| (class, binding(install, class)))
        {
            Some((_, Some(Binding::Immediate))) => return None,
            Some((class, Some(Binding::WaitForFirstConsumer))) => (
                Level::Error,
                format!("The class {class} is WaitForFirstConsumer, so"),
            ),
            Some((class, None)) => (
                Level::Warning,
                format!("If the class {class} is WaitForFirstConsumer,"),
            ),
            None => (
                Level::Warning,
                "If the default class is WaitForFirstConsumer, as on most clouds,".into(),
            ),
        };
        let fix = match move_before(claim, user) {
            _ if user.kind() == CRON_JOB => format!(
                "give {} a storage class that binds at once, or mount it in a Pod of its own step",
                claim.id
            ),
            Some(fix) if !claim.is_hook && !user.is_hook => fix,
            _ => reorder(claim, user),
        };
        Some(Finding {
            level,
            subject: claim,
            other: Some(user),
            summary: format!("{claim} comes before its first user, {user}"),
            effect: format!(
                "{cause} {hang}. A cluster where it is bound already does not show this."
            ),
            fix,
        })
    };
    resources
        .installed()
        .filter(|resource| resource.kind() == CLAIM)
        .filter_map(finding)
        .collect()
}

fn binds_without_pod(claim: Object<'_>) -> bool {
    !claim.text("spec.volumeName").is_empty()
        || claim
            .list("spec.accessModes")
            .iter()
            .any(|mode| mode == "ReadWriteMany")
        || annotation(claim, "volume.kubernetes.io/selected-node").is_some()
}

fn binding(install: &Install<'_>, class: &str) -> Option<Binding> {
    match install.resources.get(&Id::new(STORAGE_CLASS, "", class)) {
        Some(own) if own.object.text("volumeBindingMode") == "WaitForFirstConsumer" => {
            Some(Binding::WaitForFirstConsumer)
        }
        Some(_) => Some(Binding::Immediate),
        // No class: it binds to a volume that is there.
        None if class.is_empty() => Some(Binding::Immediate),
        None => binding_of(class),
    }
}

fn users<'a>(install: &Install<'a>) -> Users<'a> {
    let mut users = Users::new();
    for resource in install
        .resources
        .installed()
        .filter(|resource| !matches!(resource.kind(), CLAIM | VOLUME))
    {
        let mut names = Vec::new();
        add_claim_names(resource.object.field("spec"), &mut names);
        if resource.kind() == STATEFUL_SET {
            let templates = resource
                .object
                .list("spec.volumeClaimTemplates")
                .iter()
                .map(Object::new);
            names.extend(
                templates.map(|template| format!("{}-{}-*", template.name(), resource.id.name)),
            );
        }
        for name in names {
            users
                .entry((resource.namespace(), name))
                .or_insert(resource);
        }
    }
    users
}

/// An operator's object may name a claim for its Pods, in a field such as `existingClaim`.
fn add_claim_names(value: &Value, names: &mut Vec<String>) {
    value
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|item| add_claim_names(item, names));
    for (field, value) in value.as_object().into_iter().flatten() {
        let names_claim = || {
            ["claim", "claimname", "pvc", "pvcname"]
                .iter()
                .any(|end| field.to_lowercase().ends_with(end))
        };
        match value {
            Value::String(name) if names_claim() => names.push(name.clone()),
            _ => add_claim_names(value, names),
        }
    }
}
