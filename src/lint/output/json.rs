//! A finding as a line of JSON.

use crate::base::text::one_line;
use crate::lint::rules::RuleFinding;

#[derive(serde::Serialize)]
struct FindingLine<'a> {
    rule: &'a str,
    level: String,
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    file: &'a str,
    /// Where the object's document starts.
    line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    message: String,
    fix: String,
}

pub fn finding(RuleFinding { rule, finding }: &RuleFinding<'_>) -> String {
    let id = &finding.subject.id;
    let origin = &finding.subject.manifest.origin;
    let line = FindingLine {
        rule: rule.name,
        level: finding.level.to_string(),
        kind: id.kind.name,
        name: &id.name,
        namespace: &id.namespace,
        file: &origin.file,
        line: origin.line,
        source: origin.source.as_deref(),
        message: one_line(&format!("{}. {}", finding.summary, finding.effect)),
        fix: one_line(&finding.fix.to_string()),
    };
    serde_json::to_string(&line).unwrap_or_default()
}
