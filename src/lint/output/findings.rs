//! One finding, as a compiler would print it or as a JSON line.

use crate::base::text::one_line;
use crate::lint::Reported;
use crate::lint::resource::Resource;

#[derive(serde::Serialize)]
struct Line<'a> {
    rule: &'a str,
    level: String,
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
    file: &'a str,
    line: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    message: String,
    fix: String,
}

pub fn text((rule, finding): &Reported<'_>) -> Vec<String> {
    let origin = &finding.subject.manifest.origin;
    let heading = format!(
        "{}:{}: {}[{rule}]: {}",
        origin.file, origin.line, finding.level, finding.summary
    );
    let has_more_to_say = finding.other.is_some() || origin.source.is_some();
    let places = [finding.subject]
        .into_iter()
        .filter(|_| has_more_to_say)
        .chain(finding.other)
        .map(place);
    let details = places.chain([finding.effect.clone(), format!("fix: {}", finding.fix)]);
    let indented = details.map(|line| format!("  {}", one_line(&line)));
    [one_line(&heading)]
        .into_iter()
        .chain(indented)
        .chain([String::new()])
        .collect()
}

fn place(resource: &Resource<'_>) -> String {
    let origin = &resource.manifest.origin;
    let source = origin
        .source
        .as_ref()
        .map(|source| format!(" (# Source: {source})"))
        .unwrap_or_default();
    format!(
        "--> {}:{}: {}{source}",
        origin.file, origin.line, resource.id
    )
}

pub fn json((rule, finding): &Reported<'_>) -> String {
    let (id, origin) = (&finding.subject.id, &finding.subject.manifest.origin);
    let line = Line {
        rule,
        level: finding.level.to_string(),
        kind: id.kind.name,
        name: &id.name,
        namespace: &id.namespace,
        file: &origin.file,
        line: origin.line,
        source: origin.source.as_deref(),
        message: one_line(&format!("{}. {}", finding.summary, finding.effect)),
        fix: one_line(&finding.fix),
    };
    serde_json::to_string(&line).unwrap_or_default()
}
