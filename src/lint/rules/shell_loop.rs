//! The rule `shell-loop`.

use super::rule::Rule;
use crate::lint::extract::clients::FoundClient;
use crate::lint::extract::container::Container;
use crate::lint::extract::workload::Workload;
use crate::lint::finding::{Finding, Level};
use crate::lint::fix::Fix;
use crate::lint::graph::Graph;
use crate::lint::shell::WaitLoop;

pub const RULE: Rule = Rule {
    name: "shell-loop",
    description: "A script has a wait loop, which a gate could replace",
    check,
};

fn check<'a>(graph: &Graph<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in &graph.workloads {
        for container in &workload.containers {
            let loops = container.script.loops.iter();
            findings.extend(loops.map(|wait_loop| note(graph, workload, container, wait_loop)));
        }
    }
    findings
}

fn note<'a>(
    graph: &Graph<'a>,
    workload: &Workload<'a>,
    container: &Container<'a>,
    wait_loop: &WaitLoop,
) -> Finding<'a> {
    let subject = workload.resource;
    let (limit, effect) = if wait_loop.has_limit {
        (
            "with a deadline of its own".into(),
            "It gives up in time, but may not say why.",
        )
    } else if let Some(seconds) = active_deadline(workload) {
        (
            format!("whose only deadline is activeDeadlineSeconds: {seconds}"),
            "That deadline ends the Pod from outside, so nothing says what was not ready.",
        )
    } else {
        (
            "with no deadline".into(),
            "If what it waits for never comes, it loops for ever.",
        )
    };
    let fix = match replacement(graph, container, wait_loop) {
        Some(call) => format!("replace it with a container that runs `waitfor {call}`"),
        None => "replace it with a waitfor gate; waitfor --help lists the probes".into(),
    };
    Finding {
        level: Level::Note,
        subject,
        field: container.command_field(),
        other: None,
        summary: format!(
            "container {} of {subject} has a wait loop {limit}",
            container.quoted_name()
        ),
        effect: effect.into(),
        fix: Fix::Other(fix),
    }
}

/// The `activeDeadlineSeconds` of a Job, of a CronJob's Jobs, or of the Pod.
fn active_deadline(workload: &Workload<'_>) -> Option<i64> {
    let object = workload.resource.object;
    object
        .number("spec.activeDeadlineSeconds")
        .or_else(|| object.number("spec.jobTemplate.spec.activeDeadlineSeconds"))
        .or_else(|| workload.pod.object.number("spec.activeDeadlineSeconds"))
}

fn replacement(
    graph: &Graph<'_>,
    container: &Container<'_>,
    wait_loop: &WaitLoop,
) -> Option<String> {
    let check = wait_loop.checks.first().filter(|_| wait_loop.is_plain)?;
    FoundClient::new(check, container.reader(graph.parser))?.replacement()
}
