//! Reading the tables in which the docs compare a gate with a client.

use std::collections::BTreeMap;
use std::fs;

use super::case::Difference;
use crate::support::process::project_path;

/// The cells of each row of the table under `## HEADING`, without its head.
pub fn rows_under(page: &str, heading: &str) -> Vec<Vec<String>> {
    const HEAD_LINES: usize = 2;
    let text = fs::read_to_string(project_path(page)).unwrap();
    let Some((_, section)) = text.split_once(&format!("## {heading}\n")) else {
        panic!("{page} has no heading {heading:?}");
    };
    let table = section
        .lines()
        .take_while(|line| !line.starts_with('#'))
        .filter(|line| line.starts_with('|'));
    let mut rows = Vec::new();
    for line in table.skip(HEAD_LINES) {
        let cells = line.trim_matches('|').split(" | ");
        rows.push(cells.map(|cell| cell.trim().to_owned()).collect());
    }
    rows
}

/// By state. A row has the state, then what the gate does or what each does, and then the reason.
pub(super) fn differences(page: &str, heading: &str) -> BTreeMap<String, Difference> {
    let mut differences = BTreeMap::new();
    for row in rows_under(page, heading) {
        let cells: Vec<&str> = row.iter().map(String::as_str).collect();
        let difference = match cells[1..] {
            ["ready", _] | ["does not pass", "opens", _] => Difference::GateOpens,
            ["waits", _] | ["passes", "stays shut", _] => Difference::GateWaits,
            _ => panic!("{page}: the row {cells:?} names no difference"),
        };
        differences.insert(cells[0].to_owned(), difference);
    }
    differences
}
