//! From the ways that people spell a path (`status`, `.status`, `{.status}`) to RFC 9535.

use std::sync::Arc;

use jsonpath_rust::parser::model::JpQuery;
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

/// The parser's time grows exponentially with nesting.
const MAX_DEPTH: usize = 5;
const INVALID: &str = "not a JSONPath; expected something like status, .items[0].name or {.status.phase}";

#[derive(Clone)]
pub struct Path {
    pub text: String,
    /// The plain names that it starts with.
    pub trunk: Vec<String>,
    /// The rest, from the end of the trunk.
    rest: Arc<JpQuery>,
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        let inner = text.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(text).trim();
        if inner.is_empty() {
            return Err(INVALID.into());
        }
        let mut rest = if inner == "." { "" } else { inner.strip_prefix('$').unwrap_or(inner) };
        // A filter that refers to the root needs the whole document.
        let may_skip = !rest.contains('$');
        let (mut trunk, mut standard) = (Vec::new(), String::from("$"));
        while !rest.is_empty() {
            if let Some(after) = rest.strip_prefix("..") {
                standard.push_str("..");
                rest = after;
            }
            rest = rest.strip_prefix('.').unwrap_or(rest);
            if rest.starts_with('[') {
                let (brackets, after) = rest.split_at(scan(rest, |_, at| at > 0)?);
                standard.push_str(brackets);
                rest = after;
                continue;
            }
            let name;
            (name, rest) = take_name(rest)?;
            match name.as_str() {
                "*" => standard.push_str("[*]"),
                _ if may_skip && standard == "$" => trunk.push(name),
                _ => standard.push_str(&format!("[{}]", Value::from(name))),
            }
        }
        let rest = parse_json_path(&standard).map_err(|_| INVALID)?;
        Ok(Self { text: text.to_owned(), trunk, rest: Arc::new(rest) })
    }

    pub fn matches_in<'a>(&self, branch: &'a Value) -> Vec<&'a Value> {
        js_path_process(&self.rest, branch).unwrap_or_default().into_iter().map(|found| found.val()).collect()
    }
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

/// kubectl lets a name hold `-` and `/`, and `.` after a backslash.
fn take_name(text: &str) -> Result<(String, &str), String> {
    let (mut name, mut characters) = (String::new(), text.chars());
    while !characters.as_str().starts_with(['.', '[']) {
        match characters.next() {
            Some('\\') => name.extend(characters.next()),
            Some(character) if character.is_whitespace() || "(){}|,'\"".contains(character) => {
                return Err(INVALID.into());
            }
            Some(character) => name.push(character),
            None => break,
        }
    }
    if name.is_empty() { Err(INVALID.into()) } else { Ok((name, characters.as_str())) }
}
