//! Telling a likely secret by its name or its looks, where nothing says that it is one.

/// These make a name sensitive wherever in it they stand.
const STEMS: [&str; 12] = [
    "authentic",
    "authoris",
    "authoriz",
    "cookie",
    "credential",
    "passphrase",
    "passw",
    "secret",
    "sessionid",
    "signature",
    "token",
    "apikey",
];
/// These make a name sensitive only at the end of one of its words, since `passed` and `keyspace`
/// are harmless.
const ENDINGS: [&str; 10] = [
    "auth", "jwt", "key", "keys", "pass", "passcode", "pw", "pwd", "session", "sig",
];

const WORD_SEPARATORS: [char; 10] = ['-', '_', '.', ',', '/', ':', ';', '=', '*', ' '];
/// The length of the longest ordinary word of letters.
const MAX_WORD_LENGTH: usize = 15;
/// The length of the longest ordinary word with digits, such as `5432`, `30s` or `v2`.
const MAX_NUMBER_LENGTH: usize = 5;

/// Whether a header, variable or field of this name usually holds a secret.
pub fn is_sensitive_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let ends_a_word = |ending: &str| {
        lower
            .match_indices(ending)
            .any(|(at, _)| word_ends_at(name, at + ending.len()))
    };
    STEMS.iter().any(|stem| lower.contains(stem)) || ENDINGS.into_iter().any(ends_a_word)
}

/// Whether a word of `name` ends just before the offset `end`, as `key` does in `key`, `key_id` and
/// `keyId`.
fn word_ends_at(name: &str, end: usize) -> bool {
    let bytes = name.as_bytes();
    let Some(next) = bytes.get(end) else {
        return true;
    };
    let is_camel_case_break = bytes[end - 1].is_ascii_lowercase() && next.is_ascii_uppercase();
    !next.is_ascii_alphabetic() || is_camel_case_break
}

/// Whether the value is anything but ordinary words and small numbers, such as `yellow`, `30s` or
/// `todo-api/v2`.
pub fn looks_like_secret(value: &str) -> bool {
    let words = || value.split(WORD_SEPARATORS);
    // One word such as `v2` is ordinary, but several, as in `a1b2-c3d4`, look like a key.
    let mixed_words = words().filter(|word| has_digit_and_letter(word)).count();
    !words().all(is_ordinary_word) || mixed_words > 1
}

fn is_ordinary_word(word: &str) -> bool {
    if is_letters_in_usual_case(word) {
        return word.len() <= MAX_WORD_LENGTH;
    }
    let is_lowercase_or_digit = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    word.len() <= MAX_NUMBER_LENGTH && word.bytes().all(is_lowercase_or_digit)
}

/// Whether the word has only letters, with all but the first in one case: `up`, `Up` or `UP`.
fn is_letters_in_usual_case(word: &str) -> bool {
    let after_first = || word.bytes().skip(1);
    let is_in_one_case = after_first().all(|byte| byte.is_ascii_lowercase())
        || after_first().all(|byte| byte.is_ascii_uppercase());
    word.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_in_one_case
}

fn has_digit_and_letter(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_secret_by_its_name() {
        let sensitive = "PGPASSWORD DB_PW DB_PASS X-Api-Key apiKey keyId accesskey Authorization \
                         Authentication X-Auth-User sig";
        for name in sensitive.split(' ') {
            assert!(is_sensitive_name(name), "{name}");
        }
        for name in "passed PASSING keyspace author sessions status design".split(' ') {
            assert!(!is_sensitive_name(name), "{name}");
        }
    }

    #[test]
    fn tells_a_secret_by_its_looks() {
        for value in
            "hunter2 123456 p@ss aGVsbG8 ghp_xYzAb a1b2-c3d4 correcthorsebatterystaple".split(' ')
        {
            assert!(looks_like_secret(value), "{value}");
        }
        for value in
            "yellow UP Ready 30s 5432 todo-api/v2 application/json db.example.com:5432".split(' ')
        {
            assert!(!looks_like_secret(value), "{value}");
        }
    }
}
