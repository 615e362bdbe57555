//! The findings and the steps as text.

use super::steps::{ShownEdge, StepList};
use crate::base::text::one_line;
use crate::lint::resource::Resource;
use crate::lint::rules::RuleFinding;

/// The lines of one finding, as a compiler would print them.
pub fn finding(RuleFinding { rule, finding }: &RuleFinding<'_>) -> Vec<String> {
    let origin = &finding.subject.manifest.origin;
    let heading = format!(
        "{}:{}: {}[{}]: {}",
        origin.file, origin.line, finding.level, rule.name, finding.summary
    );
    let mut details = Vec::new();
    // With no second object and no template, the subject's place would only repeat the heading.
    if finding.other.is_some() || origin.source.is_some() {
        details.push(place(finding.subject));
    }
    details.extend(finding.other.map(place));
    details.push(finding.effect.clone());
    details.push(format!("fix: {}", finding.fix));

    let mut lines = vec![one_line(&heading)];
    lines.extend(
        details
            .iter()
            .map(|detail| format!("  {}", one_line(detail))),
    );
    lines.push(String::new());
    lines
}

fn place(resource: &Resource<'_>) -> String {
    let origin = &resource.manifest.origin;
    let place = format!("--> {}:{}: {}", origin.file, origin.line, resource.id);
    match &origin.source {
        Some(template) => format!("{place} (# Source: {template})"),
        None => place,
    }
}

/// Each step, with its objects and what they depend on.
pub fn steps(list: &StepList<'_>) -> Vec<String> {
    let name = |resource: &Resource<'_>| one_line(&resource.id.to_string());
    let mut lines = Vec::new();
    for (step, resources) in &list.steps {
        lines.push(step.to_string());
        for resource in resources {
            let awaited = if list.is_awaited(resource) {
                " (awaited)"
            } else {
                ""
            };
            lines.push(format!("  {}{awaited}", name(resource)));
            lines.extend(list.edges_from(resource).iter().map(edge));
        }
    }
    if !list.left_out.is_empty() {
        lines.push("not in a first install".into());
        lines.extend(
            list.left_out
                .iter()
                .map(|resource| format!("  {}", name(resource))),
        );
    }
    lines
}

fn edge(edge: &ShownEdge<'_>) -> String {
    let mut line = format!("    {} {}", edge.verb, one_line(&edge.what));
    if edge.to.is_none() {
        line += " (not in the input)";
    }
    if let Some(fault) = edge.fault {
        line += &format!("  <-- {}[{}]", fault.level, fault.rule);
    }
    line
}
