//! The rules, a file for each, and the ways to turn one off.

mod bad_annotation;
mod claim_before_pod;
mod gate_forbidden;
mod gate_invalid;
mod health_needs_later;
mod needs_later;
mod no_health_check;
mod shell_loop;
mod waits_for_later;

use super::Reported;
use super::finding::Finding;
use super::install::Install;
use super::resource::Resource;
use super::step::{annotation, comma_separated};

const IGNORE: &str = "waitfor/ignore";

pub struct Rule {
    pub name: &'static str,
    check: for<'a> fn(&Install<'a>) -> Vec<Finding<'a>>,
}

pub const RULES: [Rule; 9] = [
    needs_later::RULE,
    waits_for_later::RULE,
    claim_before_pod::RULE,
    health_needs_later::RULE,
    no_health_check::RULE,
    gate_invalid::RULE,
    gate_forbidden::RULE,
    bad_annotation::RULE,
    shell_loop::RULE,
];

/// The gravest first, and then as in the input.
pub fn check<'a>(install: &Install<'a>) -> Vec<Reported<'a>> {
    let mut all = Vec::new();
    for rule in RULES.iter().filter(|rule| {
        !install
            .settings
            .ignored
            .iter()
            .any(|name| name == rule.name)
    }) {
        for finding in (rule.check)(install) {
            let mut ends = finding.other.into_iter().chain([finding.subject]);
            if !ends.any(|resource| ignored_on(resource).iter().any(|name| name == rule.name)) {
                all.push((rule.name, finding));
            }
        }
    }
    all.sort_by_key(|(_, finding)| (finding.level, finding.subject.index));
    all
}

/// Each line of the annotation is `RULE[, RULE]: reason`.
fn ignored_on(resource: &Resource<'_>) -> Vec<String> {
    let text = annotation(resource.object, IGNORE).unwrap_or_default();
    let lists = text.lines().filter_map(|line| line.split(':').next());
    lists
        .flat_map(comma_separated)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}
