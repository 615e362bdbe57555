//! Putting text from a server into a message, with secrets masked.

use std::fmt::Display;

use super::secret;
use super::text::{cut, one_line};

const QUOTE_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 120;

/// Text from a server: secrets masked, on one line, and cut short.
pub fn quote(text: impl Display) -> String {
    cut(&one_line(&secret::mask(&text.to_string())), QUOTE_BYTES)
}

/// The start of a body or an output, in quotes. It stops at a field with a name like `token`,
/// unless its value is true, false or null.
pub fn excerpt(bytes: &[u8]) -> String {
    let start = quote(String::from_utf8_lossy(&bytes[..bytes.len().min(secret::EXAMINED_BYTES)]));
    let names_secret = |&(at, _): &(usize, &str)| {
        let name = start[..at].trim_end_matches(['"', '\'', ' ']).rsplit([' ', '"', '\'', '&', '?']).next();
        let is_harmless = ["true", "false", "null"].iter().any(|word| {
            start[at + 1..]
                .trim_start()
                .strip_prefix(word)
                .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        });
        name.is_some_and(secret::is_sensitive_name) && !is_harmless
    };
    let shown = start
        .match_indices([':', '='])
        .find(names_secret)
        .map_or(start.clone(), |(at, _)| format!("{}…", &start[..=at]));
    if shown.is_empty() { "nothing".into() } else { format!("\"{}\"", cut(&shown, EXCERPT_BYTES)) }
}
