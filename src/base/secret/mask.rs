//! Finding known secrets in text from a server, also when they come back escaped or cut short.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::{Mutex, PoisonError};

use super::escapes::unescape;

/// Text is cut here.
const SHOWN_BYTES: usize = 4096;
/// A secret that starts just before the cut is recognised within this, however it is escaped.
pub const EXAMINED_BYTES: usize = SHOWN_BYTES + 128;
/// Shorter secrets are masked only as whole words, or a short password would garble every message.
const MASKED_INSIDE_WORDS_FROM: usize = 6;
/// This much of the start of a secret is masked even without the rest.
const MIN_PREFIX: usize = 8;

static KNOWN: Mutex<Secrets> = Mutex::new(Secrets(BTreeSet::new()));

/// Marks `text` as secret, in case a server echoes it.
pub fn remember(text: &str) {
    KNOWN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .add(text);
}

/// The start of text that came from outside, with every known secret replaced.
pub fn mask(text: &str) -> String {
    KNOWN
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .mask(text)
}

/// Needs no list of secrets, so it also hides those that only a server knows.
pub fn mask_url_passwords(text: &str) -> String {
    let masked = |rest: &str| {
        let authority = rest
            .split(|c: char| c.is_whitespace() || "/\"".contains(c))
            .next()?;
        let (login, _) = authority.rsplit_once('@')?;
        let (user, _) = login.split_once(':')?;
        Some(format!("{user}:***{}", &rest[login.len()..]))
    };
    let part =
        |(index, rest): (usize, &str)| masked(rest).filter(|_| index > 0).unwrap_or(rest.into());
    text.split("://")
        .enumerate()
        .map(part)
        .collect::<Vec<_>>()
        .join("://")
}

/// Sorted, so that the secret which shares the longest start with some text is one of its two neighbours.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<Vec<u8>>);

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, text: &str) {
        let start = &text[..text.floor_char_boundary(EXAMINED_BYTES)];
        // A program's error is shown by its last line, and a form has + for a space.
        for part in start
            .lines()
            .chain([start])
            .map(str::trim)
            .filter(|part| !part.is_empty())
        {
            self.0.extend([
                part.into(),
                part.replace(' ', "+").into(),
                unescape(part.as_bytes()).0,
            ]);
        }
    }

    /// The start of `text`, with each of these replaced.
    pub fn mask(&self, text: &str) -> String {
        let shown = text.floor_char_boundary(SHOWN_BYTES);
        let examined = &text.as_bytes()[..text.len().min(EXAMINED_BYTES)];
        let mut hidden = vec![false; examined.len()];
        for (bytes, offsets) in [
            (examined.to_vec(), (0..=examined.len()).collect()),
            unescape(examined),
        ] {
            for start in 0..bytes.len() {
                let end = start + secret_length(&self.0, &bytes, start);
                hidden[offsets[start]..offsets[end]].fill(true);
            }
        }
        let mut masked = String::new();
        for (at, character) in text[..shown].char_indices() {
            if !hidden[at] {
                masked.push(character);
            } else if !masked.ends_with("***") {
                masked.push_str("***");
            }
        }
        if shown < text.len() {
            masked.push('…');
        }
        masked
    }
}

/// How many bytes from `start` on are a secret, or the start of one.
fn secret_length(known: &BTreeSet<Vec<u8>>, bytes: &[u8], start: usize) -> usize {
    let rest = &bytes[start..];
    let neighbours = [
        known
            .range::<[u8], _>((Unbounded, Excluded(rest)))
            .next_back(),
        known.range::<[u8], _>((Included(rest), Unbounded)).next(),
    ];
    let shared = |secret: &Vec<u8>| {
        secret
            .iter()
            .zip(rest)
            .take_while(|(own, other)| own == other)
            .count()
    };
    let longest = neighbours
        .into_iter()
        .flatten()
        .map(shared)
        .max()
        .unwrap_or_default();
    if longest >= MIN_PREFIX {
        return longest;
    }
    let is_word_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let is_secret = |&length: &usize| {
        let inside_word =
            start.checked_sub(1).is_some_and(is_word_at) || is_word_at(start + length);
        known.contains(&rest[..length]) && (length >= MASKED_INSIDE_WORDS_FROM || !inside_word)
    };
    (1..=longest).rfind(is_secret).unwrap_or_default()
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
    fn masks_the_password_of_any_url() {
        assert_eq!(
            mask_url_passwords("dial postgres://app:p@ss@db/x, then \"redis://:pw@cache\""),
            "dial postgres://app:***@db/x, then \"redis://:***@cache\""
        );
        for text in [
            "oci://registry:5000/app@sha256:0",
            "ssh://git@host:22",
            "a:b@c",
            "http://a:1 b@c",
        ] {
            assert_eq!(mask_url_passwords(text), text);
        }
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

    #[test]
    fn masks_a_secret_in_any_escapes_or_cut_short() {
        remember("Ab/cd+Ef&gh=é9Zt");
        for echo in [
            r"Ab\/cd\u002BEf\u0026gh=\u00e99Zt",
            "Ab%2fcd%2BEf%26gh%3D%C3%A99Zt",
            "Ab/cd&#43;Ef&amp;gh&#x3D;é9Zt",
            "Ab/cd+Ef&g",
            "Ab%2Fcd%2BEf",
        ] {
            assert_eq!(
                mask(&format!("bad token {echo}...")),
                "bad token ***...",
                "{echo}"
            );
        }
        remember("k\"9%41xQz7");
        assert_eq!(mask(r#"k\"9%41xQz7"#), "***");
        assert_eq!(mask(r"Ab/cd 100% \u12 &x"), r"Ab/cd 100% \u12 &x");
    }
}
