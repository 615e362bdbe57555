//! Putting text from a server into a message, with secrets masked.

use std::fmt::Display;

use super::secret;
use super::text::{cut, one_line};

const QUOTE_BYTES: usize = 300;
const EXCERPT_BYTES: usize = 120;

/// Text from a server: secrets masked, on one line, and cut short.
pub fn quote(text: impl Display) -> String {
    cut(
        &one_line(&secret::mask_url_passwords(&secret::mask(
            &text.to_string(),
        ))),
        QUOTE_BYTES,
    )
}

/// The start of a body or an output, in quotes. It stops at a field with a name like `token`,
/// unless its value is true, false or null, and at a URL's password or a bearer token.
pub fn excerpt(bytes: &[u8]) -> String {
    let start = quote(String::from_utf8_lossy(
        &bytes[..bytes.len().min(secret::EXAMINED_BYTES)],
    ));
    let names_secret = |&(at, _): &(usize, &str)| {
        let name = start[..at]
            .trim_end_matches(['"', '\'', ' '])
            .rsplit([' ', '"', '\'', '&', '?'])
            .next();
        let is_harmless = ["true", "false", "null"].iter().any(|word| {
            start[at + 1..]
                .trim_start()
                .strip_prefix(word)
                .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        });
        name.is_some_and(secret::is_sensitive_name) && !is_harmless
    };
    let starts_password = |&(at, _): &(usize, &str)| {
        let word_ends = |c: char| c.is_whitespace() || c == '"';
        let user = start[..at]
            .rsplit(word_ends)
            .next()
            .and_then(|word| word.rsplit_once("//").or(word.rsplit_once(r"\/\/")));
        user.is_some_and(|(_, user)| !user.contains('/'))
            && start[at..]
                .split(word_ends)
                .next()
                .is_some_and(|rest| rest.contains('@'))
    };
    let fields = start
        .match_indices([':', '='])
        .find(|sign| names_secret(sign) || starts_password(sign));
    let token = start
        .to_ascii_lowercase()
        .match_indices("bearer ")
        .map(|(at, word)| at + word.len())
        .find(|&at| {
            start[at..]
                .split([' ', '"'])
                .next()
                .is_some_and(|token| token != "***" && secret::looks_like_secret(token))
        });
    let end = fields.map(|(at, _)| at + 1).into_iter().chain(token).min();
    let shown = end.map_or(start.clone(), |end| format!("{}…", &start[..end]));
    if shown.is_empty() {
        "nothing".into()
    } else {
        format!("\"{}\"", cut(&shown, EXCERPT_BYTES))
    }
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
