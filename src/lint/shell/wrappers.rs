//! Programs that run another command: wrappers such as `timeout`, and shells with their options.

use super::syntax::basename;
use crate::lint::template::UNKNOWN;

/// Programs that run the rest of their arguments.
const WRAPPERS: [&str; 7] = [
    "exec",
    "command",
    "time",
    "env",
    "tini",
    "dumb-init",
    "timeout",
];
const SHELLS: [&str; 5] = ["sh", "bash", "ash", "dash", "zsh"];
/// The sign of a shell's option: `-e` turns it on, and `+e` turns it off.
const ON: char = '-';
const OFF: char = '+';

/// A command without its wrappers.
pub struct UnwrappedCommand {
    pub words: Vec<String>,
    /// One of the wrappers was `timeout`.
    pub has_timeout: bool,
}

/// A call of `sh -c SCRIPT`, or of another shell.
pub struct ShellCall<'a> {
    pub script: &'a str,
    /// The shell is started with `-e`.
    pub errexit: bool,
}

pub fn without_wrappers(mut words: Vec<String>) -> UnwrappedCommand {
    let mut start = 0;
    let mut has_timeout = false;
    while let Some((program, arguments)) = words[start..].split_first() {
        let program = basename(program);
        if !WRAPPERS.contains(&program) {
            break;
        }
        start += 1;
        if program == "timeout" {
            has_timeout = true;
            start += count_timeout_arguments(arguments);
        } else {
            start += arguments.iter().take_while(|word| *word == "--").count();
        }
    }
    words.drain(..start);
    UnwrappedCommand { words, has_timeout }
}

/// How many of `arguments` are for `timeout` itself: its options, their values and the duration.
fn count_timeout_arguments(arguments: &[String]) -> usize {
    let mut previous = "";
    for (index, word) in arguments.iter().enumerate() {
        let is_option = word.starts_with('-');
        let may_be_duration = word
            .starts_with(|first: char| first.is_ascii_digit() || matches!(first, '$' | UNKNOWN));
        let is_signal = matches!(previous, "-s" | "--signal");
        if !(is_option || may_be_duration || is_signal) {
            return index;
        }
        previous = word;
    }
    arguments.len()
}

/// The script that `words` give to a shell with `-c`, if they do.
pub fn shell_call(words: &[String]) -> Option<ShellCall<'_>> {
    let (program, arguments) = words.split_first()?;
    if !SHELLS.contains(&basename(program)) {
        return None;
    }
    // The two names are values of `-o`.
    let is_option = |word: &str| word.starts_with('-') || matches!(word, "pipefail" | "errexit");
    let script_index = arguments.iter().position(|word| !is_option(word))?;
    let options = &arguments[..script_index];
    if !options.iter().any(|word| is_short_option(word, ON, 'c')) {
        return None;
    }
    Some(ShellCall {
        script: &arguments[script_index],
        errexit: enables_errexit(options),
    })
}

/// Whether the options of a shell or of `set` hold `-e` or `-o errexit`.
pub fn enables_errexit(options: &[String]) -> bool {
    switches_errexit(options, ON)
}

/// Whether the options of `set` hold `+e` or `+o errexit`.
pub fn disables_errexit(options: &[String]) -> bool {
    switches_errexit(options, OFF)
}

fn switches_errexit(options: &[String], sign: char) -> bool {
    let by_letter = options.iter().any(|word| is_short_option(word, sign, 'e'));
    let by_name = options
        .windows(2)
        .any(|pair| is_short_option(&pair[0], sign, 'o') && pair[1] == "errexit");
    by_letter || by_name
}

/// Whether `word` is a group of short options, such as `-euo`, that has `letter`.
fn is_short_option(word: &str, sign: char, letter: char) -> bool {
    word.starts_with(sign) && !word.starts_with("--") && word.contains(letter)
}
