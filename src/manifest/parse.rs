//! Reading Kubernetes objects from YAML or JSON. No error quotes the text, which may be a Secret.

use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::granit_parser::{ErrorKind, Parser, ScalarStyle};
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, Error, ExternalMessageSource, NonFiniteFloatPolicy, Options,
    Spanned,
};

use crate::base::invalid::Invalid;

pub const SIZE_LIMIT: u64 = 128 << 20;
/// serde_json's own limit.
const MAX_DEPTH: usize = 127;
/// Of the text that anchors hold, and that aliases add.
const MAX_ALIASED_BYTES: usize = 64 << 20;

/// A value, and the line on which its document starts.
pub type AtLine = (Value, u64);

/// Every object in the text, with those of a `List` in its place.
pub fn parse(text: &str) -> Result<Vec<Value>, Invalid> {
    Ok(objects_with_lines(text)?
        .into_iter()
        .map(|(object, _)| object)
        .collect())
}

pub fn objects_with_lines(text: &str) -> Result<Vec<AtLine>, Invalid> {
    let mut all = Vec::new();
    let documents = documents_with_lines(text)?
        .into_iter()
        .filter(|(document, _)| !document.is_null());
    for (index, (document, line)) in documents.enumerate() {
        let mut objects = Vec::new();
        flatten(document, &mut objects).map_err(|problem| {
            Invalid::new(format!("document {} {problem} (line {line})", index + 1))
        })?;
        all.extend(objects.into_iter().map(|object| (object, line)));
    }
    Ok(all)
}

pub fn documents(text: &str) -> Result<Vec<Value>, Invalid> {
    Ok(documents_with_lines(text)?
        .into_iter()
        .map(|(document, _)| document)
        .collect())
}

/// The same YAML, in which words such as `010` and `no` are text.
pub fn with_words_quoted(text: &str) -> String {
    let (mut quoted, mut copied) = (String::new(), 0);
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if let (Some((word, ScalarStyle::Plain)), Some(range)) = (event.scalar(), span.byte_range())
            && text.get(range.clone()) == Some(word)
            && !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-._".contains(c))
        {
            quoted.extend([&text[copied..range.start], "\"", word, "\""]);
            copied = range.end;
        }
    }
    quoted + &text[copied..]
}

/// JSON is YAML, but several values in a row, as jq and `kubectl get -w` write them, are not.
fn documents_with_lines(text: &str) -> Result<Vec<AtLine>, Invalid> {
    json(text).or_else(|json| {
        yaml(text).map_err(|yaml| match (limit_passed(&yaml), yaml.location()) {
            (Some(limit), _) => Invalid::new(limit),
            _ if looks_like_json(text) => Invalid::new(format!(
                "invalid JSON at line {}, column {}",
                json.line(),
                json.column()
            )),
            (_, Some(at)) => Invalid::new(format!(
                "invalid YAML at line {}, column {}",
                at.line(),
                at.column()
            )),
            _ => Invalid::new("invalid YAML"),
        })
    })
}

/// YAML can start with a bracket too, but seldom quotes its first key.
fn looks_like_json(text: &str) -> bool {
    let inside = text.trim_start_matches(|c: char| c.is_whitespace() || "{[".contains(c));
    text.trim_start().starts_with(['{', '[']) && (inside.is_empty() || inside.starts_with('"'))
}

fn json(text: &str) -> serde_json::Result<Vec<AtLine>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[stream.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count() as u64;
        counted = start;
        match stream.next() {
            Some(document) => documents.push((document?, line)),
            None => return Ok(documents),
        }
    }
}

fn yaml(text: &str) -> Result<Vec<AtLine>, Error> {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.enforce_alias_anchor_ratio = false;
    // The text's size bounds all of these, and other limits bound what aliases add.
    let max = text.len() + 2_000_000;
    (budget.max_documents, budget.max_nodes, budget.max_events) = (max, max, 2 * max);
    (
        budget.max_aliases,
        budget.max_anchors,
        budget.max_merge_keys,
    ) = (max, max, max);
    budget.max_total_scalar_bytes = text.len() + MAX_ALIASED_BYTES;
    budget.max_recorded_anchor_bytes = MAX_ALIASED_BYTES;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.legacy_octal_numbers = true;
    options.with_snippet = false;

    let documents: Vec<Spanned<Value>> = serde_saphyr::from_multiple_with_options(text, options)?;
    Ok(documents
        .into_iter()
        .map(|document| (document.value, document.referenced.line()))
        .collect())
}

fn limit_passed(error: &Error) -> Option<String> {
    let too_deep = format!("it is nested more than {MAX_DEPTH} deep");
    let mebibytes = MAX_ALIASED_BYTES >> 20;
    Some(match error {
        Error::AliasError { error, .. } => return limit_passed(error),
        Error::ExternalMessage { source, .. } => match &**source {
            ExternalMessageSource::Parser(scan)
                if *scan.kind() == ErrorKind::RecursionLimitExceeded =>
            {
                too_deep
            }
            _ => return None,
        },
        Error::Budget {
            breach: BudgetBreach::Depth { .. },
            ..
        } => too_deep,
        Error::Budget {
            breach: BudgetBreach::RecordedAnchorEvents { .. },
            ..
        } => "its anchors hold over a million values, with their aliases expanded".into(),
        Error::Budget {
            breach: BudgetBreach::RecordedAnchorBytes { .. },
            ..
        } => {
            format!("its anchors hold over {mebibytes} MiB")
        }
        Error::Budget {
            breach: BudgetBreach::ScalarBytes { .. },
            ..
        } => {
            format!("its aliases expand to over {mebibytes} MiB")
        }
        Error::AliasReplayStackDepthExceeded { max_depth, .. } => {
            format!("its aliases are nested more than {max_depth} deep")
        }
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => {
            "its aliases expand to over a million values".into()
        }
        _ => return None,
    })
}

fn flatten(mut document: Value, objects: &mut Vec<Value>) -> Result<(), &'static str> {
    if let Value::Array(items) = document {
        return items
            .into_iter()
            .try_for_each(|item| flatten(item, objects));
    }
    let kind = document["kind"]
        .as_str()
        .filter(|kind| !kind.is_empty())
        .ok_or("is not a Kubernetes object: it has no kind")?
        .to_owned();
    let (Some(item_kind), Some(items)) = (
        kind.strip_suffix("List"),
        document.get_mut("items").map(Value::take),
    ) else {
        objects.push(document);
        return Ok(());
    };
    let items = match items {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        _ => return Err("has items that are not a list"),
    };
    for mut item in items {
        // The API leaves these out of the items of a `PodList`.
        if !item_kind.is_empty()
            && let Some(fields) = item.as_object_mut()
        {
            fields.entry("kind").or_insert(item_kind.into());
            fields
                .entry("apiVersion")
                .or_insert(document["apiVersion"].clone());
        }
        flatten(item, objects)?;
    }
    Ok(())
}
