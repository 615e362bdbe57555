//! A container's call of waitfor, as the real parser reads it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::image_name;
use crate::base::invalid::Invalid;
use crate::inputs::{Inputs, Variable};
use crate::lint::environment::{Environment, STAND_IN, Secrets, UNKNOWN};
use crate::lint::shell::{Command, Effect, basename};
use crate::manifest::Object;

/// The command line's parser. It is passed in, since `cli` depends on this module.
pub struct CallParser {
    pub subcommands: Vec<String>,
    pub parse: fn(&[String], Inputs) -> Parsed,
}

/// A call can have both gates and an error, if the error is in a value.
#[derive(Default)]
pub struct Parsed {
    pub gates: Vec<Gate>,
    pub error: Option<Invalid>,
}

/// One gate, as it was written. The values are templates.
pub struct Gate {
    pub probe: String,
    pub targets: Vec<String>,
    /// By long name.
    pub options: Vec<(String, String)>,
}

pub struct Call {
    pub gates: Vec<Gate>,
    /// A usage error that nothing unknown could put right.
    pub error: Option<Invalid>,
    /// The image may still have some of its own.
    pub has_no_arguments: bool,
    /// What becomes of the container if a gate never opens.
    pub effect: Effect,
}

impl Gate {
    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options
            .iter()
            .filter(move |(own, _)| own == name)
            .map(|(_, value)| value.as_str())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some()
    }

    /// How many targets are enough, if not all. A quorum that is not known counts as one.
    pub fn quorum(&self) -> Option<usize> {
        self.value("quorum")
            .map(|number| number.parse().unwrap_or(1))
            .or(self.has("any").then_some(1))
    }
}

impl CallParser {
    /// `words` are templates, without the program. The flag says that all of them were known.
    pub fn read(
        &self,
        words: &[String],
        environment: &Environment<'_>,
        in_script: bool,
    ) -> (Parsed, bool) {
        let expanded: Vec<String> = words
            .iter()
            .map(|word| environment.expand(word, Secrets::Hidden))
            .collect();
        let is_known = expanded
            .iter()
            .take_while(|word| *word != "--")
            .all(|word| !word.contains(UNKNOWN));
        let arguments: Vec<String> = expanded
            .iter()
            .map(|word| word.replace(UNKNOWN, STAND_IN))
            .collect();
        let known_value = |name: String| {
            let value = environment
                .get(&name, Secrets::Hidden)
                .filter(|value| !value.contains(UNKNOWN))?;
            Some((name, value))
        };
        let variables = if in_script {
            HashMap::new()
        } else {
            environment.names().filter_map(known_value).collect()
        };
        let mut parsed = self.parse_with(&arguments, variables);
        for gate in &mut parsed.gates {
            for value in gate
                .targets
                .iter_mut()
                .chain(gate.options.iter_mut().map(|(_, value)| value))
            {
                *value = as_template(value);
            }
        }
        (parsed, is_known)
    }

    /// Any other variable may be set by a Secret, the image or a webhook. So an error stands only if
    /// no variable that the parser asked for would change it, as WAITFOR_TIMEOUT can for `--stable-for`.
    fn parse_with(&self, arguments: &[String], variables: HashMap<String, String>) -> Parsed {
        let (variables, asked) = (Rc::new(variables), Rc::new(RefCell::new(Vec::new())));
        let parse = |also_set: Option<String>| {
            let (variables, asked) = (variables.clone(), asked.clone());
            let inputs = Inputs::new(move |name| match variables.get(name) {
                Some(value) => Variable::Set(value.into()),
                None if also_set.as_deref() == Some(name) => Variable::Set("0".into()),
                None => {
                    asked.borrow_mut().push(name.to_owned());
                    Variable::Unknown
                }
            });
            (self.parse)(arguments, inputs)
        };
        let mut parsed = parse(None);
        parsed.error = parsed.error.filter(|error| {
            let mut names = asked.take();
            names.sort();
            names.dedup();
            names.into_iter().all(|name| {
                parse(Some(name.clone())).error.is_some_and(|other| {
                    other.message == error.message || other.message.contains(&name)
                })
            })
        });
        parsed
    }
}

fn as_template(value: &str) -> String {
    match value.split_once(':') {
        Some(("env", name)) if !name.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("$({name})")
        }
        Some(("file", _)) => UNKNOWN.into(),
        _ => value
            .strip_prefix("text:")
            .unwrap_or(value)
            .replace(STAND_IN, &UNKNOWN.to_string()),
    }
}

impl Call {
    /// `None` if the command is not waitfor.
    pub fn read(
        command: &Command,
        container: Object<'_>,
        environment: &Environment<'_>,
        pod_has_our_image: bool,
        parser: &CallParser,
    ) -> Option<Self> {
        let (program, words) = command.words.split_first()?;
        if basename(program) != "waitfor" {
            return None;
        }
        let (Parsed { gates, error }, is_known) =
            parser.read(words, environment, command.in_script);
        // Scripts of this name are common too, and take other arguments.
        let first = words
            .iter()
            .find(|word| !word.starts_with("--") || *word == "--");
        let has_subcommand = |word: &String| parser.subcommands.contains(word);
        let looks_like_ours = first.is_some_and(has_subcommand)
            || (words.first().is_some_and(|word| word.starts_with("--"))
                && words.iter().skip(2).any(has_subcommand));
        if !pod_has_our_image && !looks_like_ours {
            return None;
        }
        // In a script an unknown word can be several, or none.
        let error = error.filter(|error| {
            is_known || (!command.in_script && error.message.starts_with("unknown option"))
        });
        Some(Self {
            gates,
            error,
            has_no_arguments: words.is_empty()
                && container.list("command").is_empty()
                && image_name(container) == "waitfor",
            effect: if continues_on_timeout(words, environment) && command.effect > Effect::Delays {
                Effect::Delays
            } else {
                command.effect
            },
        })
    }
}

fn continues_on_timeout(words: &[String], environment: &Environment<'_>) -> bool {
    const VARIABLE: &str = "WAITFOR_CONTINUE_ON_TIMEOUT";
    let value = environment
        .get(VARIABLE, Secrets::Hidden)
        .unwrap_or_default()
        .trim()
        .to_lowercase();
    words
        .iter()
        .take_while(|word| *word != "--")
        .any(|word| word == "--continue-on-timeout")
        || (environment.names().any(|name| name == VARIABLE)
            && !["", "0", "false"].contains(&value.as_str()))
}
