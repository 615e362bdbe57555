//! Splitting Rust into words and signs, so that nothing in a comment or a string counts as code.

use std::sync::LazyLock;

use regex::Regex;

/// Stands for a line of a doc comment.
pub const DOC: &str = "///";
/// Stands for a string or a character.
const LITERAL: &str = "\"";

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r####"(?x)
          (?<doc> ///[^\n]* )
        | (?<comment> //[^\n]* | /\*(?s:.*?)\*/ )
        | (?<literal>
              [bc]?r (?s: \#\#".*?"\#\# | \#".*?"\# | ".*?" )
            | "(?s: [^"\\] | \\. )*"
            | '(?: [^'\\] | \\.[^']* )'
          )
        | \w+ | :: | \S
        "####,
    )
    .unwrap()
});

pub fn tokens(code: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    for found in TOKEN.captures_iter(code) {
        if found.name("doc").is_some() {
            tokens.push(DOC);
        } else if found.name("literal").is_some() {
            tokens.push(LITERAL);
        } else if found.name("comment").is_none() {
            tokens.push(found.get(0).unwrap().as_str());
        }
    }
    tokens
}

pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}
