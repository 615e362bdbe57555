//! What to do about a finding.

use std::fmt;

use super::resource::Resource;
use crate::manifest::hooks::{ARGOCD_HOOK, ARGOCD_WAVE, HELM_HOOK, HELM_WEIGHT};
use crate::manifest::kinds::{CONFIG_MAP, JOB, POD, PRIORITY_CLASS, RBAC, SECRET, SERVICE_ACCOUNT};
use crate::manifest::{Installer, Phase, Step};

/// The advice of a finding.
pub enum Fix<'a> {
    /// Any one of these moves mends it.
    AnyMove(Vec<Move<'a>>),
    /// It takes all of these moves.
    AllMoves(Vec<Move<'a>>),
    /// A change that is no move, in words.
    Other(String),
}

/// Putting an object in another step.
pub struct Move<'a> {
    resource: &'a Resource<'a>,
    to: Step,
}

impl<'a> Fix<'a> {
    /// The ways to have `late` in place in time for `early`.
    pub fn reorder(early: &'a Resource<'a>, late: &'a Resource<'a>) -> Self {
        let moves = [Move::after(early, late), Move::before(late, early)];
        Self::AnyMove(moves.into_iter().flatten().collect())
    }
}

impl<'a> Move<'a> {
    /// To the first step at which `other` is there. Argo CD waits for nothing within a step, so
    /// that is the same one. Helm waits for each hook, so it is the next.
    pub fn after(resource: &'a Resource<'a>, other: &Resource<'_>) -> Option<Self> {
        let step = other.step()?;
        let to = match (step.installer, step.phase) {
            (Installer::Argocd, _) => step,
            (_, Phase::Main) => Step {
                phase: Phase::Post,
                wave: 0,
                ..step
            },
            _ => Step {
                wave: step.wave.saturating_add(1),
                ..step
            },
        };
        Self::new(resource, to)
    }

    /// To the last step that is in time for `other`.
    pub fn before(resource: &'a Resource<'a>, other: &Resource<'_>) -> Option<Self> {
        let step = other.step()?;
        let to = match step.installer {
            Installer::Argocd => step,
            Installer::Helm | Installer::HelmWait => Step {
                wave: step.wave.saturating_sub(1),
                ..step
            },
        };
        Self::new(resource, to)
    }

    fn new(resource: &'a Resource<'a>, to: Step) -> Option<Self> {
        (to.phase == Phase::Main || can_be_hook(resource)).then_some(Self { resource, to })
    }
}

/// A hook is deleted before each run, so a workload or a claim is never made one.
fn can_be_hook(resource: &Resource<'_>) -> bool {
    resource.is_hook
        || resource.kind().group == RBAC
        || matches!(
            resource.kind(),
            CONFIG_MAP | JOB | POD | PRIORITY_CLASS | SECRET | SERVICE_ACCOUNT
        )
}

impl fmt::Display for Fix<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (moves, separator) = match self {
            Self::AnyMove(moves) => (moves, "; or "),
            Self::AllMoves(moves) => (moves, ", and "),
            Self::Other(advice) => return formatter.write_str(advice),
        };
        let moves: Vec<String> = moves.iter().map(Move::to_string).collect();
        formatter.write_str(&moves.join(separator))
    }
}

/// The change to the object's annotations.
impl fmt::Display for Move<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = &self.resource.id;
        let (hook, wave) = match (self.to.installer, self.to.phase) {
            (Installer::Argocd, _) => (ARGOCD_HOOK, ARGOCD_WAVE),
            (_, Phase::Main) => return write!(formatter, "remove {HELM_HOOK} from {id}"),
            _ => (HELM_HOOK, HELM_WEIGHT),
        };
        write!(formatter, "annotate {id} with ")?;
        if self
            .resource
            .step()
            .is_none_or(|own| own.phase != self.to.phase)
        {
            write!(formatter, "{hook}: {} and ", self.to.hook())?;
        }
        write!(formatter, "{wave}: \"{}\"", self.to.wave)
    }
}
