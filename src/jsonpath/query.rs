//! Finding the matches of a parsed path, each only once.
//!
//! The library alone would list a value for every way to reach it, and with several `..` or unions
//! those ways outnumber any memory. So it is given one selector at a time, and repeats are dropped
//! after each segment.

use std::collections::HashSet;
use std::{ptr, slice};

use jsonpath_rust::parser::model::{JpQuery, Segment, Selector};
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

/// The values that the query matches, with no repeats. Its filters must not refer to `$`.
pub fn distinct_matches<'a>(query: &JpQuery, root: &'a Value) -> Vec<&'a Value> {
    let mut values = vec![root];
    for segment in &query.segments {
        values = follow(segment, values);
    }
    values
}

/// The values that the query matches, as the library lists them.
pub fn all_matches<'a>(query: &JpQuery, root: &'a Value) -> Vec<&'a Value> {
    let matches = js_path_process(query, root).unwrap_or_default();
    matches.into_iter().map(|found| found.val()).collect()
}

fn follow<'a>(segment: &Segment, values: Vec<&'a Value>) -> Vec<&'a Value> {
    let selectors = match segment {
        Segment::Descendant(inner) => return follow(inner, with_descendants(values)),
        Segment::Selector(selector) => slice::from_ref(selector),
        Segment::Selectors(selectors) => selectors,
    };
    let as_query = |selector: &Selector| JpQuery::new(vec![Segment::Selector(selector.clone())]);
    let queries: Vec<JpQuery> = selectors.iter().map(as_query).collect();
    let mut distinct = Vec::new();
    let mut seen = HashSet::new();
    for value in values {
        for found in queries.iter().flat_map(|query| all_matches(query, value)) {
            if seen.insert(ptr::from_ref(found)) {
                distinct.push(found);
            }
        }
    }
    distinct
}

/// The lists and objects among `values` and below them, in the document's order.
fn with_descendants(values: Vec<&Value>) -> Vec<&Value> {
    let mut containers = Vec::new();
    let mut seen = HashSet::new();
    let mut to_visit = values;
    to_visit.reverse();
    while let Some(value) = to_visit.pop() {
        if !value.is_array() && !value.is_object() {
            continue;
        }
        if !seen.insert(ptr::from_ref(value)) {
            continue;
        }
        containers.push(value);
        match value {
            Value::Array(items) => to_visit.extend(items.iter().rev()),
            Value::Object(members) => to_visit.extend(members.values().rev()),
            _ => {}
        }
    }
    containers
}
