//! Kubernetes objects.

mod causes;
mod criteria;
mod endpoints;
mod gate;
mod history;
mod judge;
mod members;
mod scripts;
mod subject;
mod view;
mod want;
mod watcher;

use std::sync::Arc;

use self::criteria::Criteria;
use self::gate::GateContext;
use self::scripts::GateScripts;
use self::subject::Written;
use self::want::Want;
use self::watcher::Watcher;
use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::{non_empty, unquoted};
use crate::engine::{Policy, Target};
use crate::health::ScriptArgs;
use crate::inputs::{Inputs, Reloaded};
use crate::kubernetes::{Cluster, ClusterArgs, Discovery};
use crate::manifest;

const EXAMPLES: &str = "\
Examples:
  waitfor k8s-condition terraform/agent-core --timeout 30m
  waitfor k8s-condition deployment/api job/migrate -n shop
  waitfor k8s-condition pods -l app=kafka --min 3
  waitfor k8s-condition secret/wildcard-tls -n shared --for key=tls.crt";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, visible_alias = "k8s")]
pub struct Args {
    /// TYPE/NAME..., or TYPE NAME..., or TYPE with a selector; TYPE as for kubectl
    #[arg(value_name = "TYPE/NAME", required = true)]
    targets: Vec<Source>,

    /// The namespace [default: the context's, or the Pod's own]
    #[arg(short, long, value_parser = manifest::namespace)]
    namespace: Option<String>,

    /// Select in all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,

    /// Select by labels
    #[arg(short = 'l', long, value_parser = selector)]
    selector: Option<String>,

    /// Select by fields
    #[arg(long, value_name = "SELECTOR", value_parser = selector)]
    field_selector: Option<String>,

    /// Select every object of the type
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    cluster: ClusterArgs,

    /// healthy, condition=TYPE[=STATUS], jsonpath=EXPR, key=NAME, create or delete; repeatable
    #[arg(long = "for", value_name = "WHAT", default_value = "healthy", help_heading = "Checks")]
    wants: Vec<Want>,

    /// End the run if condition=TYPE[=STATUS] or jsonpath=EXPR holds; repeatable
    #[arg(long, value_name = "WHAT", value_parser = Want::parse_failure, help_heading = "Checks")]
    fail_on: Vec<Want>,

    /// At least this many objects must be selected [default: 1]
    #[arg(long, value_name = "N", value_parser = |text: &str| text.parse::<usize>(), help_heading = "Checks")]
    min: Option<usize>,

    /// Count a named object that does not exist as ready
    #[arg(long, help_heading = "Checks")]
    allow_missing: bool,

    /// Accept a status whose observedGeneration is behind
    #[arg(long, help_heading = "Checks")]
    ignore_generation: bool,

    #[command(flatten)]
    scripts: ScriptArgs,
}

/// An empty one would select everything.
fn selector(text: &str) -> Result<String, &'static str> {
    non_empty(unquoted(text)).map(Into::into).ok_or("it is empty; --all selects every object")
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for a Kubernetes object to be healthy, or to meet a condition";

    fn targets(self, inputs: &Inputs, policy: &Policy) -> Result<Vec<Target>, Invalid> {
        let selects = self.all || self.selector.is_some() || self.field_selector.is_some();
        let subjects = Written::all_in(&self.targets, selects, inputs)?;
        let criteria = Criteria::new(self.wants, self.fail_on, self.ignore_generation, selects)?;
        match (selects, self.min) {
            (true, _) if self.allow_missing => {
                return Err(Invalid::new("--allow-missing is for names; a selector takes --min 0"));
            }
            (false, Some(_)) => return Err(Invalid::new("--min needs a selector or --all")),
            (false, _) if self.all_namespaces => {
                return Err(Invalid::new("--all-namespaces needs a selector or --all"));
            }
            (_, Some(_)) if criteria.wants_deletion() => {
                return Err(Invalid::new("--min does not go with --for delete"));
            }
            _ => {}
        }
        let scope = match (&self.namespace, self.all_namespaces) {
            (Some(namespace), _) => format!(" -n {namespace}"),
            (None, true) => " -A".into(),
            (None, false) => String::new(),
        };
        let selection = [
            self.selector.iter().map(|labels| format!(" -l {labels}")).collect::<String>(),
            self.field_selector.iter().map(|fields| format!(" {fields}")).collect(),
        ]
        .concat();

        // `--stable-for` asks that the name stays free.
        let accepts_replacement =
            criteria.wants_deletion() && !selects && !policy.invert && policy.stable_for.is_none();
        let is_inverted = policy.invert;
        let gate = inputs.defer("the kubeconfig or a health script", move || {
            let (scripts, cluster) = (self.scripts.load()?, Cluster::load(&self.cluster)?);
            Ok(GateContext {
                namespace: (!self.all_namespaces)
                    .then(|| self.namespace.unwrap_or_else(|| cluster.namespace().to_owned())),
                cluster,
                discovery: Discovery::default(),
                labels: self.selector,
                fields: self.field_selector,
                criteria: Arc::new(criteria),
                scripts: GateScripts::new(scripts, self.scripts.argocd_cm),
                min: self.min.unwrap_or(1),
                allow_missing: self.allow_missing,
                accepts_replacement,
                is_inverted,
            })
        });
        let target = |written: Written| {
            let name = format!("{}{selection}{scope}", written.name(inputs)?);
            let subject = Reloaded::new(inputs, move |inputs| written.read(inputs))?;
            Ok(Target::new(name, Watcher::new(gate.clone(), subject)))
        };
        subjects.into_iter().map(target).collect()
    }
}
