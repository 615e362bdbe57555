//! Parsing YAML or JSON into documents. No error quotes the text, which may be a Secret.

use std::ops::Range;

use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, Parser, ScalarStyle};
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, Error, ExternalMessageSource, NonFiniteFloatPolicy, Options,
    Spanned,
};

use crate::base::invalid::Invalid;

/// The most bytes that a file of manifests may have.
pub const SIZE_LIMIT: u64 = 128 << 20;
/// The deepest nesting that serde_json accepts. YAML gets the same limit.
pub const MAX_DEPTH: usize = 127;
/// The most text that anchors may hold, and the most that aliases may add.
const MAX_ALIASED_MEBIBYTES: usize = 64;
/// A text has no more values than bytes, but for those that its aliases add.
const MAX_ALIASED_VALUES: usize = 2_000_000;

/// One of the YAML documents or JSON values in a text, with its place there.
pub struct ParsedDocument {
    pub json: Value,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// A part of the text that starts on that line, and in which this is the first document.
    pub bytes: Range<usize>,
}

/// Every document in the text, whether or not it is a Kubernetes object.
pub fn documents(text: &str) -> Result<Vec<Value>, Invalid> {
    let documents = parse_documents(text)?.into_iter();
    Ok(documents.map(|document| document.json).collect())
}

/// Tries JSON first, since several values in a row, as jq and `kubectl get -w` write them, are
/// not YAML.
pub fn parse_documents(text: &str) -> Result<Vec<ParsedDocument>, Invalid> {
    let json_error = match parse_json(text) {
        Ok(documents) => return Ok(documents),
        Err(error) => error,
    };
    parse_yaml(text).map_err(|yaml_error| Invalid::new(problem(text, &json_error, &yaml_error)))
}

/// The same YAML, in which words such as `010` and `no` are text.
pub fn with_words_quoted(text: &str) -> String {
    let mut quoted = String::new();
    let mut copied = 0;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if let Some((word, ScalarStyle::Plain)) = event.scalar()
            && let Some(range) = span.byte_range()
            && text.get(range.clone()) == Some(word)
            && is_word(word)
        {
            quoted.extend([&text[copied..range.start], "\"", word, "\""]);
            copied = range.end;
        }
    }
    quoted + &text[copied..]
}

fn is_word(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
    !text.is_empty() && text.chars().all(is_allowed)
}

fn parse_json(text: &str) -> serde_json::Result<Vec<ParsedDocument>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut documents = Vec::new();
    let mut line = 1;
    let mut previous_start = 0;
    loop {
        let rest = text[stream.byte_offset()..].trim_start();
        let start = text.len() - rest.len();
        line += text[previous_start..start].matches('\n').count() as u64;
        previous_start = start;
        let Some(json) = stream.next().transpose()? else {
            return Ok(documents);
        };
        let bytes = start..stream.byte_offset();
        documents.push(ParsedDocument { json, line, bytes });
    }
}

fn parse_yaml(text: &str) -> Result<Vec<ParsedDocument>, Error> {
    let mut options = Options::default();
    options.budget = Some(budget(text));
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.legacy_octal_numbers = true;
    options.with_snippet = false;

    let documents: Vec<Spanned<Value>> = serde_saphyr::from_multiple_with_options(text, options)?;
    let with_place = |document: Spanned<Value>| {
        let start = document.referenced.span().byte_offset();
        let start = start.map_or(text.len(), |offset| offset as usize);
        ParsedDocument {
            json: document.value,
            line: document.referenced.line(),
            // The indentation of its first line is a part of the document.
            bytes: start_of_line(text, start)..text.len(),
        }
    };
    Ok(documents.into_iter().map(with_place).collect())
}

fn start_of_line(text: &str, offset: usize) -> usize {
    let before = &text[..text.floor_char_boundary(offset)];
    before.rfind(['\n', '\r']).map_or(0, |end| end + 1)
}

/// Limits that any text meets, however long, unless its aliases make it much larger.
fn budget(text: &str) -> Budget {
    let max_values = text.len() + MAX_ALIASED_VALUES;
    let max_aliased_bytes = MAX_ALIASED_MEBIBYTES << 20;
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.enforce_alias_anchor_ratio = false;
    budget.max_documents = max_values;
    budget.max_nodes = max_values;
    // A list or a map has an event at each end.
    budget.max_events = 2 * max_values;
    budget.max_aliases = max_values;
    budget.max_anchors = max_values;
    budget.max_merge_keys = max_values;
    budget.max_total_scalar_bytes = text.len() + max_aliased_bytes;
    budget.max_recorded_anchor_bytes = max_aliased_bytes;
    budget
}

/// What is wrong with a text that is neither JSON nor YAML.
fn problem(text: &str, json_error: &serde_json::Error, yaml_error: &Error) -> String {
    if let Some(limit) = limit_passed(yaml_error) {
        limit
    } else if looks_like_json(text) {
        let line = json_error.line();
        let column = json_error.column();
        format!("invalid JSON at line {line}, column {column}")
    } else if let Some(at) = yaml_error.location() {
        format!("invalid YAML at line {}, column {}", at.line(), at.column())
    } else {
        "invalid YAML".into()
    }
}

/// YAML can start with a bracket too, but seldom quotes its first key.
fn looks_like_json(text: &str) -> bool {
    let inside = text.trim_start_matches(|c: char| c.is_whitespace() || "{[".contains(c));
    text.trim_start().starts_with(['{', '[']) && (inside.is_empty() || inside.starts_with('"'))
}

/// Says which limit the text is over, if that is what the error is about.
fn limit_passed(error: &Error) -> Option<String> {
    let too_deep = format!("it is nested more than {MAX_DEPTH} deep");
    let too_many = "its aliases expand to over a million values";
    match error {
        Error::AliasError { error, .. } => limit_passed(error),
        Error::ExternalMessage { source, .. } => is_recursion_limit(source).then_some(too_deep),
        Error::Budget { breach, .. } => Some(match breach {
            BudgetBreach::Depth { .. } => too_deep,
            BudgetBreach::RecordedAnchorEvents { .. } => {
                "its anchors hold over a million values, with their aliases expanded".into()
            }
            BudgetBreach::RecordedAnchorBytes { .. } => {
                format!("its anchors hold over {MAX_ALIASED_MEBIBYTES} MiB")
            }
            BudgetBreach::ScalarBytes { .. } => {
                format!("its aliases expand to over {MAX_ALIASED_MEBIBYTES} MiB")
            }
            _ => too_many.into(),
        }),
        Error::AliasReplayStackDepthExceeded { max_depth, .. } => {
            Some(format!("its aliases are nested more than {max_depth} deep"))
        }
        Error::AliasReplayLimitExceeded { .. } => Some(too_many.into()),
        _ => None,
    }
}

fn is_recursion_limit(source: &ExternalMessageSource) -> bool {
    match source {
        ExternalMessageSource::Parser(scan) => *scan.kind() == ErrorKind::RecursionLimitExceeded,
        _ => false,
    }
}
