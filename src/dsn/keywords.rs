//! `key=value` strings: libpq's, set apart by spaces, and ADO.NET's, by semicolons.

use super::{PASSWORD_KEYS, is_known};
use crate::base::invalid::Invalid;
use crate::base::text::normalized;

type Pairs = Vec<(String, String)>;

/// `None` if the text is not of this kind at all.
pub fn parse(text: &str) -> Option<Result<Pairs, Invalid>> {
    // PHP's PDO puts its driver in front.
    let text = ["pgsql:", "mysql:"]
        .iter()
        .find_map(|driver| {
            text.strip_prefix(driver)
                .filter(|rest| starts_with_key(rest))
        })
        .unwrap_or(text);
    if let Some(pairs) = comma_separated(text) {
        return Some(Ok(pairs));
    }
    starts_with_key(text).then(|| {
        let pairs = match space_separated(text) {
            Some(pairs) if !text.contains(';') || has_only_allowed_semicolons(&pairs) => {
                Some(pairs)
            }
            _ if text.contains(';') => semicolon_separated(text),
            _ => None,
        };
        pairs
            .filter(|pairs| pairs.iter().any(|(key, _)| is_known(&normalized(key))))
            .ok_or_else(|| {
                Invalid::new(
                    "the connection string is not a URL, nor key=value pairs that are known",
                )
                .hint("put quotes around a value that holds a space or a semicolon")
            })
    })
}

fn starts_with_key(text: &str) -> bool {
    text.split_once('=').is_some_and(|(key, _)| is_key(key))
}

fn is_key(text: &str) -> bool {
    !text.trim().is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c.is_ascii_whitespace() || "_-".contains(c))
}

/// In libpq's reading, only a password or `options` may hold a semicolon.
fn has_only_allowed_semicolons(pairs: &Pairs) -> bool {
    let is_free_text = |key: &str| PASSWORD_KEYS.contains(&key) || key == "options";
    let mut others = pairs
        .iter()
        .map(|(key, value)| (normalized(key), value))
        .filter(|(key, _)| !is_free_text(key));
    others.clone().any(|(key, _)| is_known(&key)) && others.all(|(_, value)| !value.contains(';'))
}

fn space_separated(text: &str) -> Option<Pairs> {
    let (mut pairs, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=')?;
        let (key, after) = (key.trim_end(), after.trim_start());
        if !is_key(key) || key.contains(char::is_whitespace) {
            return None;
        }
        let quoted = after.strip_prefix('\'');
        let (mut value, mut characters) = (String::new(), quoted.unwrap_or(after).chars());
        loop {
            match characters.next() {
                Some('\\') => value.extend(characters.next()),
                Some('\'') if quoted.is_some() => break,
                Some(space) if space.is_ascii_whitespace() && quoted.is_none() => break,
                Some(character) => value.push(character),
                None if quoted.is_some() => return None,
                None => break,
            }
        }
        // `user= password=x` would make the password part of the user's name.
        if quoted.is_none()
            && value
                .split_once('=')
                .is_some_and(|(inner, _)| PASSWORD_KEYS.contains(&normalized(inner).as_str()))
        {
            return None;
        }
        pairs.push((key.to_owned(), value));
        rest = characters.as_str().trim_start();
    }
    Some(pairs)
}

fn semicolon_separated(text: &str) -> Option<Pairs> {
    let (mut pairs, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (key, after) = rest.split_once('=').filter(|(key, _)| is_key(key))?;
        let after = after.trim_start();
        let (value, after) = match after.chars().next() {
            Some(quote @ ('"' | '\'')) => until_closing(quote, &after[1..])?,
            _ => {
                let (value, after) = after.split_at(after.find(';').unwrap_or(after.len()));
                // A libpq string that failed to parse must not end up inside one value.
                let has_password = PASSWORD_KEYS
                    .iter()
                    .any(|key| value.to_lowercase().contains(&format!(" {key}=")));
                if has_password {
                    return None;
                }
                (value.trim_end().to_owned(), after)
            }
        };
        if !after.trim_start().starts_with(';') && !after.trim().is_empty() {
            return None;
        }
        pairs.push((key.trim().to_owned(), value));
        rest = after.trim_start_matches(|c: char| c == ';' || c.is_whitespace());
    }
    Some(pairs)
}

/// A doubled quote stands for itself.
fn until_closing(quote: char, text: &str) -> Option<(String, &str)> {
    let (mut value, mut rest) = (String::new(), text);
    loop {
        let (part, after) = rest.split_once(quote)?;
        value.push_str(part);
        let Some(after) = after.strip_prefix(quote) else {
            return Some((value, after));
        };
        value.push(quote);
        rest = after;
    }
}

/// StackExchange.Redis: `cache:6379,password=…,ssl=true`.
fn comma_separated(text: &str) -> Option<Pairs> {
    let parts: Vec<&str> = text.split(',').collect();
    let (hosts, options) = parts.split_at(parts.iter().position(|part| starts_with_key(part))?);
    let hosts = hosts.join(",");
    if hosts.is_empty() || hosts.contains('/') || super::hosts::parse(&hosts).is_err() {
        return None;
    }
    let options = options.iter().filter(|part| !part.is_empty());
    let options = options.map(|part| {
        part.split_once('=')
            .map(|(key, value)| (key.trim().to_owned(), value.to_owned()))
    });
    std::iter::once(Some(("host".to_owned(), hosts)))
        .chain(options)
        .collect()
}
