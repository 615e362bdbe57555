//! Keeping a variable's text from being read once more, as `env:NAME`, `file:PATH` or `@PATH`.
//!
//! In each function, `text` is the expanded value and `typed` is the value without its variables.

use crate::base::source::PREFIXES;
use crate::inputs::Holds;

/// Puts `text:` wherever the probe would take text from a variable for a reference.
pub fn keep_literal(text: String, typed: &str, holds: Holds) -> String {
    match holds {
        Holds::Address | Holds::Source | Holds::Path => literal(&without_empty_login(text), typed),
        Holds::DnsName => literal(&text, typed),
        Holds::User | Holds::Password => literal_login(text, typed),
        Holds::Header => with_literal_second_half(text, typed),
        Holds::Text | Holds::Label | Holds::CommandLine => text,
    }
}

/// `@` is how curl names a file.
fn is_reference(text: &str) -> bool {
    text.starts_with('@') || PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

fn literal(text: &str, typed: &str) -> String {
    if is_reference(text) && !is_reference(typed) {
        format!("text:{text}")
    } else {
        text.into()
    }
}

/// Each half of `USER:PASSWORD` may be a reference.
fn literal_login(text: String, typed: &str) -> String {
    let has_typed_reference =
        is_reference(typed) || typed.contains(":env:") || typed.contains(":file:");
    if has_typed_reference {
        return with_literal_second_half(text, typed);
    }
    let password = text.split_once(':').map(|(_, password)| password);
    if is_reference(&text) || password.is_some_and(is_reference) {
        format!("text:{text}")
    } else {
        text
    }
}

/// For the value in `NAME: VALUE`, and the password in `USER:PASSWORD`.
fn with_literal_second_half(text: String, typed: &str) -> String {
    let Some((first, second)) = halves(&text).filter(|_| !text.starts_with("text:")) else {
        return text;
    };
    let (_, typed_second) = halves(typed).unwrap_or_default();
    let value = second.trim_start();
    let spaces = &second[..second.len() - value.len()];
    format!(
        "{first}:{spaces}{}",
        literal(value, typed_second.trim_start())
    )
}

/// Splits at the first colon that is not that of a prefix: the first half may itself be `env:NAME`.
fn halves(text: &str) -> Option<(&str, &str)> {
    let prefix = PREFIXES
        .into_iter()
        .find(|prefix| text.starts_with(prefix))
        .unwrap_or_default();
    let colon = prefix.len() + text[prefix.len()..].find(':')?;
    Some((&text[..colon], &text[colon + 1..]))
}

/// `redis://:@cache` and `postgres://app:@db` have no password.
fn without_empty_login(text: String) -> String {
    let Some((scheme, rest)) = text.split_once("://") else {
        return text;
    };
    let Some((login, rest)) = rest
        .split_once('@')
        .filter(|(login, _)| !login.contains(['/', '?']))
    else {
        return text;
    };
    match login
        .strip_suffix(':')
        .filter(|user| !user.contains(':'))
        .unwrap_or(login)
    {
        "" => format!("{scheme}://{rest}"),
        login => format!("{scheme}://{login}@{rest}"),
    }
}
