//! The arguments of `k8s-condition`, and the targets that they make.

mod needs;

use super::criteria::Criteria;
use super::gate::{self, K8sGateOptions};
use super::kubectl;
use super::subject::Written;
use super::want::Want;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::{non_empty, unquoted};
use crate::engine::{Needs, Policy, Target};
use crate::health::ScriptArgs;
use crate::inputs::{Inputs, Reloaded, WeakensGate};
use crate::kubernetes::{ClusterArgs, KubeconfigOverrides};
use crate::manifest;
use crate::probes::shared::ProbeArgs;
use crate::probes::shared::client::{Client, ClientFlags, Dialect};

const EXAMPLES: &str = "\
Examples:
  waitfor k8s-condition terraform/agent-core --timeout 30m
  waitfor k8s-condition deployment/api job/migrate -n shop
  waitfor k8s-condition pods -l app=kafka --min 3
  waitfor k8s-condition jobs -l app=migrate --latest
  waitfor k8s-condition secret/wildcard-tls -n shared --for key=tls.crt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct K8sArgs {
    /// TYPE/NAME..., or TYPE NAME..., or TYPE,... with a selector; TYPE as for kubectl
    #[arg(value_name = "TYPE/NAME", required = true)]
    targets: Vec<Source>,

    /// The namespace [default: the context's, or the Pod's own]
    #[arg(short, long, value_parser = manifest::namespace, overrides_with = "namespace")]
    namespace: Option<String>,

    /// Select in all namespaces
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Select by labels
    #[arg(short = 'l', long, value_parser = selector)]
    selector: Vec<String>,

    /// Select by fields
    #[arg(long, value_name = "SELECTOR", value_parser = selector, hide_short_help = true)]
    field_selector: Vec<String>,

    /// Select every object of the type
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// healthy, condition=TYPE[=STATUS], jsonpath=EXPR, key=NAME, create or delete; repeatable
    #[arg(
        long = "for",
        value_name = "WHAT",
        default_value = "healthy",
        help_heading = "Checks"
    )]
    wants: Vec<Want>,

    /// End the run if condition=TYPE[=STATUS] or jsonpath=EXPR holds; repeatable
    #[arg(long, value_name = "WHAT", value_parser = Want::parse_failure, help_heading = "Checks")]
    fail_on: Vec<Want>,

    /// At least this many objects must be selected [default: 1]
    #[arg(long, value_name = "N", value_parser = |text: &str| text.parse::<usize>(), help_heading = "Checks", add = WeakensGate)]
    min: Option<usize>,

    /// Of the selected objects, only the newest counts
    #[arg(long, help_heading = "Checks", add = WeakensGate)]
    latest: bool,

    /// Accepted as name, wide, json or yaml; nothing is printed
    #[arg(id = "output", short = 'o', long, value_name = "FORMAT", value_parser = kubectl::output_format, hide_short_help = true, overrides_with = "output")]
    _output: Option<String>,

    /// Count a named object that does not exist as ready
    #[arg(long, help_heading = "Checks", add = WeakensGate)]
    allow_missing: bool,

    /// Accept a status whose observedGeneration is behind
    #[arg(long, help_heading = "Checks", hide_short_help = true, add = WeakensGate)]
    ignore_generation: bool,

    #[command(flatten)]
    scripts: ScriptArgs,

    #[command(flatten)]
    overrides: KubeconfigOverrides,
}

/// An empty one would select everything.
fn selector(text: &str) -> Result<String, &'static str> {
    non_empty(unquoted(text))
        .map(Into::into)
        .ok_or("it is empty; --all selects every object")
}

impl ProbeArgs for K8sArgs {
    const ABOUT: &str = "Wait for a Kubernetes object to be healthy, or to meet a condition";
    const ALIAS: Option<&str> = Some("k8s");
    const CLIENT_FLAGS: ClientFlags = kubectl::FLAGS;
    const DIALECT: Dialect = kubectl::dialect;
    const CLIENTS: &[Client] = kubectl::CLIENTS;

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command
            .mut_arg("attempt_timeout", |arg| arg.alias("request-timeout"))
            .mut_arg("argocd_cm_file", |arg| arg.hide_short_help(true))
            .mut_arg("health_dir", |arg| arg.hide_short_help(true))
    }

    fn targets(mut self, inputs: &Inputs, policy: &Policy) -> Result<Vec<Target>, Invalid> {
        let selects = self.selects();
        let written = Written::all_in(&self.targets, selects, inputs)?;
        let wants = std::mem::take(&mut self.wants);
        let fail_on = std::mem::take(&mut self.fail_on);
        let criteria = Criteria::new(wants, fail_on, self.ignore_generation, selects)?;
        if let Some(conflict) = self.conflict(selects, criteria.wants_deletion(), policy) {
            return Err(Invalid::new(conflict));
        }
        // This is asked before a token's variable is read, which forgets a token that is not known.
        let asks_own_cluster = self.cluster.is_pods_own(&self.overrides, inputs);
        self.overrides.read_variables(inputs)?;
        let selection = self.selection();
        let warnings = self.warnings(selects, policy);

        let mut names = Vec::new();
        let mut needs = Vec::new();
        let mut subjects = Vec::new();
        for written in written {
            names.push(format!("{}{selection}", written.name(inputs)?));
            let subject = Reloaded::new(inputs, move |inputs| written.read(inputs))?;
            needs.push(match asks_own_cluster {
                true => Needs::of(subject.preview(), |subject| {
                    self.needs(subject, &criteria, policy)
                }),
                false => Needs::nothing(),
            });
            subjects.push(subject);
        }
        // The ConfigMap is read once for the whole gate.
        if asks_own_cluster && let Some(first) = needs.first_mut() {
            first.rights.extend(self.right_to_scripts());
        }
        let probes = gate::probes(self, criteria, subjects, inputs, policy);
        let target = |((name, needs), probe)| Target {
            has_members: selects,
            warnings: warnings.clone(),
            needs,
            ..Target::new(name, probe)
        };
        Ok(names
            .into_iter()
            .zip(needs)
            .zip(probes)
            .map(target)
            .collect())
    }
}

impl K8sArgs {
    /// Whether the targets are types to select from, and not names.
    fn selects(&self) -> bool {
        self.all || !self.selector.is_empty() || !self.field_selector.is_empty()
    }

    fn conflict(
        &self,
        selects: bool,
        wants_deletion: bool,
        policy: &Policy,
    ) -> Option<&'static str> {
        let has_quorum = selects && policy.quorum.is_some();
        let conflicts = [
            (
                selects && self.allow_missing,
                "--allow-missing is for names; a selector takes --min 0",
            ),
            (
                !selects && self.min.is_some(),
                "--min needs a selector or --all",
            ),
            (
                !selects && self.all_namespaces,
                "--all-namespaces needs a selector or --all",
            ),
            (
                !selects && self.latest,
                "--latest needs a selector or --all",
            ),
            (
                wants_deletion && self.min.is_some(),
                "--min does not go with --for delete",
            ),
            (
                self.latest && self.min > Some(1),
                "--latest counts one object, so --min cannot be above 1",
            ),
            (
                self.latest && has_quorum,
                "--latest counts one object, so it does not go with --quorum",
            ),
            (
                has_quorum && (wants_deletion || policy.invert),
                "--quorum counts a selector's ready members, so it does not go with --for delete or --invert",
            ),
        ];
        conflicts
            .into_iter()
            .find_map(|(applies, message)| applies.then_some(message))
    }

    /// What follows the type in a target's name.
    fn selection(&self) -> String {
        let labels = self.selector.last().map(|labels| format!(" -l {labels}"));
        let fields = self
            .field_selector
            .last()
            .map(|fields| format!(" {fields}"));
        let scope = match self.all_namespaces {
            true => Some(" -A".into()),
            false => self
                .namespace
                .as_ref()
                .map(|namespace| format!(" -n {namespace}")),
        };
        [labels, fields, scope].into_iter().flatten().collect()
    }

    fn warnings(&self, selects: bool, policy: &Policy) -> Vec<String> {
        let only_last = |flag| {
            format!("only the last {flag} counts, as in kubectl; for all, join them with commas")
        };
        let warnings = [
            (self.selector.len() > 1).then(|| only_last("-l")),
            (self.field_selector.len() > 1).then(|| only_last("--field-selector")),
            (selects && policy.any).then(|| {
                "a selector is one target, so --any needs all its members; --quorum 1 needs one"
                    .into()
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}

impl From<K8sArgs> for K8sGateOptions {
    fn from(mut args: K8sArgs) -> Self {
        Self {
            selects: args.selects(),
            namespace: args.namespace,
            all_namespaces: args.all_namespaces,
            labels: args.selector.pop(),
            fields: args.field_selector.pop(),
            min: args.min,
            only_latest: args.latest,
            allow_missing: args.allow_missing,
            scripts: args.scripts,
            cluster: args.cluster,
            overrides: args.overrides,
        }
    }
}
