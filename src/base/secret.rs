//! Text that must never be printed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

/// By length, so that masking does not slow down with a thousand targets that each have a token.
static KNOWN: Mutex<BTreeMap<usize, BTreeSet<String>>> = Mutex::new(BTreeMap::new());

/// Shorter secrets are masked only as whole words, or `?v=1` would garble every number.
const MASKED_INSIDE_WORDS_FROM: usize = 6;

/// Text is cut here, but a secret that starts before is looked for in all of it.
pub const SHOWN_BYTES: usize = 4096;

/// Has no `Display` and no `Debug`, so it cannot reach a message by accident.
#[derive(Clone, PartialEq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        remember(&text);
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// Marks `text` as secret, in case a server echoes it.
pub fn remember(text: &str) {
    if text.trim().is_empty() {
        return;
    }
    let json = serde_json::Value::from(text).to_string();
    let in_url = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    let spellings = [text.trim().to_owned(), json[1..json.len() - 1].to_owned(), in_url];
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    for spelling in spellings {
        known.entry(spelling.len()).or_default().insert(spelling);
    }
}

/// The start of text that came from outside, with every known secret replaced.
pub fn mask(text: &str) -> String {
    let shown = text.floor_char_boundary(SHOWN_BYTES);
    let mut hidden = vec![false; shown];
    for (&length, secrets) in KNOWN.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        let is_secret =
            |&start: &usize| text.get(start..start + length).is_some_and(|part| secrets.contains(part));
        for start in (0..shown).filter(is_secret) {
            let end = start + length;
            let inside_word = text[..start].ends_with(char::is_alphanumeric)
                || text[end..].starts_with(char::is_alphanumeric);
            if length >= MASKED_INSIDE_WORDS_FROM || !inside_word {
                hidden[start..end.min(shown)].fill(true);
            }
        }
    }
    let mut masked = String::new();
    for (at, character) in text[..shown].char_indices() {
        if !hidden[at] {
            masked.push(character);
        } else if at == 0 || !hidden[at - 1] {
            masked.push_str("***");
        }
    }
    if shown < text.len() {
        masked.push('…');
    }
    masked
}

/// Whether a header, variable or field of this name usually holds a secret.
pub fn is_sensitive_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "cookie", "credential", "key", "pass", "secret", "session", "token", "_pwd"]
        .iter()
        .any(|word| name.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_overlapping_and_escaped_secrets() {
        remember("abcdef-1234");
        remember("1234-uvwxyz");
        remember("q\"uo te");
        assert_eq!(mask("wordabcdef-1234-uvwxyzword"), "word***word");
        assert_eq!(mask(r#"q\"uo te"#), "***");
        assert_eq!(mask("q%22uo+te"), "***");
        remember("xyzxyz");
        assert_eq!(mask("«xyzxyzxyz»"), "«***»");
    }

    #[test]
    fn masks_a_secret_that_runs_past_the_cut() {
        remember("straddling-secret");
        let blank = " ".repeat(SHOWN_BYTES - 10);
        assert_eq!(mask(&format!("{blank}straddling-secret")).trim(), "***…");
    }

    #[test]
    fn masks_a_short_secret_only_as_a_word() {
        remember("zq");
        assert_eq!([mask("zq"), mask("bazqux")], ["***", "bazqux"]);
    }
}
