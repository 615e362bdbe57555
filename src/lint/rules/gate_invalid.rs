//! The rule `gate-invalid`.

use super::rule::Rule;
use crate::lint::extract::calls::FoundCall;
use crate::lint::extract::container::Container;
use crate::lint::finding::{Finding, Level};
use crate::lint::fix::Fix;
use crate::lint::graph::Graph;
use crate::lint::resource::Resource;

pub const RULE: Rule = Rule {
    name: "gate-invalid",
    description: "A container runs waitfor with arguments that are a usage error",
    check,
};

fn check<'a>(graph: &Graph<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in &graph.workloads {
        for container in &workload.containers {
            let calls = container.calls.iter();
            findings.extend(calls.filter_map(|call| finding(workload.resource, container, call)));
        }
    }
    findings
}

fn finding<'a>(
    subject: &'a Resource<'a>,
    container: &Container<'a>,
    call: &FoundCall,
) -> Option<Finding<'a>> {
    let error = call.error.as_ref()?;
    let (level, effect) = if !call.has_arguments && container.runs_our_entrypoint() {
        (
            Level::Warning,
            "Unless the image has arguments of its own, waitfor exits 2 at every start.",
        )
    } else {
        (
            Level::Error,
            "waitfor exits 2 at every start, before it checks anything.",
        )
    };
    let name = container.quoted_name();
    let hint = error
        .hint
        .as_deref()
        .unwrap_or("correct the arguments; waitfor --help lists them");
    Some(Finding {
        level,
        subject,
        field: container.command_field(),
        other: None,
        summary: format!(
            "container {name} of {subject} runs waitfor with a usage error: {}",
            error.message
        ),
        effect: effect.into(),
        fix: Fix::Other(hint.into()),
    })
}
