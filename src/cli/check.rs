//! The parser as the linter uses it: for a call that will run elsewhere.

use std::ffi::OsString;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::error::{NoCall, with_expansion_hint};
use super::expand::{self, Expansion};
use super::grammar::grammar;
use super::parse::{Invocation, parse};
use super::resolve::resolve;
use crate::base::invalid::Invalid;
use crate::inputs::Inputs;
use crate::lint::{CallParser, Gate, Parsed};
use crate::probes;

pub fn call_parser() -> CallParser {
    let grammar = grammar();
    let names = grammar
        .get_subcommands()
        .flat_map(|command| command.get_all_aliases().chain([command.get_name()]));
    CallParser {
        subcommands: names.map(String::from).collect(),
        parse: check,
    }
}

fn check(arguments: &[String], inputs: Inputs) -> Parsed {
    let (arguments, mut expansion): (Vec<_>, _) = (
        arguments.iter().map(OsString::from).collect(),
        Expansion::default(),
    );
    let expands = expand::may_be_asked_for(&arguments, &inputs);
    let (gates, error) = match parse(&arguments, &inputs, &mut expansion) {
        Ok(Invocation::Wait(call)) => (
            call.stages.iter().flatten().filter_map(gate).collect(),
            resolve(call, inputs).err(),
        ),
        Ok(Invocation::Tool(_)) | Err(NoCall::Help(_)) => (Vec::new(), None),
        Err(NoCall::NoArguments(_)) => (Vec::new(), Some(Invalid::new("it has no arguments"))),
        Err(NoCall::UsageError(problem)) => (Vec::new(), Some(problem)),
    };
    let error = if expansion.has_unknown_variable {
        None
    } else {
        error
    };
    let error = error
        .map(|problem| with_expansion_hint(expansion.mask_error(problem), &arguments, expands));
    Parsed { gates, error }
}

fn gate(segment: &ArgMatches) -> Option<Gate> {
    let (probe, own) = segment.subcommand()?;
    let command = probes::find(probe)?.command();
    let mut gate = Gate {
        probe: probe.into(),
        targets: Vec::new(),
        options: Vec::new(),
    };
    for id in own
        .ids()
        .map(|id| id.as_str())
        .filter(|id| own.value_source(id) == Some(ValueSource::CommandLine))
    {
        let values = own
            .get_raw(id)
            .into_iter()
            .flatten()
            .map(|value| value.to_string_lossy().into_owned());
        match command
            .get_arguments()
            .find(|argument| argument.get_id() == id)
            .map(clap::Arg::get_long)
        {
            Some(None) => gate.targets.extend(values),
            // The options that all gates share are not in a probe's own command.
            long => gate
                .options
                .extend(values.map(|value| (long.flatten().unwrap_or(id).into(), value))),
        }
    }
    Some(gate)
}
