//! The sentences that describe targets.

use crate::base::text;
use crate::engine::{Summary, TargetState};

const MAX_NAMED: usize = 3;

/// `postgres db:5432/todo`.
pub fn subject(target: &TargetState) -> String {
    format!("{} {}", target.probe, target.name)
}

/// What was last found, and the deeper cause.
pub fn finding(target: &TargetState) -> String {
    match (&target.verdict, &target.cause) {
        (None, None) => "no answer yet".into(),
        (None, Some(cause)) => format!("no answer yet; {cause}"),
        (Some(_), _) if target.looks_ready() && !target.is_ready() => {
            "was ready, but has not answered the final check".into()
        }
        (Some(verdict), None) => verdict.message.clone(),
        (Some(verdict), Some(cause)) => format!("{}; {cause}", verdict.message),
    }
}

pub fn hint(target: &TargetState) -> Option<&str> {
    target.verdict.as_ref()?.hint.as_deref()
}

pub fn subjects(targets: &[TargetState]) -> String {
    text::list(targets.iter().map(subject), MAX_NAMED, ", ")
}

/// What keeps the run from passing.
pub fn blockers(summary: &Summary) -> String {
    let quorum = summary
        .quorum
        .map(|(ready, needed)| format!("{ready} ready of the {needed} needed; "));
    quorum.unwrap_or_default()
        + &findings(
            summary
                .blockers
                .iter()
                .map(|&index| &summary.targets[index]),
        )
}

/// What was last found of each, with the hint for the first.
pub fn findings<'a>(targets: impl Iterator<Item = &'a TargetState>) -> String {
    let describe = |(rank, target): (usize, &TargetState)| {
        let hint = if rank == 0 {
            hint(target).map(|hint| format!(" (hint: {hint})"))
        } else {
            None
        };
        format!(
            "{}: {}{}",
            subject(target),
            finding(target),
            hint.unwrap_or_default()
        )
    };
    text::list(targets.enumerate().map(describe), MAX_NAMED, "; ")
}
