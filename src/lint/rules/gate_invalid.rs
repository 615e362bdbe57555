//! A container runs waitfor with arguments that are a usage error.

use super::Rule;
use crate::lint::finding::{Finding, Level};
use crate::lint::install::Install;

pub const RULE: Rule = Rule {
    name: "gate-invalid",
    check,
};

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for workload in &install.workloads {
        for container in &workload.containers {
            for (call, error) in container
                .calls
                .iter()
                .filter_map(|call| Some((call, call.error.as_ref()?)))
            {
                let (subject, name) = (workload.resource, container.name());
                let (level, effect) = if call.has_no_arguments {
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
                let message = &error.message;
                let hint = error
                    .hint
                    .as_deref()
                    .unwrap_or("correct the arguments; waitfor --help lists them");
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
