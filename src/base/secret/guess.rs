//! Telling a likely secret by its name or its looks, where nothing says that it is one.

/// Anywhere in a name.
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
/// Only at the end of one of its words, since `passed` and `keyspace` are harmless.
const ENDINGS: [&str; 10] = [
    "auth", "jwt", "key", "keys", "pass", "passcode", "pw", "pwd", "session", "sig",
];

/// Whether a header, variable or field of this name usually holds a secret.
pub fn is_sensitive_name(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let word_ends_at = |end: usize| match name.as_bytes()[end - 1..] {
        [last, next, ..] => {
            !next.is_ascii_alphabetic() || last.is_ascii_lowercase() && next.is_ascii_uppercase()
        }
        _ => true,
    };
    STEMS.iter().any(|stem| lower.contains(stem))
        || ENDINGS.iter().any(|ending| {
            lower
                .match_indices(ending)
                .any(|(at, _)| word_ends_at(at + ending.len()))
        })
}

/// Anything but ordinary words and small numbers, such as `yellow`, `30s` or `todo-api/v2`.
pub fn looks_like_secret(value: &str) -> bool {
    let is_ordinary = |word: &str| {
        let is_in_one_case =
            |is_case: fn(&u8) -> bool| word.bytes().skip(1).all(|byte| is_case(&byte));
        let is_alphabetic = word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && (is_in_one_case(u8::is_ascii_lowercase) || is_in_one_case(u8::is_ascii_uppercase));
        if is_alphabetic {
            word.len() < 16
        } else {
            word.len() < 6
                && word
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        }
    };
    let words: Vec<&str> = value
        .split(['-', '_', '.', ',', '/', ':', ';', '=', '*', ' '])
        .collect();
    let mixes = |word: &&&str| {
        word.contains(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic)
    };
    !words.iter().all(|word| is_ordinary(word)) || words.iter().filter(mixes).count() > 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names() {
        for name in "PGPASSWORD DB_PW DB_PASS X-Api-Key apiKey keyId accesskey Authorization Authentication X-Auth-User sig"
            .split(' ')
        {
            assert!(is_sensitive_name(name), "{name}");
        }
        for name in "passed PASSING keyspace author sessions status design".split(' ') {
            assert!(!is_sensitive_name(name), "{name}");
        }
    }

    #[test]
    fn looks() {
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
