//! What the targets of one gate share.

use std::sync::Arc;
use std::time::Duration;

use super::K8sArgs;
use super::criteria::Criteria;
use super::scripts::GateScripts;
use super::subject::Subject;
use super::watcher::Watcher;
use crate::engine::{Policy, Probe};
use crate::inputs::{Inputs, Reloaded};
use crate::kubernetes::{Api, Cached, Cluster, Collection, Digest};
use crate::manifest::Fields;

/// Each error is a line in the cluster's audit log, so a denied verb is not asked for at once again.
pub const RETRY_DENIED_AFTER: Duration = Duration::from_secs(30);

pub struct GateContext {
    pub cluster: Cluster,
    /// `None` for all.
    pub namespace: Option<String>,
    pub namespace_is_missing: Cached<bool>,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub criteria: Arc<Criteria>,
    pub scripts: GateScripts,
    pub min: usize,
    pub quorum: Option<usize>,
    pub only_latest: bool,
    pub allow_missing: bool,
    /// For `--for delete`: a new object of the same name proves that the old one is gone.
    pub accepts_replacement: bool,
    pub is_inverted: bool,
}

impl GateContext {
    /// False if it may not know. A list in a namespace that does not exist is just empty.
    pub async fn lacks_namespace(&self, api: &Api<'_>) -> bool {
        let Some(name) = self
            .namespace
            .as_ref()
            .filter(|name| !self.cluster.runs_in(name))
        else {
            return false;
        };
        let ask = async {
            let namespaces = Collection {
                namespace: None,
                ..Collection::core("namespaces", "")
            };
            Ok(matches!(
                api.get(&namespaces, name, &Digest::new(Fields::of([]), drop))
                    .await,
                Ok(None)
            ))
        };
        let is_current = |is_missing: &bool, age| !is_missing && age < RETRY_DENIED_AFTER;
        self.namespace_is_missing.get(is_current, ask).await == Ok(true)
    }
}

/// A probe for each subject, in order.
pub fn probes(
    mut args: K8sArgs,
    criteria: Criteria,
    subjects: Vec<Reloaded<Subject>>,
    inputs: &Inputs,
    policy: &Policy,
) -> Vec<impl Probe + use<>> {
    let selects = args.selects();
    // `--stable-for` asks that the name stays free.
    let accepts_replacement =
        criteria.wants_deletion() && !selects && !policy.invert && policy.stable_for.is_none();
    let (is_inverted, quorum) = (policy.invert, policy.quorum.filter(|_| selects));
    let gate = inputs.defer("the kubeconfig or a health script", move || {
        let (scripts, cluster) = (
            args.scripts.load()?,
            Cluster::load_with(&args.cluster, &args.overrides)?,
        );
        Ok(GateContext {
            namespace: (!args.all_namespaces).then(|| {
                args.namespace
                    .unwrap_or_else(|| cluster.namespace().to_owned())
            }),
            namespace_is_missing: Cached::default(),
            cluster,
            labels: args.selector.pop(),
            fields: args.field_selector.pop(),
            criteria: Arc::new(criteria),
            scripts: GateScripts::new(scripts, args.scripts.argocd_cm),
            min: args.min.unwrap_or(1),
            quorum,
            only_latest: args.latest,
            allow_missing: args.allow_missing,
            accepts_replacement,
            is_inverted,
        })
    });
    subjects
        .into_iter()
        .map(|subject| Watcher::new(gate.clone(), subject))
        .collect()
}
