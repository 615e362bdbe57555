//! The steps as a Mermaid flowchart: a box for each step, and the faulty edges thick and coloured.

use super::steps::{ShownEdge, StepList};
use crate::base::text::one_line;
use crate::lint::finding::Level;

/// An arrow. Mermaid styles one by its number, so all are gathered and written at the end.
struct MermaidLink {
    text: String,
    colour: Option<&'static str>,
}

pub fn draw(list: &StepList<'_>) -> Vec<String> {
    let mut lines = vec![String::from("flowchart TD")];
    let mut links = Vec::new();
    for (number, (step, resources)) in list.steps.iter().enumerate() {
        lines.push(format!("  subgraph step{number}[\"{step}\"]"));
        if number > 0 {
            links.push(MermaidLink {
                text: format!("step{} --> step{number}", number - 1),
                colour: None,
            });
        }
        for resource in resources {
            let index = resource.index;
            let label = escaped(&resource.id.to_string());
            // A hook of several phases is drawn in each, and has its edges in the first.
            if resource
                .step()
                .is_some_and(|first| first.phase != step.phase)
            {
                lines.push(format!("    object{index}_{number}[\"{label}\"]"));
                continue;
            }
            lines.push(format!("    object{index}[\"{label}\"]"));
            links.extend(
                list.edges_from(resource)
                    .iter()
                    .filter_map(|edge| link(index, edge)),
            );
        }
        lines.push("  end".into());
    }
    lines.extend(links.iter().map(|link| format!("  {}", link.text)));
    for (number, link) in links.iter().enumerate() {
        if let Some(colour) = link.colour {
            lines.push(format!("  linkStyle {number} stroke:{colour}"));
        }
    }
    lines
}

/// `None` if the edge leads to nothing that is drawn.
fn link(from: usize, edge: &ShownEdge<'_>) -> Option<MermaidLink> {
    let to = edge.to.filter(|to| to.is_installed())?.index;
    Some(match edge.fault {
        None => MermaidLink {
            text: format!("object{from} -.->|\"{}\"| object{to}", edge.verb),
            colour: None,
        },
        Some(fault) => MermaidLink {
            text: format!(
                "object{from} ==>|\"{}: {}\"| object{to}",
                fault.level, fault.rule
            ),
            colour: Some(if fault.level == Level::Error {
                "red"
            } else {
                "orange"
            }),
        },
    })
}

/// Mermaid reads quotes, HTML and Markdown in a label, so all but plain characters become entities.
fn escaped(text: &str) -> String {
    let escape = |c: char| {
        if c.is_alphanumeric() || " .-".contains(c) {
            c.into()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    one_line(text).chars().map(escape).collect()
}
