//! A writer for each format of the findings, and of the order.

mod github;
mod json;
mod mermaid;
mod steps;
mod text;

use self::steps::StepList;
use super::graph::Graph;
use super::rules::RuleFinding;

/// What the linter prints.
#[derive(Clone, Copy, PartialEq)]
pub enum LintOutput {
    Text,
    Json,
    Github,
    /// The steps, in place of the findings.
    Order,
    /// The steps, as a drawing.
    Mermaid,
}

impl LintOutput {
    pub(super) fn write<'a>(self, graph: &Graph<'a>, findings: &[RuleFinding<'a>]) -> String {
        let lines: Vec<String> = match self {
            Self::Text => findings.iter().flat_map(text::finding).collect(),
            Self::Json => findings.iter().map(json::finding).collect(),
            Self::Github => findings.iter().map(github::finding).collect(),
            Self::Order => text::steps(&StepList::new(graph, findings)),
            Self::Mermaid => mermaid::draw(&StepList::new(graph, findings)),
        };
        lines.into_iter().map(|line| line + "\n").collect()
    }
}
