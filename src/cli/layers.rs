//! Options that can be given in several places: after a subcommand, before it, or as a variable.
//! clap sees one segment at a time, so their words are gathered here and parsed once more.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};

use super::error::describe;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Inputs, Variable};

/// The shared options that `-h` shows.
const IN_SHORT_HELP: [&str; 6] = ["timeout", "once", "verbose", "stable_for", "any", "invert"];

/// A call needs each list three times, and copying one is quicker than building it.
pub fn options<T: Args + 'static>() -> Vec<Arg> {
    thread_local!(static BUILT: RefCell<BTreeMap<TypeId, Vec<Arg>>> = RefCell::default());
    BUILT.with_borrow_mut(|built| {
        built
            .entry(TypeId::of::<T>())
            .or_insert_with(build::<T>)
            .clone()
    })
}

fn build<T: Args>() -> Vec<Arg> {
    let adapt = |arg: &Arg| {
        let own = arg
            .clone()
            .hide_short_help(!IN_SHORT_HELP.contains(&arg.get_id().as_str()));
        if takes_value(arg) {
            own
        } else {
            own.overrides_with(arg.get_id())
        }
    };
    T::augment_args(Command::new(""))
        .get_arguments()
        .map(adapt)
        .collect()
}

/// An option of the run may stand before or after any subcommand.
pub fn everywhere(stages: &[Vec<ArgMatches>]) -> Vec<&ArgMatches> {
    stages
        .iter()
        .flatten()
        .flat_map(|segment| [Some(segment), segment.subcommand().map(|(_, own)| own)])
        .flatten()
        .collect()
}

/// Takes each option from the first layer that has it or its opposite, else from its variable.
pub fn merge<T: Args + 'static>(
    layers: &[Vec<&ArgMatches>],
    inputs: &Inputs,
) -> Result<T, Invalid> {
    let grammar = Command::new("waitfor")
        .no_binary_name(true)
        .args(options::<T>());
    let mut open: Vec<&Arg> = grammar.get_arguments().collect();
    let mut words = Vec::new();
    for layer in layers {
        let mut settled = Vec::new();
        for &arg in &open {
            let given: Vec<OsString> = layer
                .iter()
                .flat_map(|matches| given_words(arg, matches))
                .collect();
            if !given.is_empty() {
                settled.push(arg);
                settled.extend(grammar.get_arg_conflicts_with(arg));
                words.extend(given);
            }
        }
        open.retain(|arg| !settled.contains(arg));
    }
    for arg in open {
        words.extend(variable_word(arg, &grammar, inputs)?);
    }
    let matches = grammar.try_get_matches_from(words);
    matches
        .and_then(|matches| T::from_arg_matches(&matches))
        .map_err(|error| describe(&error))
}

fn given_words(arg: &Arg, matches: &ArgMatches) -> Vec<OsString> {
    let id = arg.get_id().as_str();
    if matches.value_source(id) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    matches
        .get_raw(id)
        .into_iter()
        .flatten()
        .map(|value| word(arg, value))
        .collect()
}

fn variable_word(
    arg: &Arg,
    grammar: &Command,
    inputs: &Inputs,
) -> Result<Option<OsString>, Invalid> {
    let name = format!(
        "WAITFOR_{}",
        arg.get_long()
            .unwrap_or_default()
            .to_uppercase()
            .replace('-', "_")
    );
    if !matches!(inputs.raw_variable(&name), Variable::Set(_)) {
        return Ok(None);
    }
    if !takes_value(arg) {
        return match inputs
            .variable(&name)
            .unwrap_or_default()
            .trim()
            .to_lowercase()
            .as_str()
        {
            "1" | "true" => Ok(Some(word(arg, "".as_ref()))),
            "0" | "false" | "" => Ok(None),
            _ => Err(Invalid::new(format!("{name} must be 1, true, 0 or false"))),
        };
    }
    // `env:` and `file:` are expanded only in arguments.
    let literal = if arg.get_value_parser().type_id() == TypeId::of::<Source>() {
        "text:"
    } else {
        ""
    };
    let value = inputs
        .read(&Source::Variable(name.clone()))?
        .unwrap_or_default();
    let word = word(arg, format!("{literal}{value}").as_ref());
    match grammar.clone().try_get_matches_from([&word]) {
        Ok(_) => Ok(Some(word)),
        Err(error) => Err(describe(&error).about(name)),
    }
}

fn word(arg: &Arg, value: &OsStr) -> OsString {
    let mut word = OsString::from(format!("--{}", arg.get_long().unwrap_or_default()));
    if takes_value(arg) {
        word.extend(["=".as_ref(), value]);
    }
    word
}

pub fn takes_value(arg: &Arg) -> bool {
    arg.get_action().takes_values() && arg.get_num_args().is_none_or(|count| count.takes_values())
}
