//! A wait loop in a script, and the call of waitfor that replaces it.

use super::Rule;
use crate::lint::environment::{replace_references, sole_reference};
use crate::lint::finding::{Finding, Level};
use crate::lint::install::Install;
use crate::lint::shell::WaitLoop;
use crate::lint::workload::clients::check_of;
use crate::lint::workload::{Container, Workload};

pub const RULE: Rule = Rule {
    name: "shell-loop",
    check,
};

/// The options that take `env:NAME`, beside the targets.
const READ_VARIABLES: [&str; 6] = ["host", "port", "user", "username", "password", "dbname"];
/// A part of a URL's path that is this long may be a token.
const TOKEN_BYTES: usize = 20;

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in &install.workloads {
        for container in &workload.containers {
            findings.extend(
                container
                    .script
                    .loops
                    .iter()
                    .map(|wait| note(install, workload, container, wait)),
            );
        }
    }
    findings
}

fn note<'a>(
    install: &Install<'a>,
    workload: &Workload<'a>,
    container: &Container<'a>,
    wait: &WaitLoop,
) -> Finding<'a> {
    let subject = workload.resource;
    let paths = [
        "spec.activeDeadlineSeconds",
        "spec.jobTemplate.spec.activeDeadlineSeconds",
    ];
    let deadline = paths
        .iter()
        .find_map(|path| subject.object.number(path))
        .or(workload.pod.number(paths[0]));
    let (limit, effect) = match (wait.has_limit, deadline) {
        (true, _) => (
            "with a deadline of its own".into(),
            "It gives up in time, but may not say why.",
        ),
        (false, Some(seconds)) => (
            format!("whose only deadline is activeDeadlineSeconds: {seconds}"),
            "That deadline ends the Pod from outside, so nothing says what was not ready.",
        ),
        (false, None) => (
            "with no deadline".into(),
            "If what it waits for never comes, it loops for ever.",
        ),
    };
    let fix = match replacement(install, container, wait) {
        Some(call) => format!("replace it with a container that runs `waitfor {call}`"),
        None => "replace it with a waitfor gate; waitfor --help lists the probes".into(),
    };
    Finding {
        level: Level::Note,
        subject,
        other: None,
        summary: format!(
            "container {} of {subject} has a wait loop {limit}",
            container.name()
        ),
        effect: effect.into(),
        fix,
    }
}

/// The arguments for a container, where `$(NAME)` is Kubernetes' reference to a variable.
fn replacement(
    install: &Install<'_>,
    container: &Container<'_>,
    wait: &WaitLoop,
) -> Option<String> {
    let command = wait.checks.first().filter(|_| wait.is_plain)?;
    let gate = check_of(command, &container.environment)
        .filter(|check| check.is_exact)?
        .gate;
    let word = |template: &str, reads_variables: bool| match sole_reference(template) {
        Some(name) if reads_variables => Some(format!("env:{name}")),
        _ if (gate.probe == "http" || template.contains("://")) && may_hold_token(template) => None,
        _ => is_safe_to_print(template).then(|| template.to_owned()),
    };
    let mut words = vec![gate.probe.clone()];
    for target in &gate.targets {
        words.push(word(target, gate.probe != "file")?);
    }
    for (name, value) in &gate.options {
        words.push(match (name.as_str(), gate.probe.as_str()) {
            ("host", _) => "-h".into(),
            ("port", "postgres") => "-p".into(),
            ("username", _) => "-U".into(),
            ("dbname", _) => "-d".into(),
            ("namespace", _) => "-n".into(),
            _ => format!("--{name}"),
        });
        match name.as_str() {
            "head" | "insecure" | "no-follow" | "all" | "any-member" => {}
            "for" | "selector" => words.push(
                value
                    .split(['=', ','])
                    .all(is_safe_to_print)
                    .then(|| value.clone())?,
            ),
            _ => words.push(word(value, READ_VARIABLES.contains(&name.as_str()))?),
        }
    }
    let (parsed, _) = install
        .settings
        .parser
        .read(&words, &container.environment, false);
    let quoted = |word: &String| {
        if word.contains('$') {
            format!("'{word}'")
        } else {
            word.clone()
        }
    };
    parsed
        .error
        .is_none()
        .then(|| words.iter().map(quoted).collect::<Vec<_>>().join(" "))
}

/// These characters need no quotes, and cannot spell a login or a query.
fn is_safe_to_print(template: &str) -> bool {
    let text = without_references(template);
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._:/-,".contains(c))
}

fn may_hold_token(url: &str) -> bool {
    let text = without_references(url);
    let host_and_path = text
        .split_once("://")
        .map_or(text.as_str(), |(_, rest)| rest);
    host_and_path
        .split('/')
        .skip(1)
        .any(|part| part.len() >= TOKEN_BYTES)
}

fn without_references(template: &str) -> String {
    replace_references(template, |_| Some("x".into()))
}
