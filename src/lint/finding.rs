//! What a rule reports, and the wording that the rules share.

use std::fmt;

use super::kinds::{CONFIG_MAP, JOB, POD, PRIORITY_CLASS, RBAC, SECRET, SERVICE_ACCOUNT};
use super::resource::Resource;
use super::step::{ARGOCD_HOOK, ARGOCD_WAVE, Engine, HELM_HOOK, HELM_WEIGHT, Phase, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Note,
}

pub struct Finding<'a> {
    pub level: Level,
    pub subject: &'a Resource<'a>,
    /// The object at the other end of the fault.
    pub other: Option<&'a Resource<'a>>,
    /// What is wrong, with both objects and their steps.
    pub summary: String,
    /// What will happen, and when. Whole sentences.
    pub effect: String,
    pub fix: String,
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// The sentences for an install that stops at `early`, because of `why`.
pub fn deadlock(early: &Resource<'_>, late: &Resource<'_>, engine: Engine, why: &str) -> String {
    let run = engine.run();
    let tie = match early.step().zip(late.step()) {
        Some((early, late)) if (early.phase, early.wave) == (late.phase, late.wave) => {
            " Helm runs the hooks of one weight one at a time, by name."
        }
        _ => "",
    };
    format!(
        "A first {run} never gets to {}: {engine} waits for {}, {why}.{tie} A cluster that has it already does not show this.",
        late.id, early.id
    )
}

/// The ways to have `late` in place in time for `early`.
pub fn reorder(early: &Resource<'_>, late: &Resource<'_>) -> String {
    let ways: Vec<String> = [move_after(early, late), move_before(late, early)]
        .into_iter()
        .flatten()
        .collect();
    ways.join("; or ")
}

/// Argo CD waits for nothing within a step, so the same step will do. Helm waits for each hook.
pub fn move_after(resource: &Resource<'_>, other: &Resource<'_>) -> Option<String> {
    let step = other.step()?;
    let (phase, wave) = match (step.engine, step.phase) {
        (Engine::Argocd, _) => (step.phase, step.wave),
        (_, Phase::Main) => (Phase::Post, 0),
        _ => (step.phase, step.wave.saturating_add(1)),
    };
    move_to(
        resource,
        Step {
            phase,
            wave,
            ..step
        },
    )
}

pub fn move_before(resource: &Resource<'_>, other: &Resource<'_>) -> Option<String> {
    let step = other.step()?;
    move_to(
        resource,
        Step {
            wave: step
                .wave
                .saturating_sub((step.engine != Engine::Argocd).into()),
            ..step
        },
    )
}

/// A workload or a claim is never made a hook, since a hook is deleted before each run.
fn move_to(resource: &Resource<'_>, step: Step) -> Option<String> {
    let can_be_hook = resource.is_hook
        || resource.kind().group == RBAC
        || matches!(
            resource.kind(),
            CONFIG_MAP | JOB | POD | PRIORITY_CLASS | SECRET | SERVICE_ACCOUNT
        );
    let (id, own_phase) = (&resource.id, resource.step().map(|own| own.phase));
    let (hook, wave) = match (step.engine, step.phase) {
        (_, Phase::Pre | Phase::Post) if !can_be_hook => return None,
        (Engine::Argocd, _) => (ARGOCD_HOOK, ARGOCD_WAVE),
        (_, Phase::Main) => return Some(format!("remove {HELM_HOOK} from {id}")),
        _ => (HELM_HOOK, HELM_WEIGHT),
    };
    let phase = if own_phase == Some(step.phase) {
        String::new()
    } else {
        format!("{hook}: {} and ", step.hook())
    };
    Some(format!(
        "annotate {id} with {phase}{wave}: \"{}\"",
        step.wave
    ))
}
