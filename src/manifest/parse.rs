//! Reading Kubernetes objects from YAML or JSON. No error quotes the text, which may be a Secret.

use serde_json::Value;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::{Budget, DuplicateKeyPolicy, Error, ExternalMessageSource, NonFiniteFloatPolicy, Options};

use crate::base::invalid::Invalid;

pub const SIZE_LIMIT: u64 = 128 << 20;
/// serde_json's own limit.
const MAX_DEPTH: usize = 127;

/// Every object in the text, with those of a `List` in its place.
pub fn parse(text: &str) -> Result<Vec<Value>, Invalid> {
    let mut objects = Vec::new();
    for (index, document) in documents(text)?.into_iter().filter(|document| !document.is_null()).enumerate() {
        flatten(document, &mut objects)
            .map_err(|problem| Invalid::new(format!("document {} {problem}", index + 1)))?;
    }
    Ok(objects)
}

/// JSON is YAML, but several values in a row, as jq and `kubectl get -w` write them, are not.
pub fn documents(text: &str) -> Result<Vec<Value>, Invalid> {
    let json: Result<_, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    json.or_else(|json| {
        yaml(text).map_err(|yaml| match yaml.location() {
            _ if is_over_limit(&yaml) => too_complex(),
            _ if text.trim_start().starts_with(['{', '[']) => {
                Invalid::new(format!("invalid JSON at line {}, column {}", json.line(), json.column()))
            }
            Some(at) => Invalid::new(format!("invalid YAML at line {}, column {}", at.line(), at.column())),
            None => Invalid::new("invalid YAML"),
        })
    })
}

fn yaml(text: &str) -> Result<Vec<Value>, Error> {
    let mut budget = Budget::default();
    budget.max_depth = MAX_DEPTH;
    budget.enforce_alias_anchor_ratio = false;
    // The text's size bounds all of these, and other limits bound what aliases add.
    let max = text.len() + 2_000_000;
    (budget.max_documents, budget.max_nodes, budget.max_events) = (max, max, 2 * max);
    budget.max_total_scalar_bytes = text.len() + (64 << 20);
    let mut options = Options::default();
    options.budget = Some(budget);
    options.duplicate_keys = DuplicateKeyPolicy::LastWins;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.legacy_octal_numbers = true;
    options.with_snippet = false;

    serde_saphyr::from_multiple_with_options(text, options)
}

fn is_over_limit(error: &Error) -> bool {
    match error {
        Error::AliasError { error, .. } => is_over_limit(error),
        Error::ExternalMessage { source, .. } => {
            matches!(&**source, ExternalMessageSource::Parser(scan) if *scan.kind() == ErrorKind::RecursionLimitExceeded)
        }
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => true,
        _ => false,
    }
}

fn too_complex() -> Invalid {
    Invalid::new(format!(
        "it is nested more than {MAX_DEPTH} deep, or its aliases expand to over a million values"
    ))
}

fn flatten(mut document: Value, objects: &mut Vec<Value>) -> Result<(), &'static str> {
    if let Value::Array(items) = document {
        return items.into_iter().try_for_each(|item| flatten(item, objects));
    }
    let kind = document["kind"]
        .as_str()
        .filter(|kind| !kind.is_empty())
        .ok_or("is not a Kubernetes object: it has no kind")?
        .to_owned();
    let (Some(item_kind), Some(items)) =
        (kind.strip_suffix("List"), document.get_mut("items").map(Value::take))
    else {
        objects.push(document);
        return Ok(());
    };
    for mut item in if let Value::Array(items) = items { items } else { Vec::new() } {
        // The API leaves these out of the items of a `PodList`.
        if !item_kind.is_empty()
            && let Some(fields) = item.as_object_mut()
        {
            fields.entry("kind").or_insert(item_kind.into());
            fields.entry("apiVersion").or_insert(document["apiVersion"].clone());
        }
        flatten(item, objects)?;
    }
    Ok(())
}
