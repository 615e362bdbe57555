//! The rule `claim-before-pod`. The installer waits for a claim to be bound, and the claim waits
//! for a Pod of a later step.

use std::collections::HashSet;

use super::rule::Rule;
use crate::lint::finding::{Finding, Level};
use crate::lint::fix::{Fix, Move};
use crate::lint::graph::{Edge, EdgeKind, Graph};
use crate::lint::resource::{Resource, Resources};
use crate::lint::tables::storage::{BindingMode, binding_mode_of};
use crate::manifest::Object;
use crate::manifest::kinds::{CRON_JOB, STORAGE_CLASS, VOLUME};

pub const RULE: Rule = Rule {
    name: "claim-before-pod",
    description: "A claim that is waited for is bound only once a Pod of a later step uses it",
    check,
};

/// What the input says about how claims are bound.
struct Storage<'a> {
    resources: &'a Resources<'a>,
    /// The names of the claims that a PersistentVolume is reserved for.
    reserved: HashSet<&'a str>,
    default_class: Option<&'a str>,
}

fn check<'a>(graph: &Graph<'a>) -> Vec<Finding<'a>> {
    let storage = Storage::new(graph.resources);
    let claims = graph
        .edges
        .iter()
        .filter(|edge| matches!(edge.kind, EdgeKind::FirstUsedBy) && edge.holds_install);
    claims
        .filter_map(|edge| finding(graph, &storage, edge))
        .collect()
}

fn finding<'a>(graph: &Graph<'a>, storage: &Storage<'a>, edge: &Edge<'a>) -> Option<Finding<'a>> {
    let claim = edge.from;
    let user = edge.provided().next()?.provider;
    if !graph.order.is_after(user, claim) || storage.binds_without_pod(claim.object) {
        return None;
    }
    let (level, cause) = match storage.class_of(claim.object) {
        None => (
            Level::Warning,
            "If the default class is WaitForFirstConsumer, as on most clouds,".into(),
        ),
        Some(class) => match storage.binding_mode(&class) {
            Some(BindingMode::Immediate) => return None,
            Some(BindingMode::WaitForFirstConsumer) => (
                Level::Error,
                format!("The class {class} is WaitForFirstConsumer, so"),
            ),
            None => (
                Level::Warning,
                format!("If the class {class} is WaitForFirstConsumer,"),
            ),
        },
    };
    let installer = graph.order.installer;
    let run = installer.run_noun();
    Some(Finding {
        level,
        subject: claim,
        field: edge.field.clone(),
        other: Some(user),
        summary: format!("{claim} comes before its first user, {user}"),
        effect: format!(
            "{cause} a first {run} never gets to {}: {installer} waits for the claim, \
             and the claim for a Pod. A cluster where it is bound already does not show this.",
            user.id
        ),
        fix: fix(claim, user),
    })
}

fn fix<'a>(claim: &'a Resource<'a>, user: &'a Resource<'a>) -> Fix<'a> {
    // A CronJob starts no Pod during an install, so no move helps.
    if user.kind() == CRON_JOB {
        let id = &claim.id;
        return Fix::Other(format!(
            "give {id} a storage class that binds at once, or mount it in a Pod of its own step"
        ));
    }
    match Move::before(claim, user) {
        Some(with_user) if !claim.is_hook && !user.is_hook => Fix::AnyMove(vec![with_user]),
        _ => Fix::reorder(claim, user),
    }
}

impl<'a> Storage<'a> {
    fn new(resources: &'a Resources<'a>) -> Self {
        let volumes = resources
            .all
            .iter()
            .filter(|resource| resource.kind() == VOLUME);
        let mut classes = resources
            .installed()
            .filter(|resource| resource.kind() == STORAGE_CLASS);
        let default_class = classes.find(|class| {
            let marker = class
                .object
                .annotation("storageclass.kubernetes.io/is-default-class");
            marker.as_deref() == Some("true")
        });
        Self {
            resources,
            reserved: volumes
                .map(|volume| volume.object.text("spec.claimRef.name"))
                .collect(),
            default_class: default_class.map(|class| class.id.name.as_str()),
        }
    }

    fn binds_without_pod(&self, claim: Object<'_>) -> bool {
        self.reserved.contains(claim.name())
            || !claim.text("spec.volumeName").is_empty()
            || claim
                .list("spec.accessModes")
                .iter()
                .any(|mode| mode == "ReadWriteMany")
            || claim
                .annotation("volume.kubernetes.io/selected-node")
                .is_some()
    }

    /// `None` for the cluster's default class, if that is not in the input.
    fn class_of(&self, claim: Object<'_>) -> Option<String> {
        let named = claim
            .field("spec.storageClassName")
            .as_str()
            .or(self.default_class);
        claim
            .annotation("volume.beta.kubernetes.io/storage-class")
            .or(named.map(String::from))
    }

    fn binding_mode(&self, class: &str) -> Option<BindingMode> {
        match self.resources.find(STORAGE_CLASS, "", class) {
            Some(own) if own.object.text("volumeBindingMode") == "WaitForFirstConsumer" => {
                Some(BindingMode::WaitForFirstConsumer)
            }
            Some(_) => Some(BindingMode::Immediate),
            // A claim with no class binds to a volume that is there already.
            None if class.is_empty() => Some(BindingMode::Immediate),
            None => binding_mode_of(class),
        }
    }
}
