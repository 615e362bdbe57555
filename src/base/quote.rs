//! Putting text from a server into a message, with secrets masked.

use std::fmt::Display;

use super::text::{cut, one_line};
use super::{secret, source};

const QUOTE_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 120;
/// No secret is longer than a `file:` value, so one that starts in the part shown ends within this.
const MASKED_BYTES: usize = source::FILE_LIMIT as usize + secret::SHOWN_BYTES;

/// Text from a server: secrets masked, on one line, and cut short.
pub fn quote(text: impl Display) -> String {
    cut(&one_line(&secret::mask(&text.to_string())), QUOTE_BYTES)
}

/// The start of a body or an output, in quotes. It stops at a field with a name like `token`.
pub fn excerpt(bytes: &[u8]) -> String {
    let start = quote(String::from_utf8_lossy(&bytes[..bytes.len().min(MASKED_BYTES)]));
    let names_secret = |&(at, _): &(usize, &str)| {
        let name = start[..at].trim_end_matches(['"', '\'', ' ']).rsplit([' ', '"', '\'', '&', '?']).next();
        name.is_some_and(secret::is_sensitive_name)
    };
    let shown = start
        .match_indices([':', '='])
        .find(names_secret)
        .map_or(start.clone(), |(at, _)| format!("{}…", &start[..=at]));
    if shown.is_empty() { "nothing".into() } else { format!("\"{}\"", cut(&shown, EXCERPT_BYTES)) }
}
