//! An object cannot turn Healthy, because it points at something of a later step.

use std::collections::HashSet;

use super::Rule;
use crate::lint::finding::{Finding, Level, deadlock, reorder};
use crate::lint::install::Install;
use crate::lint::providers::Provided;
use crate::lint::step::Engine;

pub const RULE: Rule = Rule {
    name: "health-needs-later",
    check,
};

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    if install.engine() != Engine::Argocd {
        return findings;
    }
    // What another check than Argo CD's own asks for is not known.
    for subject in install
        .resources
        .installed()
        .filter(|resource| !install.has_script(resource.kind()))
    {
        let mut seen = HashSet::new();
        for (reference, entries) in install.references(subject) {
            let count = entries.len();
            let is_late =
                |provided: &Provided<'a>| install.providers.is_too_late(provided, subject);
            let late: Vec<Provided<'a>> = entries.into_iter().flatten().filter(is_late).collect();
            if reference.one_is_enough && late.len() < count {
                continue;
            }
            let why = if reference.degrades {
                "which turns Degraded and fails the sync"
            } else {
                "which stays Progressing"
            };
            let finding = |provided: Provided<'a>| Finding {
                level: Level::Error,
                subject,
                other: Some(provided.provider),
                summary: format!("{subject} points at {}", provided.too_late()),
                effect: deadlock(subject, provided.provider, Engine::Argocd, why),
                fix: reorder(subject, provided.provider),
            };
            findings.extend(
                late.into_iter()
                    .filter(|provided| seen.insert(provided.provider.index))
                    .map(finding),
            );
        }
    }
    findings
}
