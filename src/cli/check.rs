//! The parser as the linter uses it: for a call that will run elsewhere.

use std::ffi::OsString;

use clap::ArgMatches;
use clap::parser::ValueSource;

use super::error::NoCall;
use super::grammar::grammar;
use super::parse::{Invocation, parse};
use super::resolve::resolve;
use crate::base::invalid::Invalid;
use crate::inputs::Inputs;
use crate::lint::{CallParser, Gate, Parsed};
use crate::probes;

pub fn call_parser() -> CallParser {
    let grammar = grammar();
    let names =
        grammar.get_subcommands().flat_map(|command| command.get_all_aliases().chain([command.get_name()]));
    CallParser { subcommands: names.map(String::from).collect(), parse: check }
}

fn check(arguments: &[String], inputs: Inputs) -> Parsed {
    let error = match parse(&arguments.iter().map(OsString::from).collect::<Vec<_>>()) {
        Ok(Invocation::Wait(call)) => {
            let gates = call.stages.iter().flatten().filter_map(gate).collect();
            return Parsed { gates, error: resolve(call, inputs).err() };
        }
        Ok(Invocation::Tool(_)) | Err(NoCall::Help(_)) => None,
        Err(NoCall::NoArguments(_)) => Some(Invalid::new("it has no arguments")),
        Err(NoCall::UsageError(problem)) => Some(problem),
    };
    Parsed { gates: Vec::new(), error }
}

fn gate(segment: &ArgMatches) -> Option<Gate> {
    let (probe, own) = segment.subcommand()?;
    let command = probes::find(probe)?.command();
    let mut gate = Gate { probe: probe.into(), targets: Vec::new(), options: Vec::new() };
    for id in
        own.ids().map(|id| id.as_str()).filter(|id| own.value_source(id) == Some(ValueSource::CommandLine))
    {
        let values = own.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy().into_owned());
        match command.get_arguments().find(|argument| argument.get_id() == id).map(clap::Arg::get_long) {
            Some(None) => gate.targets.extend(values),
            // The options that all gates share are not in a probe's own command.
            long => gate.options.extend(values.map(|value| (long.flatten().unwrap_or(id).into(), value))),
        }
    }
    Some(gate)
}
