//! A client's flag that names the target, such as curl's `--url`.

use std::ffi::OsString;

/// Leaves the value of each of these flags as a plain target. One with no value is left for clap to refuse.
pub fn as_target(flags: &[&str], words: Vec<OsString>) -> Vec<OsString> {
    let (mut words, mut kept) = (words.into_iter().peekable(), Vec::new());
    let is_target = |value: &[u8]| !value.starts_with(b"-");
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        kept.push(match text.split_once('=') {
            Some((flag, value)) if flags.contains(&flag) && is_target(value.as_bytes()) => {
                value.into()
            }
            None if flags.contains(&text) => words
                .next_if(|next| is_target(next.as_encoded_bytes()))
                .unwrap_or(word),
            _ => word,
        });
    }
    kept
}
