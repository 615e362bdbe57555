//! From the ways that people spell a path (`status`, `.status`, `{.status}`) to RFC 9535.

use std::collections::HashSet;
use std::sync::Arc;

use jsonpath_rust::parser::model::{JpQuery, Segment, Selector};
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

/// The parser's time grows exponentially with nesting.
const MAX_DEPTH: usize = 5;
const INVALID: &str =
    "not a JSONPath; expected something like status, .items[0].name or {.status.phase}";

#[derive(Clone)]
pub struct Path {
    pub text: String,
    /// The plain names that it starts with.
    pub trunk: Vec<String>,
    /// The rest, from the end of the trunk.
    rest: Arc<JpQuery>,
    /// In a filter, which then needs the whole document.
    refers_to_root: bool,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        let inner = text
            .strip_prefix('{')
            .and_then(|inner| inner.strip_suffix('}'))
            .unwrap_or(text)
            .trim();
        if inner.is_empty() {
            return Err(INVALID.into());
        }
        let mut rest = if inner == "." {
            ""
        } else {
            inner.strip_prefix('$').unwrap_or(inner)
        };
        let filters = rest.split_once('?').map_or("", |(_, after)| after);
        let refers_to_root = filters
            .match_indices('$')
            .any(|(at, _)| !filters[..at].ends_with(['.', '\'', '"']));
        let (mut trunk, mut standard) = (Vec::new(), String::from("$"));
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("..") {
                standard.push_str("..");
                rest = after;
            }
            rest = rest.strip_prefix('.').unwrap_or(rest);
            let name;
            if rest.starts_with('[') {
                let (brackets, after) = rest.split_at(scan(rest, |_, at| at > 0)?);
                check_filters(brackets)?;
                rest = after;
                let Some(only) = only_name(brackets) else {
                    standard.push_str(&standard_brackets(brackets));
                    continue;
                };
                name = only;
            } else {
                (name, rest) = take_name(rest, ".[")?;
            }
            match name.as_str() {
                "*" => standard.push_str("[*]"),
                _ if !refers_to_root && standard == "$" => trunk.push(name),
                _ => standard.push_str(&format!("[{}]", Value::from(name))),
            }
        }
        if refers_to_root {
            check_filters(&format!("[{standard}]"))?;
        }
        let rest = parse_json_path(&standard).map_err(|_| INVALID)?;
        Ok(Self {
            text: text.to_owned(),
            trunk,
            rest: Arc::new(rest),
            refers_to_root,
        })
    }

    /// Each value once. The library alone would list a value for every way to reach it, and with several `..`
    /// or unions those ways outnumber any memory.
    pub fn matches_in<'a>(&self, branch: &'a Value) -> Vec<&'a Value> {
        if self.refers_to_root {
            return run(&self.rest, branch);
        }
        self.rest
            .segments
            .iter()
            .fold(vec![branch], |values, segment| step(segment, values))
    }
}

fn step<'a>(segment: &Segment, values: Vec<&'a Value>) -> Vec<&'a Value> {
    let selectors = match segment {
        Segment::Descendant(inner) => return step(inner, with_descendants(values)),
        Segment::Selector(selector) => std::slice::from_ref(selector),
        Segment::Selectors(selectors) => selectors,
    };
    let mut seen = HashSet::new();
    let alone = |selector: &Selector| JpQuery::new(vec![Segment::Selector(selector.clone())]);
    let queries: Vec<JpQuery> = selectors.iter().map(alone).collect();
    let found = values
        .into_iter()
        .flat_map(|value| queries.iter().flat_map(|query| run(query, value)));
    found
        .filter(|value| seen.insert(&raw const **value))
        .collect()
}

fn run<'a>(query: &JpQuery, root: &'a Value) -> Vec<&'a Value> {
    js_path_process(query, root)
        .unwrap_or_default()
        .into_iter()
        .map(|found| found.val())
        .collect()
}

/// The lists and objects among `values` and below them, in the document's order.
fn with_descendants(mut values: Vec<&Value>) -> Vec<&Value> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    values.reverse();
    while let Some(value) = values.pop() {
        match value {
            Value::Array(items) if seen.insert(&raw const *value) => {
                values.extend(items.iter().rev())
            }
            Value::Object(members) if seen.insert(&raw const *value) => {
                values.extend(members.values().rev())
            }
            _ => continue,
        }
        all.push(value);
    }
    all
}

/// The library follows the paths inside a filter by itself, so they must not multiply their matches.
fn check_filters(brackets: &str) -> Result<(), String> {
    let (mut open, mut descents, mut rest) = (Vec::new(), 0, brackets);
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            '"' | '\'' => length = scan(rest, |_, at| at > 0).unwrap_or(rest.len()),
            '[' | '(' => open.push(character),
            ']' | ')' => drop(open.pop()),
            '.' if rest.starts_with("..") => descents += 1,
            _ => {}
        }
        if descents > 1 || character == ',' && open.len() > 1 && open.last() == Some(&'[') {
            return Err(
                "a filter, or a path with $ in a filter, may have .. once, and no list such as [0,1]".into(),
            );
        }
        rest = &rest[length..];
    }
    Ok(())
}

/// Where the path ends: at the first operator outside brackets and quotes.
pub fn end(expression: &str) -> Result<usize, String> {
    scan(expression, |character, _| "=!<>".contains(character))
}

/// The position of the first character outside brackets and quotes that `stops`, or the length.
fn scan(text: &str, stops: impl Fn(char, usize) -> bool) -> Result<usize, String> {
    let (mut depth, mut quote) = (0, None);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match (character, quote) {
            (_, None) if depth == 0 && stops(character, at) => return Ok(at),
            ('\\', _) => drop(characters.next()),
            (_, Some(open)) if character == open => quote = None,
            (_, Some(_)) => {}
            ('"' | '\'', None) => quote = Some(character),
            ('[' | '(' | '{', None) if depth == MAX_DEPTH => {
                return Err(format!("brackets may nest at most {MAX_DEPTH} deep"));
            }
            ('[' | '(' | '{', None) => depth += 1,
            (']' | ')' | '}', None) => depth = depth.checked_sub(1).ok_or(INVALID)?,
            _ => {}
        }
    }
    if depth == 0 && quote.is_none() {
        Ok(text.len())
    } else {
        Err("a bracket or a quote is not closed".into())
    }
}

/// The name in `['name']`, where kubectl wants a backslash before each dot.
fn only_name(brackets: &str) -> Option<String> {
    let inner = brackets
        .strip_prefix("['")
        .and_then(|inner| inner.strip_suffix("']"));
    let inner = inner
        .or_else(|| brackets.strip_prefix("[\"")?.strip_suffix("\"]"))?
        .replace("\\.", ".");
    (inner != "*" && !inner.contains(['\'', '"', '\\'])).then_some(inner)
}

/// To kubectl `[]` is the first item, and the names in a filter are spelt as those outside.
fn standard_brackets(brackets: &str) -> String {
    let (mut standard, mut rest) = (String::new(), brackets);
    while let Some(character) = rest.chars().next() {
        let is_in_path = standard.ends_with(['@', '$', ']']);
        let (piece, after) = match character {
            '"' | '\'' => rest.split_at(scan(rest, |_, at| at > 0).unwrap_or(rest.len())),
            _ => rest.split_at(character.len_utf8()),
        };
        match (piece, take_name(after, ".[]()=!<>&|, ")) {
            (".", Ok((name, after))) if is_in_path && name != "*" => {
                standard.push_str(&format!("['{name}']"));
                rest = after;
                continue;
            }
            ("]", _) if standard.ends_with('[') => standard.push_str("0]"),
            _ if standard.ends_with('[') => standard.push_str(&piece.replace("\\.", ".")),
            _ => standard.push_str(piece),
        }
        rest = after;
    }
    standard
}

/// Up to one of `ends`. kubectl lets a name hold `-` and `/`, and `.` after a backslash.
fn take_name<'a>(text: &'a str, ends: &str) -> Result<(String, &'a str), String> {
    let (mut name, mut characters) = (String::new(), text.chars());
    while !characters.as_str().starts_with(|next| ends.contains(next)) {
        match characters.next() {
            Some('\\') => name.extend(characters.next()),
            Some(character) if character.is_whitespace() || "(){}|,'\"".contains(character) => {
                return Err(INVALID.into());
            }
            Some(character) => name.push(character),
            None => break,
        }
    }
    if name.is_empty() {
        Err(INVALID.into())
    } else {
        Ok((name, characters.as_str()))
    }
}
