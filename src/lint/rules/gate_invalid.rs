//! A container runs waitfor with arguments that are a usage error.

use super::Rule;
use crate::lint::finding::{Finding, Level};
use crate::lint::install::Install;

pub const RULE: Rule = Rule { name: "gate-invalid", check };

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in &install.workloads {
        for container in &workload.containers {
            for (call, error) in container.calls.iter().filter_map(|call| Some((call, call.error.as_ref()?)))
            {
                let (subject, name) = (workload.resource, container.name());
                let (level, effect) = if call.leaves_all_to_image {
                    (
                        Level::Warning,
                        "Unless the image has arguments of its own, waitfor exits 2 at every start.",
                    )
                } else {
                    (Level::Error, "waitfor exits 2 at every start, before it checks anything.")
                };
                let text = error.to_string();
                let (message, hint) = match text.split_once(" (hint: ") {
                    Some((message, hint)) => (message, hint.strip_suffix(')').unwrap_or(hint)),
                    None => (text.as_str(), "correct the arguments; waitfor --help lists them"),
                };
                findings.push(Finding {
                    level,
                    subject,
                    other: None,
                    summary: format!(
                        "container {name} of {subject} runs waitfor with a usage error: {message}"
                    ),
                    effect: effect.into(),
                    fix: hint.into(),
                });
            }
        }
    }
    findings
}
