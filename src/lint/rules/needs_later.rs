//! The rule `needs-later`.

use super::rule::Rule;
use crate::lint::finding::{Finding, Level, deadlock};
use crate::lint::fix::Fix;
use crate::lint::graph::{EdgeKind, Graph};

pub const RULE: Rule = Rule {
    name: "needs-later",
    description: "A Pod that is waited for cannot start without an object of a later step",
    check,
};

fn check<'a>(graph: &Graph<'a>) -> Vec<Finding<'a>> {
    let installer = graph.order.installer;
    let mut findings = Vec::new();
    for edge in graph.edges.iter().filter(|edge| edge.holds_install) {
        let EdgeKind::Needs { is_unmounted } = edge.kind else {
            continue;
        };
        let Some(late) = graph.first_late(edge) else {
            continue;
        };
        let subject = edge.from;
        let mut finding = Finding {
            level: Level::Error,
            subject,
            field: edge.field.clone(),
            other: Some(late.provider),
            summary: format!("{subject} needs {}", late.too_late()),
            effect: deadlock(subject, late.provider, installer, "whose Pod cannot start"),
            fix: Fix::reorder(subject, late.provider),
        };
        if is_unmounted {
            finding.level = Level::Warning;
            finding.summary = format!("{subject} has a volume from {}", late.too_late());
            finding.effect = format!(
                "No container mounts it, so the Pod starts. \
                 A first {} hangs once one does, such as an injected sidecar.",
                installer.run_noun()
            );
        }
        findings.push(finding);
    }
    findings
}
