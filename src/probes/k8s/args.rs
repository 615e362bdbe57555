//! The arguments of `k8s-condition`, and the targets that they make.

mod needs;

use super::criteria::Criteria;
use super::gate::{self, K8sGateOptions};
use super::kubectl;
use super::subject::WrittenSubject;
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

/// The arguments of `waitfor k8s-condition`.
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
    #[arg(
        long,
        value_name = "N",
        value_parser = |text: &str| text.parse::<usize>(),
        help_heading = "Checks",
        add = WeakensGate
    )]
    min: Option<usize>,

    /// Of the selected objects, only the newest counts
    #[arg(long, help_heading = "Checks", add = WeakensGate)]
    latest: bool,

    /// Accepted as name, wide, json or yaml; nothing is printed
    #[arg(
        id = "output",
        short = 'o',
        long,
        value_name = "FORMAT",
        value_parser = kubectl::output_format,
        hide_short_help = true,
        overrides_with = "output"
    )]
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

/// What is said of a target, apart from its probe.
struct TargetDescription {
    name: String,
    needs: Needs,
}

/// Refuses an empty selector, which would select everything.
fn selector(text: &str) -> Result<String, &'static str> {
    match non_empty(unquoted(text)) {
        Some(selector) => Ok(selector.into()),
        None => Err("it is empty; --all selects every object"),
    }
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
        let written = WrittenSubject::all_in(&self.targets, selects, inputs)?;
        let wants = std::mem::take(&mut self.wants);
        let fail_on = std::mem::take(&mut self.fail_on);
        let criteria = Criteria::new(wants, fail_on, self.ignore_generation, selects)?;
        self.check_selection_flags()?;
        self.check_counting_flags(&criteria, policy)?;
        // Ask this first: `read_variables` drops a token or a user whose value is not known.
        let asks_own_cluster = self.cluster.is_pods_own(&self.overrides, inputs);
        self.overrides.read_variables(inputs)?;
        let name_suffix = self.name_suffix();
        let warnings = self.warnings(policy);

        let mut descriptions = Vec::new();
        let mut subjects = Vec::new();
        for written in written {
            let name = written.name(inputs)? + &name_suffix;
            let subject = Reloaded::new(inputs, move |inputs| written.read(inputs))?;
            let needs = if asks_own_cluster {
                Needs::of(subject.preview(), |subject| {
                    self.needs(subject, &criteria, policy)
                })
            } else {
                Needs::nothing()
            };
            descriptions.push(TargetDescription { name, needs });
            subjects.push(subject);
        }
        // The ConfigMap of `--argocd-cm` is read once for the whole gate, so one target states it.
        if asks_own_cluster && let Some(first) = descriptions.first_mut() {
            first.needs.rights.extend(self.right_to_scripts());
        }

        let probes = gate::probes(self, criteria, subjects, inputs, policy);
        let mut targets = Vec::new();
        for (description, probe) in descriptions.into_iter().zip(probes) {
            targets.push(Target {
                has_members: selects,
                warnings: warnings.clone(),
                needs: description.needs,
                ..Target::new(description.name, probe)
            });
        }
        Ok(targets)
    }
}

impl K8sArgs {
    /// Whether the targets are types to select from, and not names.
    fn selects(&self) -> bool {
        self.all || !self.selector.is_empty() || !self.field_selector.is_empty()
    }

    /// Refuses a flag that is only for names together with a selector, and the other way round.
    fn check_selection_flags(&self) -> Result<(), Invalid> {
        let selects = self.selects();
        let problem = if selects && self.allow_missing {
            "--allow-missing is for names; a selector takes --min 0"
        } else if !selects && self.min.is_some() {
            "--min needs a selector or --all"
        } else if !selects && self.all_namespaces {
            "--all-namespaces needs a selector or --all"
        } else if !selects && self.latest {
            "--latest needs a selector or --all"
        } else {
            return Ok(());
        };
        Err(Invalid::new(problem))
    }

    /// Refuses flags that disagree on how many of a selector's members must be ready.
    fn check_counting_flags(&self, criteria: &Criteria, policy: &Policy) -> Result<(), Invalid> {
        let wants_deletion = criteria.wants_deletion();
        let has_quorum = self.selects() && policy.quorum.is_some();
        let problem = if wants_deletion && self.min.is_some() {
            "--min does not go with --for delete"
        } else if self.latest && self.min.is_some_and(|min| min > 1) {
            "--latest counts one object, so --min cannot be above 1"
        } else if self.latest && has_quorum {
            "--latest counts one object, so it does not go with --quorum"
        } else if has_quorum && (wants_deletion || policy.invert) {
            "--quorum counts a selector's ready members, \
             so it does not go with --for delete or --invert"
        } else {
            return Ok(());
        };
        Err(Invalid::new(problem))
    }

    /// Returns the end of each target's name: the selectors and the namespace.
    fn name_suffix(&self) -> String {
        let mut suffix = String::new();
        if let Some(labels) = self.selector.last() {
            suffix += &format!(" -l {labels}");
        }
        if let Some(fields) = self.field_selector.last() {
            suffix += &format!(" {fields}");
        }
        if self.all_namespaces {
            suffix += " -A";
        } else if let Some(namespace) = &self.namespace {
            suffix += &format!(" -n {namespace}");
        }
        suffix
    }

    /// Returns a warning for each flag that does not do what it may seem to.
    fn warnings(&self, policy: &Policy) -> Vec<String> {
        let only_last = |flag| {
            format!("only the last {flag} counts, as in kubectl; for all, join them with commas")
        };
        let mut warnings = Vec::new();
        if self.selector.len() > 1 {
            warnings.push(only_last("-l"));
        }
        if self.field_selector.len() > 1 {
            warnings.push(only_last("--field-selector"));
        }
        if self.selects() && policy.any {
            let warning =
                "a selector is one target, so --any needs all its members; --quorum 1 needs one";
            warnings.push(warning.into());
        }
        warnings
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
