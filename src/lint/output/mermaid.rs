//! The order as a Mermaid flowchart: a box for each step, and the faulty edges thick and coloured.

use super::order::Order;
use crate::base::text::one_line;
use crate::lint::finding::Level;

pub fn draw(order: &Order<'_>) -> Vec<String> {
    let mut lines = vec![String::from("flowchart TD")];
    // A link is styled by its number, so they are gathered with their colours.
    let mut links: Vec<(String, Option<&str>)> = Vec::new();
    for (number, (step, resources)) in order.steps.iter().enumerate() {
        lines.push(format!("  subgraph step{number}[\"{step}\"]"));
        if number > 0 {
            links.push((format!("step{} --> step{number}", number - 1), None));
        }
        for resource in resources {
            let (index, label) = (resource.index, escaped(&resource.id.to_string()));
            // A hook of several phases has its edges at the first.
            if resource
                .step()
                .is_some_and(|first| first.phase != step.phase)
            {
                lines.push(format!("    object{index}_{number}[\"{label}\"]"));
                continue;
            }
            lines.push(format!("    object{index}[\"{label}\"]"));
            for edge in order.edges.get(&index).into_iter().flatten() {
                let Some(to) = edge.to.filter(|to| to.step().is_some()).map(|to| to.index) else {
                    continue;
                };
                links.push(match edge.fault {
                    None => (
                        format!("object{index} -.->|\"{}\"| object{to}", edge.verb),
                        None,
                    ),
                    Some((level, rule)) => {
                        let colour = if level == Level::Error {
                            "red"
                        } else {
                            "orange"
                        };
                        (
                            format!("object{index} ==>|\"{level}: {rule}\"| object{to}"),
                            Some(colour),
                        )
                    }
                });
            }
        }
        lines.push("  end".into());
    }
    lines.extend(links.iter().map(|(link, _)| format!("  {link}")));
    for (number, (_, colour)) in links.iter().enumerate() {
        lines.extend(colour.map(|colour| format!("  linkStyle {number} stroke:{colour}")));
    }
    lines
}

/// Mermaid reads quotes, HTML and Markdown in a label.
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
