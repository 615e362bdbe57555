//! The values of a script's words, as far as they can be known.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use super::parser;
use super::syntax::{CommandList, SimpleCommand, Word, WordPart};
use super::wrappers::shell_call;
use crate::base::secret::is_sensitive_name;
use crate::lint::environment::{Environment, MAX_VALUE_BYTES, SecretValues};
use crate::lint::template::UNKNOWN;

/// How many `sh -c` scripts are read for one container. A script that is made from variables could
/// hold itself, and would then be read forever.
const MAX_SCRIPTS: usize = 16;

/// The variables that a script sees: the container's, and those that it has assigned so far.
pub struct ShellScope<'a> {
    environment: &'a Environment<'a>,
    /// What the script has assigned.
    variables: RefCell<HashMap<String, String>>,
    /// How much of `MAX_SCRIPTS` is left.
    scripts_left: Cell<usize>,
}

/// The parsed script of a `sh -c`.
pub struct InnerScript {
    pub list: CommandList,
    /// The shell is started with `-e`.
    pub errexit: bool,
}

impl<'a> ShellScope<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self {
            environment,
            variables: RefCell::default(),
            scripts_left: Cell::new(MAX_SCRIPTS),
        }
    }

    /// Records an assignment. If it may not run and the variable has another value, there is no
    /// telling which of the two holds. A secret's value is never kept.
    pub fn assign(&self, name: &str, value: &Word, surely_runs: bool) {
        let has_other_value = self.has_assigned(name) || self.environment.may_define(name);
        let is_in_doubt = has_other_value && !surely_runs;
        if is_in_doubt || is_sensitive_name(name) {
            self.assign_unknown(name);
        } else {
            let text = self.text(value);
            self.variables.borrow_mut().insert(name.into(), text);
        }
    }

    /// Records that the script gives a variable a value that cannot be known.
    pub fn assign_unknown(&self, name: &str) {
        let mut variables = self.variables.borrow_mut();
        variables.insert(name.into(), UNKNOWN.into());
    }

    pub fn has_assigned(&self, name: &str) -> bool {
        self.variables.borrow().contains_key(name)
    }

    pub fn assigned_names(&self) -> Vec<String> {
        self.variables.borrow().keys().cloned().collect()
    }

    /// The word as a template: the script's own variables are filled in, and the container's are
    /// written `$(NAME)`.
    pub fn text(&self, word: &Word) -> String {
        let mut text = String::new();
        for part in &word.parts {
            match part {
                WordPart::Text(literal) => text += literal,
                WordPart::Variable(name) => self.push_variable(name, &mut text),
                WordPart::Substitution(_) | WordPart::Unknown => text.push(UNKNOWN),
            }
        }
        text
    }

    fn push_variable(&self, name: &str, text: &mut String) {
        if let Some(value) = self.variables.borrow().get(name) {
            // The limit stops a script that keeps doubling a value with `A=$A$A`.
            if text.len() + value.len() > MAX_VALUE_BYTES {
                text.push(UNKNOWN);
            } else {
                text.push_str(value);
            }
        } else if self.environment.may_define(name) {
            text.push_str(&format!("$({name})"));
        } else {
            text.push(UNKNOWN);
        }
    }

    /// The command's words as templates, split as a shell would split them.
    pub fn words(&self, command: &SimpleCommand) -> Vec<String> {
        let mut words = Vec::new();
        for word in &command.words {
            let text = self.text(word);
            if word.is_quoted {
                words.push(text);
            } else if self.has_variable_that_splits(word) || has_brace_expansion(&text) {
                // The shell may make any number of words of this one.
                words.push(UNKNOWN.into());
            } else if matches!(word.parts.as_slice(), [WordPart::Variable(_)]) {
                words.extend(text.split_whitespace().map(String::from));
            } else {
                words.push(text);
            }
        }
        words
    }

    /// Whether `word` uses a variable of the container that a shell would split at its spaces, or
    /// drop because it is empty.
    fn has_variable_that_splits(&self, word: &Word) -> bool {
        word.parts.iter().any(|part| match part {
            WordPart::Variable(name) if !self.has_assigned(name) => self
                .environment
                .get(name, SecretValues::Hidden)
                .is_some_and(|value| value.is_empty() || value.contains(char::is_whitespace)),
            _ => false,
        })
    }

    /// Parses the script of a command such as `sh -c SCRIPT`. Each call for such a command uses up
    /// one of `MAX_SCRIPTS`.
    pub fn parse_inner_script(&self, words: &[String]) -> Option<InnerScript> {
        let call = shell_call(words)?;
        let scripts_left = self.scripts_left.get().checked_sub(1)?;
        self.scripts_left.set(scripts_left);
        let text = self.environment.for_shell(call.script);
        Some(InnerScript {
            list: parser::parse(&text)?,
            errexit: call.errexit,
        })
    }
}

/// Whether the first braces in `text` are like `{a,b}` or `{1..3}`.
fn has_brace_expansion(text: &str) -> bool {
    let Some((_, after_brace)) = text.split_once('{') else {
        return false;
    };
    after_brace
        .split_once('}')
        .is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}
