//! A Pod that the engine waits for cannot start without something of a later step.

use super::Rule;
use crate::lint::finding::{Finding, Level, deadlock, reorder};
use crate::lint::install::Install;

pub const RULE: Rule = Rule {
    name: "needs-later",
    check,
};

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in install.blocking() {
        let subject = workload.resource;
        for need in workload.needs() {
            let late = install
                .providers
                .of(&need.id)
                .filter(|found| install.providers.is_too_late(found, subject));
            let Some(provided) = late else { continue };
            let (level, verb, effect) = if need.is_unmounted {
                let effect = format!(
                    "No container mounts it, so the Pod starts. A first {} hangs once one does, such as an injected sidecar.",
                    install.engine().run()
                );
                (Level::Warning, "has a volume from", effect)
            } else {
                (
                    Level::Error,
                    "needs",
                    deadlock(
                        subject,
                        provided.provider,
                        install.engine(),
                        "whose Pod cannot start",
                    ),
                )
            };
            findings.push(Finding {
                level,
                subject,
                other: Some(provided.provider),
                summary: format!("{subject} {verb} {}", provided.too_late()),
                effect,
                fix: reorder(subject, provided.provider),
            });
        }
    }
    findings
}
