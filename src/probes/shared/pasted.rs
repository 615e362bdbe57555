//! Reading a pasted call of a client, whose syntax is not quite clap's.

use std::ffi::OsString;

use crate::base::source::Source;

/// Their value may look like a flag.
const TAKE_ANY_VALUE: [&str; 10] = [
    "--password",
    "--pass",
    "-a",
    "--query",
    "--command",
    "-c",
    "--execute",
    "-e",
    "--expect",
    "--send",
];

/// `respell` is given each flag and the word after it, and returns the flag's replacement, if it has one.
/// An empty one drops the flag.
pub fn respell_flags(
    words: Vec<OsString>,
    switches: &[&str],
    respell: impl Fn(&str, &str) -> Option<String>,
) -> Vec<OsString> {
    let (mut words, mut respelled) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let flag = word.to_str().filter(|word| word.starts_with('-'));
        let takes_next =
            flag.is_some_and(|flag| TAKE_ANY_VALUE.contains(&flag) && !switches.contains(&flag));
        let next = words
            .peek()
            .and_then(|next| next.to_str())
            .unwrap_or_default();
        match flag.and_then(|flag| respell(flag, next)) {
            Some(replacement) if replacement.is_empty() => {}
            Some(replacement) => respelled.push(replacement.into()),
            None => respelled.push(word),
        }
        if takes_next {
            respelled.extend(words.next());
        }
    }
    respelled
}

/// Whether a word that stands where a target does is one of these commands of the client.
pub fn is_command(word: &Source, commands: &[&str]) -> bool {
    matches!(word, Source::Text(word) if commands.iter().any(|command| word.eq_ignore_ascii_case(command)))
}

/// `ping` is the client's command only where a flag names the server.
pub fn ping_warning(target: &Source) -> Option<String> {
    is_command(target, &["ping"])
        .then(|| "ping is taken as a host's name; give the server with -h".into())
}

/// The value in `--flag=true`, as Go's programs read it.
pub fn go_boolean(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "true" | "t" | "1" => Some(true),
        "false" | "f" | "0" => Some(false),
        _ => None,
    }
}
