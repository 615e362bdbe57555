//! The values of a script's words, as far as they can be known.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::syntax::{List, Part, Simple, Word};
use super::{basename, parser};
use crate::base::secret::is_sensitive_name;
use crate::lint::environment::{Environment, MAX_VALUE_BYTES, Secrets, UNKNOWN};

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
const MAX_SCRIPTS: usize = 16;

pub struct Scope<'a> {
    environment: &'a Environment<'a>,
    /// What the script has assigned.
    variables: RefCell<HashMap<String, String>>,
    /// How many more scripts may be read. One that is made from variables could hold itself.
    scripts_left: Cell<usize>,
}

/// A command without its wrappers.
pub struct Unwrapped {
    pub words: Vec<String>,
    pub has_timeout: bool,
}

impl<'a> Scope<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self {
            environment,
            variables: RefCell::default(),
            scripts_left: Cell::new(MAX_SCRIPTS),
        }
    }

    /// `None` is a value that cannot be known.
    pub fn assign(&self, name: &str, value: Option<&Word>, surely_runs: bool) {
        let has_another = self.has_assigned(name) || self.environment.may_define(name);
        let text = match value {
            Some(word) if (surely_runs || !has_another) && !is_sensitive_name(name) => {
                self.text(word)
            }
            _ => UNKNOWN.into(),
        };
        self.variables.borrow_mut().insert(name.into(), text);
    }

    pub fn has_assigned(&self, name: &str) -> bool {
        self.variables.borrow().contains_key(name)
    }

    pub fn assigned_names(&self) -> Vec<String> {
        self.variables.borrow().keys().cloned().collect()
    }

    pub fn text(&self, word: &Word) -> String {
        let mut text = String::new();
        for part in &word.parts {
            match part {
                Part::Text(literal) => text += literal,
                Part::Variable(name) if self.has_assigned(name) => {
                    let value = &self.variables.borrow()[name];
                    if text.len() + value.len() > MAX_VALUE_BYTES {
                        text.push(UNKNOWN)
                    } else {
                        text += value
                    }
                }
                Part::Variable(name) if self.environment.may_define(name) => {
                    text += &format!("$({name})")
                }
                _ => text.push(UNKNOWN),
            }
        }
        text
    }

    pub fn words(&self, simple: &Simple) -> Vec<String> {
        let mut words = Vec::new();
        for word in &simple.words {
            match (self.text(word), word.parts.as_slice()) {
                (text, _) if self.may_not_be_one_word(word, &text) => words.push(UNKNOWN.into()),
                (text, [Part::Variable(_)]) if !word.is_quoted => {
                    words.extend(text.split_whitespace().map(String::from));
                }
                (text, _) => words.push(text),
            }
        }
        words
    }

    /// A shell splits a container's variable at its spaces, drops an empty one, and multiplies `{a,b}`.
    fn may_not_be_one_word(&self, word: &Word, text: &str) -> bool {
        let is_split = |part: &Part| match part {
            Part::Variable(name) if !self.has_assigned(name) => self
                .environment
                .get(name, Secrets::Hidden)
                .is_some_and(|value| value.is_empty() || value.contains(char::is_whitespace)),
            _ => false,
        };
        let braces = text
            .split_once('{')
            .and_then(|(_, rest)| rest.split_once('}'))
            .unwrap_or_default()
            .0;
        !word.is_quoted
            && (word.parts.iter().any(is_split) || braces.contains(',') || braces.contains(".."))
    }

    /// If the command is `sh -c`, calls `read` with its script and with whether `-e` is given.
    pub fn within_script<T>(
        &self,
        words: &[String],
        read: impl FnOnce(&List, bool) -> T,
    ) -> Option<T> {
        let (program, arguments) = words.split_first()?;
        if !SHELLS.contains(&basename(program)) {
            return None;
        }
        let is_option = |word: &&String| {
            word.starts_with('-') || ["pipefail", "errexit"].contains(&word.as_str())
        };
        let options = &arguments[..arguments.iter().take_while(is_option).count()];
        let script = arguments
            .get(options.len())
            .filter(|_| has_option(options, '-', 'c'))?;
        self.scripts_left
            .set(self.scripts_left.get().checked_sub(1)?);
        Some(read(
            &parser::parse(&self.environment.for_shell(script))?,
            sets_errexit(options, '-'),
        ))
    }
}

pub fn sets_errexit(options: &[String], sign: char) -> bool {
    has_option(options, sign, 'e')
        || options
            .windows(2)
            .any(|pair| has_option(&pair[..1], sign, 'o') && pair[1] == "errexit")
}

fn has_option(options: &[String], sign: char, letter: char) -> bool {
    options
        .iter()
        .any(|word| word.starts_with(sign) && !word.starts_with("--") && word.contains(letter))
}

pub fn unwrap(mut words: Vec<String>) -> Unwrapped {
    let (mut start, mut has_timeout) = (0, false);
    while let Some(wrapper) = words
        .get(start)
        .map(|word| basename(word))
        .filter(|name| WRAPPERS.contains(name))
    {
        let rest = &words[start + 1..];
        let own = match wrapper {
            // Its options, their values and the duration.
            "timeout" => {
                let is_own = |at: &usize| {
                    rest[*at].starts_with(|c: char| {
                        c.is_ascii_digit() || "-$".contains(c) || c == UNKNOWN
                    }) || rest[..*at]
                        .last()
                        .is_some_and(|option| option == "-s" || option == "--signal")
                };
                (0..rest.len()).take_while(is_own).count()
            }
            _ => rest.iter().take_while(|word| *word == "--").count(),
        };
        has_timeout |= wrapper == "timeout";
        start += 1 + own;
    }
    words.drain(..start);
    Unwrapped { words, has_timeout }
}
