//! The findings as text or JSON, and the order as text or a drawing.

mod findings;
mod mermaid;
mod order;

use super::Reported;
use super::install::Install;

#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Text,
    Json,
    Order,
    Mermaid,
}

impl Output {
    pub(super) fn write<'a>(self, install: &Install<'a>, all: &[Reported<'a>]) -> String {
        let lines = match self {
            Self::Text => all.iter().flat_map(findings::text).collect(),
            Self::Json => all.iter().map(findings::json).collect(),
            Self::Order => order::Order::new(install, all).text(),
            Self::Mermaid => mermaid::draw(&order::Order::new(install, all)),
        };
        lines.into_iter().map(|line: String| line + "\n").collect()
    }
}
