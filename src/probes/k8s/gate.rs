//! Making the probes of one gate.

use std::sync::Arc;

use super::context::GateContext;
use super::criteria::Criteria;
use super::scripts::GateScripts;
use super::sharing::SharedSets;
use super::subject::Subject;
use super::watcher::Watcher;
use crate::engine::{Policy, Probe};
use crate::health::ScriptArgs;
use crate::inputs::{Inputs, Reloaded};
use crate::kubernetes::{Cached, Cluster, ClusterArgs, KubeconfigOverrides};

/// What the flags of a gate say, apart from its targets and its checks.
pub struct K8sGateOptions {
    /// Whether the targets are types to select from, and not names.
    pub selects: bool,
    pub namespace: Option<String>,
    pub all_namespaces: bool,
    pub labels: Option<String>,
    pub fields: Option<String>,
    pub min: Option<usize>,
    pub only_latest: bool,
    pub allow_missing: bool,
    pub scripts: ScriptArgs,
    pub cluster: ClusterArgs,
    pub overrides: KubeconfigOverrides,
}

/// Makes a probe for each subject, in order.
pub fn probes<Options: Into<K8sGateOptions>>(
    options: Options,
    criteria: Criteria,
    subjects: Vec<Reloaded<Subject>>,
    inputs: &Inputs,
    policy: &Policy,
) -> Vec<impl Probe + use<Options>> {
    let options = options.into();
    // `--stable-for` asks that the name stays free, so a replacement does not satisfy it.
    let accepts_replacement = criteria.wants_deletion()
        && !options.selects
        && !policy.invert
        && policy.stable_for.is_none();
    let is_inverted = policy.invert;
    let quorum = policy.quorum.filter(|_| options.selects);
    let sets = SharedSets::new(subjects.iter().filter_map(Reloaded::preview));
    let gate = inputs.defer("the kubeconfig or a health script", move || {
        let scripts = options.scripts.load()?;
        let cluster = Cluster::load_with(&options.cluster, &options.overrides)?;
        let namespace = options
            .namespace
            .unwrap_or_else(|| cluster.namespace().to_owned());
        Ok(GateContext {
            cluster,
            namespace: (!options.all_namespaces).then_some(namespace),
            namespace_is_missing: Cached::default(),
            labels: options.labels,
            fields: options.fields,
            criteria: Arc::new(criteria),
            scripts: GateScripts::new(scripts, options.scripts.argocd_cm),
            sets,
            min: options.min.unwrap_or(1),
            quorum,
            only_latest: options.only_latest,
            allow_missing: options.allow_missing,
            accepts_replacement,
            is_inverted,
        })
    });
    subjects
        .into_iter()
        .map(|subject| Watcher::new(gate.clone(), subject))
        .collect()
}
