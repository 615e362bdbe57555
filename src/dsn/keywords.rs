//! `key=value` strings. libpq separates its pairs by spaces, ADO.NET by semicolons, and
//! StackExchange.Redis by commas.

use super::hosts;
use super::keys::{PASSWORD_KEYS, is_known, is_password_key};
use crate::base::invalid::Invalid;
use crate::base::text::normalized;

/// One `key=value` of a connection string.
pub struct KeywordPair {
    /// The key as it was written.
    pub key: String,
    /// The value, without its quotes and escapes.
    pub value: String,
}

impl KeywordPair {
    fn new(key: &str, value: impl Into<String>) -> Self {
        Self {
            key: key.trim().to_owned(),
            value: value.into(),
        }
    }

    fn has_known_key(&self) -> bool {
        is_known(&normalized(&self.key))
    }
}

/// Parses the pairs of a connection string. Returns `None` if the text is not of this kind at all.
pub fn parse(text: &str) -> Option<Result<Vec<KeywordPair>, Invalid>> {
    let text = without_pdo_driver(text);
    if let Some(pairs) = comma_separated(text) {
        return Some(Ok(pairs));
    }
    if !starts_with_key(text) {
        return None;
    }
    if let Some(pairs) = space_or_semicolon_separated(text)
        && pairs.iter().any(KeywordPair::has_known_key)
    {
        return Some(Ok(pairs));
    }
    let problem =
        Invalid::new("the connection string is not a URL, nor key=value pairs that are known")
            .hint("put quotes around a value that holds a space or a semicolon");
    Some(Err(problem))
}

/// Drops the name of the driver, which PHP's PDO puts before the pairs.
fn without_pdo_driver(text: &str) -> &str {
    match text.split_once(':') {
        Some(("pgsql" | "mysql", rest)) if starts_with_key(rest) => rest,
        _ => text,
    }
}

fn starts_with_key(text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, _)| is_key(key))
}

fn is_key(text: &str) -> bool {
    let is_allowed =
        |c: char| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || "_-".contains(c);
    !text.trim().is_empty() && text.chars().all(is_allowed)
}

/// Reads the text as libpq does, unless its semicolons suggest that it is ADO.NET's.
fn space_or_semicolon_separated(text: &str) -> Option<Vec<KeywordPair>> {
    if !text.contains(';') {
        return space_separated(text);
    }
    match space_separated(text) {
        Some(pairs) if is_libpq_despite_semicolons(&pairs) => Some(pairs),
        _ => semicolon_separated(text),
    }
}

/// Whether libpq's reading is plausible: it has semicolons only in a password or in `options`, and
/// it has some other known key.
fn is_libpq_despite_semicolons(pairs: &[KeywordPair]) -> bool {
    let mut has_other_known_key = false;
    for pair in pairs {
        let key = normalized(&pair.key);
        if is_password_key(&key) || key == "options" {
            continue;
        }
        if pair.value.contains(';') {
            return false;
        }
        has_other_known_key |= is_known(&key);
    }
    has_other_known_key
}

/// Parses libpq's `host=db password='a b'`.
fn space_separated(text: &str) -> Option<Vec<KeywordPair>> {
    let mut pairs = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (key, after_key) = rest.split_once('=')?;
        let key = key.trim_end();
        if !is_key(key) || key.contains(char::is_whitespace) {
            return None;
        }
        let after_key = after_key.trim_start();
        let (value, after_value) = match after_key.strip_prefix('\'') {
            Some(quoted) => libpq_quoted_value(quoted)?,
            None => libpq_bare_value(after_key)?,
        };
        pairs.push(KeywordPair::new(key, value));
        rest = after_value.trim_start();
    }
    Some(pairs)
}

/// Reads a value up to its closing `'`, and returns it with the rest of the text. A backslash
/// escapes the next character.
fn libpq_quoted_value(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\\' => value.extend(characters.next()),
            '\'' => return Some((value, characters.as_str())),
            character => value.push(character),
        }
    }
}

/// Reads a value up to the next space, and returns it with the rest of the text. A backslash
/// escapes the next character.
fn libpq_bare_value(text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => value.extend(characters.next()),
            space if space.is_ascii_whitespace() => break,
            _ => value.push(character),
        }
    }
    // `user= password=x` would make the password part of the user's name, which is printed.
    if let Some((inner_key, _)) = value.split_once('=')
        && is_password_key(&normalized(inner_key))
    {
        return None;
    }
    Some((value, characters.as_str()))
}

/// Parses ADO.NET's `Host=db;Password="a;b"`.
fn semicolon_separated(text: &str) -> Option<Vec<KeywordPair>> {
    let mut pairs = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let (key, after_key) = rest.split_once('=')?;
        if !is_key(key) {
            return None;
        }
        let after_key = after_key.trim_start();
        let (value, after_value) = match after_key.chars().next() {
            Some(quote @ ('"' | '\'')) => ado_quoted_value(quote, &after_key[1..])?,
            _ => ado_bare_value(after_key)?,
        };
        let after_value = after_value.trim_start();
        if !after_value.is_empty() && !after_value.starts_with(';') {
            return None;
        }
        pairs.push(KeywordPair::new(key, value));
        rest = after_value.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
    }
    Some(pairs)
}

/// Reads a value up to its closing `quote`, and returns it with the rest of the text. A doubled
/// quote stands for itself.
fn ado_quoted_value(quote: char, text: &str) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut rest = text;
    loop {
        let (part, after_quote) = rest.split_once(quote)?;
        value.push_str(part);
        let Some(after_second_quote) = after_quote.strip_prefix(quote) else {
            return Some((value, after_quote));
        };
        value.push(quote);
        rest = after_second_quote;
    }
}

/// Reads a value up to the next semicolon, and returns it with the rest of the text.
fn ado_bare_value(text: &str) -> Option<(String, &str)> {
    let end = text.find(';').unwrap_or(text.len());
    let (value, rest) = text.split_at(end);
    // A libpq string that failed to parse must not end up, password and all, inside one value.
    let lower = value.to_lowercase();
    let has_password = PASSWORD_KEYS
        .iter()
        .any(|key| lower.contains(&format!(" {key}=")));
    if has_password {
        return None;
    }
    Some((value.trim_end().to_owned(), rest))
}

/// Parses StackExchange.Redis's `cache:6379,password=…,ssl=true`. The hosts become the first pair.
fn comma_separated(text: &str) -> Option<Vec<KeywordPair>> {
    let parts: Vec<&str> = text.split(',').collect();
    let first_option = parts.iter().position(|part| starts_with_key(part))?;
    let (host_parts, options) = parts.split_at(first_option);
    let host_list = host_parts.join(",");
    if host_list.is_empty() || host_list.contains('/') || hosts::parse(&host_list).is_err() {
        return None;
    }
    let mut pairs = vec![KeywordPair::new("host", host_list)];
    for option in options.iter().filter(|option| !option.is_empty()) {
        let (key, value) = option.split_once('=')?;
        pairs.push(KeywordPair::new(key, value));
    }
    Some(pairs)
}
