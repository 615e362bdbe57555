//! Finds the deadlocks of a first install in rendered manifests, offline.
//!
//! `resource` puts the objects in the engine's steps. `workload` reads what each Pod needs and waits for,
//! and `providers` which object brings each thing about. A rule compares the steps of the two. A false error
//! is worse than a miss, so whatever the input does not settle gives no finding, or at most a warning.

mod access;
mod environment;
mod finding;
mod install;
mod kinds;
mod output;
mod providers;
mod resource;
mod rules;
mod shell;
mod step;
mod tables;
mod workload;

pub use self::environment::STAND_IN;
use self::finding::{Finding, Level};
use self::install::Install;
pub use self::output::Output;
use self::resource::Resources;
use self::rules::RULES;
pub use self::step::Engine;
pub use self::workload::call::{CallParser, Gate, Parsed};
use crate::health::Scripts;
use crate::manifest::Manifest;

/// As for kubectl and `helm template`.
const DEFAULT_NAMESPACE: &str = "default";

pub struct Settings {
    pub engine: Engine,
    /// Of the objects that name none.
    pub namespace: Option<String>,
    pub scripts: Scripts,
    /// Names of rules.
    pub ignored: Vec<String>,
    pub parser: CallParser,
}

pub struct Report {
    pub text: String,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Some workloads, Services or Secrets name a namespace, and it is not known whether the rest share it.
    pub needs_namespace: bool,
}

/// A finding, with the name of its rule.
type Reported<'a> = (&'static str, Finding<'a>);

pub fn rule_names() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.name)
}

pub fn lint(manifests: &[Manifest], settings: &Settings, output: Output) -> Report {
    let namespace = settings.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    let resources = Resources::new(manifests, settings.engine, namespace);
    let install = Install::new(&resources, settings);
    let findings = rules::check(&install);
    let count = |level: Level| {
        findings
            .iter()
            .filter(|(_, finding)| finding.level == level)
            .count()
    };

    let mut core = resources.installed().filter(|resource| {
        matches!(resource.kind().group, "" | "apps" | "batch")
            && !resource.kind().is_cluster_scoped()
    });
    let has_unnamed = core.clone().any(|resource| !resource.names_namespace());
    Report {
        text: output.write(&install, &findings),
        errors: count(Level::Error),
        warnings: count(Level::Warning),
        notes: count(Level::Note),
        needs_namespace: settings.namespace.is_none()
            && has_unnamed
            && core.any(|resource| resource.namespace() != namespace),
    }
}
