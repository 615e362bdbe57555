//! Putting text from a server into a message, with secrets masked.

use std::fmt::Display;

use super::secret;
use super::text::{cut, one_line};

const QUOTE_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 120;

/// Makes text from a server safe to print: with secrets masked, on one line, and cut short.
pub fn quote(text: impl Display) -> String {
    let masked = secret::mask(&text.to_string());
    let masked = secret::mask_url_passwords(&masked);
    cut(&one_line(&masked), QUOTE_BYTES)
}

/// Returns the start of a body or of a program's output, in quotes.
///
/// The text may hold secrets that only the server knows, which cannot be masked. So the excerpt
/// stops at the value of a field with a name like `token`, a URL's password or a bearer token.
pub fn excerpt(bytes: &[u8]) -> String {
    let examined = &bytes[..bytes.len().min(secret::EXAMINED_BYTES)];
    let mut shown = quote(String::from_utf8_lossy(examined));
    let secret_starts = [find_secret_value(&shown), find_bearer_token(&shown)];
    if let Some(first) = secret_starts.into_iter().flatten().min() {
        shown.truncate(first);
        shown.push('…');
    }
    if shown.is_empty() {
        "nothing".into()
    } else {
        format!("\"{}\"", cut(&shown, EXCERPT_BYTES))
    }
}

/// Returns the offset just after the first `:` or `=` that a secret seems to follow.
fn find_secret_value(text: &str) -> Option<usize> {
    for (at, _) in text.match_indices([':', '=']) {
        let before = &text[..at];
        let after = &text[at + 1..];
        let is_secret_field = ends_with_sensitive_name(before) && !starts_with_literal(after);
        if is_secret_field || is_inside_url_login(before, after) {
            return Some(at + 1);
        }
    }
    None
}

fn ends_with_sensitive_name(text: &str) -> bool {
    let text = text.trim_end_matches(['"', '\'', ' ']);
    let last_word = text.rsplit([' ', '"', '\'', '&', '?']).next();
    last_word.is_some_and(secret::is_sensitive_name)
}

/// Whether the text starts with the word `true`, `false` or `null`, none of which is a secret.
fn starts_with_literal(text: &str) -> bool {
    let text = text.trim_start();
    ["true", "false", "null"]
        .iter()
        .filter_map(|literal| text.strip_prefix(literal))
        .any(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Whether the place between `before` and `after` lies between a URL's `//` and its `@`.
fn is_inside_url_login(before: &str, after: &str) -> bool {
    let ends_word = |c: char| c.is_whitespace() || c == '"';
    let word_before = before.rsplit(ends_word).next().unwrap_or_default();
    let word_after = after.split(ends_word).next().unwrap_or_default();
    // JSON may escape the slashes.
    let at_slashes = word_before
        .rsplit_once("//")
        .or(word_before.rsplit_once(r"\/\/"));
    at_slashes.is_some_and(|(_, user)| !user.contains('/')) && word_after.contains('@')
}

/// Returns the offset of the first word after `Bearer` that looks like a secret and is not masked.
fn find_bearer_token(text: &str) -> Option<usize> {
    for (at, prefix) in text.to_ascii_lowercase().match_indices("bearer ") {
        let start = at + prefix.len();
        let token = text[start..].split([' ', '"']).next().unwrap_or_default();
        if token != secret::MASK && secret::looks_like_secret(token) {
            return Some(start);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn an_excerpt_stops_at_a_secret_that_only_the_server_knows() {
        for (body, shown) in [
            (
                "no route to postgres://app:S3cr3tPw9@db:5432/todo",
                "no route to postgres://app:…",
            ),
            (r"redis:\/\/:S3cr3tPw9@cache", r"redis:\/\/:…"),
            ("bad Bearer eyJhbGciOi9.x", "bad Bearer …"),
            (
                "a bearer token is needed at http://api:8080/login",
                "a bearer token is needed at http://api:8080/login",
            ),
        ] {
            assert_eq!(excerpt(body.as_bytes()), format!("\"{shown}\""));
        }
    }
}
