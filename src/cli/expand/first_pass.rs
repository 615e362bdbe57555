//! The first pass of `--expand-env`, which only settles what each word is.

use std::ffi::OsString;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, Id, value_parser};

use crate::inputs::{Flag, Inputs, Variable};

/// One value or switch that was typed.
pub struct Typed<'a> {
    index: usize,
    pub arg: &'a Arg,
    pub value: OsString,
}

/// Whether `--expand-env` may be on. It is a quick look, before any parsing.
pub fn may_be_asked_for(words: &[OsString], inputs: &Inputs) -> bool {
    words.iter().any(|word| word == "--expand-env")
        || matches!(inputs.raw_variable("WAITFOR_EXPAND_ENV"), Variable::Set(_))
}

/// The same grammar, with no check of a value. Options do not conflict either, since one may come
/// out empty.
pub fn lenient(grammar: Command) -> Command {
    grammar
        .mut_args(with_any_value)
        .mut_subcommands(|gate| gate.mut_args(with_any_value))
}

fn with_any_value(arg: Arg) -> Arg {
    if !arg.takes_value() {
        return arg;
    }
    arg.value_parser(value_parser!(OsString))
        .value_delimiter(None)
        .conflicts_with(Resettable::<Id>::Reset)
}

/// Each value and switch that was typed for this command, in order.
pub fn typed_in<'a>(matches: &ArgMatches, command: &'a Command) -> Vec<Typed<'a>> {
    let mut typed = Vec::new();
    for arg in command.get_arguments() {
        let id = arg.get_id().as_str();
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let indices = matches.indices_of(id).into_iter().flatten();
        let values = matches.get_raw(id).into_iter().flatten();
        for (index, value) in indices.zip(values) {
            typed.push(Typed {
                index,
                arg,
                value: value.to_owned(),
            });
        }
    }
    typed.sort_by_key(|word| word.index);
    typed
}
