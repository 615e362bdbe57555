//! When an engine applies an object at a first install, as Argo CD 3 and Helm 4 decide it.

use std::fmt;

use super::resource::scalar;
use crate::manifest::Object;

pub const ARGOCD_HOOK: &str = "argocd.argoproj.io/hook";
pub const ARGOCD_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const HELM_HOOK: &str = "helm.sh/hook";
pub const HELM_WEIGHT: &str = "helm.sh/hook-weight";

pub const ARGOCD_HOOKS: [&str; 7] = [
    "PreSync",
    "Sync",
    "PostSync",
    "SyncFail",
    "Skip",
    "PreDelete",
    "PostDelete",
];
pub const HELM_HOOKS: [&str; 10] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "pre-delete",
    "post-delete",
    "test",
    "test-success",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Engine {
    Argocd,
    Helm,
    HelmWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Pre,
    Main,
    Post,
}

/// What is applied together. The next step starts when the engine has stopped waiting for this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub phase: Phase,
    /// Under Helm, a hook's weight.
    pub wave: i64,
    /// Helm runs the hooks of one weight one at a time.
    pub turn: usize,
    pub engine: Engine,
}

/// Where an object's own annotations put it.
pub struct Placement {
    /// In order. None for what a first install leaves out, such as a test.
    pub steps: Vec<Step>,
    pub is_hook: bool,
}

pub fn annotation(object: Object<'_>, key: &str) -> Option<String> {
    object.field("metadata.annotations").get(key).map(scalar)
}

pub fn comma_separated(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim)
}

impl Engine {
    pub fn place(self, object: Object<'_>) -> Placement {
        let number = |key| annotation(object, key)?.parse::<i64>().ok();
        let (hook_phases, wave) = match self {
            Self::Argocd => (
                argocd_phases(object),
                number(ARGOCD_WAVE).or(number(HELM_WEIGHT)),
            ),
            Self::Helm | Self::HelmWait => match helm_phases(object) {
                None => (None, None),
                phases => (phases, number(HELM_WEIGHT)),
            },
        };
        let is_hook = hook_phases.is_some();
        let mut phases = hook_phases.unwrap_or(vec![Phase::Main]);
        phases.sort();
        phases.dedup();
        let step = |phase| Step {
            phase,
            wave: wave.unwrap_or(0),
            turn: 0,
            engine: self,
        };
        Placement {
            steps: phases.into_iter().map(step).collect(),
            is_hook,
        }
    }

    /// The word for one run of it.
    pub fn run(self) -> &'static str {
        if self == Self::Argocd {
            "sync"
        } else {
            "install"
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Argocd => "Argo CD",
            Self::Helm => "Helm",
            Self::HelmWait => "helm --wait",
        })
    }
}

/// `None` for an object that is no hook.
fn argocd_phases(object: Object<'_>) -> Option<Vec<Phase>> {
    let (own, helm) = (
        annotation(object, ARGOCD_HOOK),
        annotation(object, HELM_HOOK),
    );
    if own.is_none() && helm.as_deref().is_none_or(|hooks| hooks == "crd-install") {
        return None;
    }
    let (own, helm) = (own.unwrap_or_default(), helm.unwrap_or_default());
    // The hooks of deletion do not overrule Helm's.
    let has_own =
        comma_separated(&own).any(|hook| ARGOCD_HOOKS.contains(&hook) && !hook.ends_with("Delete"));
    let phase = |hook| match (has_own, hook) {
        (true, "PreSync") | (false, "pre-install" | "pre-upgrade") => Some(Phase::Pre),
        (true, "Sync") => Some(Phase::Main),
        (true, "PostSync") | (false, "post-install" | "post-upgrade") => Some(Phase::Post),
        _ => None,
    };
    Some(
        comma_separated(if has_own { &own } else { &helm })
            .filter_map(phase)
            .collect(),
    )
}

/// Helm drops an object if any one of its hooks is unknown.
fn helm_phases(object: Object<'_>) -> Option<Vec<Phase>> {
    let hooks = annotation(object, HELM_HOOK)?.to_lowercase();
    let is_valid = comma_separated(&hooks).all(|hook| HELM_HOOKS.contains(&hook));
    let phase = |hook| match hook {
        "pre-install" if is_valid => Some(Phase::Pre),
        "post-install" if is_valid => Some(Phase::Post),
        _ => None,
    };
    Some(comma_separated(&hooks).filter_map(phase).collect())
}

impl Step {
    /// The value of the hook annotation.
    pub fn hook(self) -> &'static str {
        match (self.engine, self.phase) {
            (Engine::Argocd, Phase::Pre) => "PreSync",
            (Engine::Argocd, Phase::Main) => "Sync",
            (Engine::Argocd, Phase::Post) => "PostSync",
            (_, Phase::Pre) => "pre-install",
            (_, Phase::Main) => "install",
            (_, Phase::Post) => "post-install",
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.engine, self.phase) {
            (Engine::Argocd, _) => write!(formatter, "{} wave {}", self.hook(), self.wave),
            (_, Phase::Main) => formatter.write_str("main install"),
            _ => write!(formatter, "{} weight {}", self.hook(), self.wave),
        }
    }
}
