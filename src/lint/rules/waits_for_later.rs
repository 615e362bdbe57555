//! A Pod that the engine waits for is itself waiting for something of a later step.

use std::collections::HashSet;

use super::Rule;
use crate::lint::finding::{Finding, Level, deadlock, move_after, reorder};
use crate::lint::install::Install;
use crate::lint::kinds::{SERVICE, SUBSCRIPTION};
use crate::lint::providers::Provided;
use crate::lint::shell::Effect;
use crate::lint::workload::Workload;
use crate::lint::workload::waits::hosts_in;

pub const RULE: Rule = Rule {
    name: "waits-for-later",
    check,
};

/// A variable names a database if its name has a word of each list.
const DATABASE_WORDS: [&str; 9] = [
    "DATABASE",
    "DATASOURCE",
    "DATASTORE",
    "DB",
    "MARIADB",
    "MYSQL",
    "PG",
    "POSTGRES",
    "POSTGRESQL",
];
const ADDRESS_WORDS: [&str; 6] = ["ADDR", "ADDRESS", "HOST", "HOSTNAME", "URI", "URL"];

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    let operator = install
        .resources
        .installed()
        .find(|resource| resource.kind() == SUBSCRIPTION);
    for workload in install.blocking() {
        let has_operator = operator.is_some_and(|operator| !operator.is_after(workload.resource));
        let mut own = by_waits(install, workload, has_operator);
        if workload.runs_to_completion() {
            own.extend(by_variables(install, workload));
        }
        // One for each provider, and the gravest.
        own.sort_by_key(|finding| finding.level);
        let mut seen = HashSet::new();
        findings.extend(
            own.into_iter()
                .filter(|finding| seen.insert(finding.other.map(|other| other.index))),
        );
    }
    findings
}

fn by_waits<'a>(
    install: &Install<'a>,
    workload: &Workload<'a>,
    has_operator: bool,
) -> Vec<Finding<'a>> {
    let (subject, engine) = (workload.resource, install.engine());
    let findings = workload.waits().filter_map(|(container, wait)| {
        let provided = wait
            .targets
            .iter()
            .map(|target| install.providers.of_target(target, subject.namespace()));
        let provided = first_late(install, workload, provided, wait.needed)?;
        let name = container.name();
        let stuck = |why: String| {
            (
                Level::Error,
                deadlock(subject, provided.provider, engine, &why),
            )
        };
        let (level, effect) = match wait.effect {
            Effect::Unknown => return None,
            // It is common to wait for an operator's default object, and then to apply one's own over it.
            Effect::Hangs | Effect::Fails if has_operator && !provided.id.kind.is_built_in() => (
                Level::Warning,
                format!(
                    "Unless an operator creates it, a first {} stops there.",
                    engine.run()
                ),
            ),
            Effect::Hangs => stuck(format!("whose container {name} loops for ever")),
            Effect::Fails => stuck(format!("whose container {name} times out and fails")),
            Effect::Delays => {
                let effect = format!(
                    "At a first {}, container {name} times out, and then goes on without it.",
                    engine.run()
                );
                (Level::Warning, effect)
            }
        };
        Some(Finding {
            level,
            subject,
            other: Some(provided.provider),
            summary: format!("{subject} waits for {}", provided.too_late()),
            effect,
            fix: fix(install, workload, &provided),
        })
    });
    findings.collect()
}

fn by_variables<'a>(install: &Install<'a>, workload: &Workload<'a>) -> Vec<Finding<'a>> {
    let (subject, mut findings) = (workload.resource, Vec::new());
    for container in &workload.containers {
        // A gate's variables are covered by its waits.
        let mut names: Vec<String> = container
            .environment
            .names()
            .filter(|name| container.calls.is_empty() && names_database(name))
            .collect();
        names.sort();
        for name in names {
            let hosts = hosts_in(&format!("$({name})"), &container.environment, workload);
            let provided = hosts
                .iter()
                .map(|host| install.providers.of_host(host, subject.namespace()));
            findings.extend(
                first_late(install, workload, provided, 1).map(|provided| Finding {
                    level: Level::Warning,
                    subject,
                    other: Some(provided.provider),
                    summary: format!("{name} of {subject} names {}", provided.too_late()),
                    effect: format!(
                        "If container {} connects to it, a first {} fails or hangs there.",
                        container.name(),
                        install.engine().run()
                    ),
                    fix: fix(install, workload, &provided),
                }),
            );
        }
    }
    findings
}

/// `None` if `needed` of the targets may come in time.
fn first_late<'a>(
    install: &Install<'a>,
    workload: &Workload<'a>,
    targets: impl ExactSizeIterator<Item = Option<Provided<'a>>>,
    needed: usize,
) -> Option<Provided<'a>> {
    let is_late =
        |provided: &Provided<'a>| install.providers.is_too_late(provided, workload.resource);
    let (all, late) = (
        targets.len(),
        targets.flatten().filter(is_late).collect::<Vec<_>>(),
    );
    let is_enough = all - late.len() >= needed;
    late.into_iter()
        .min_by_key(|provided| provided.provider.step())
        .filter(|_| !is_enough)
}

/// To move a Service, or only the workload behind it, may not be enough.
fn fix<'a>(install: &Install<'a>, workload: &Workload<'a>, provided: &Provided<'a>) -> String {
    let (waiter, service) = (workload.resource, install.providers.of(&provided.id));
    let is_late_service =
        provided.id.kind == SERVICE && service.is_some_and(|own| own.provider.is_after(waiter));
    move_after(waiter, provided.provider)
        .filter(|_| is_late_service)
        .unwrap_or_else(|| reorder(waiter, provided.provider))
}

fn names_database(variable: &str) -> bool {
    let variable = variable.to_uppercase();
    let has = |words: &[&str]| variable.split('_').any(|word| words.contains(&word));
    variable == "PGHOST" || has(&["DSN"]) || (has(&DATABASE_WORDS) && has(&ADDRESS_WORDS))
}
