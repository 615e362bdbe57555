//! From arguments to a call. It is pure: it reads no variable and no file.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches, Subcommand};

use super::commands::Tool;
use super::error::{NoCall, describe};
use super::grammar::grammar;
use crate::base::invalid::Invalid;
use crate::system::command::Application;

/// After the first target, one of these means that `--and` was forgotten. The list must not grow: the name
/// of any later subcommand has been a valid host.
const RESERVED: [&str; 11] =
    ["postgres", "http", "k8s-condition", "k8s", "tcp", "dns", "file", "exec", "redis", "mysql", "grpc"];

pub enum Invocation {
    Wait(Call),
    Tool(Tool),
}

/// A call that waits, as it was written.
pub struct Call {
    /// A segment for each gate: the options before its subcommand, and the subcommand.
    pub stages: Vec<Vec<ArgMatches>>,
    pub application: Option<Application>,
}

pub fn parse(arguments: &[OsString]) -> Result<Invocation, NoCall> {
    let mut grammar = grammar();
    if arguments.is_empty() {
        return Err(NoCall::NoArguments(grammar.render_help().to_string()));
    }
    let (words, application) = split_off_command(arguments)?;
    let mut stages: Vec<Vec<ArgMatches>> = Vec::new();
    for stage in words.split(|word| word == "--then") {
        let parse = |segment| parse_segment(&mut grammar, segment);
        stages.push(stage.split(|word| word == "--and").map(parse).collect::<Result<_, _>>()?);
    }

    let segments: Vec<&ArgMatches> = stages.iter().flatten().collect();
    for segment in &segments {
        let Some((name, own)) = segment.subcommand() else { continue };
        if !Tool::has_subcommand(name) {
            check_no_and_is_missing(own)?;
        } else if segments.len() > 1 || application.is_some() {
            return Err(Invalid::new(format!(
                "{name} is not a gate, so --and, --then and -- do not go with it"
            ))
            .into());
        } else {
            return Ok(Invocation::Tool(Tool::from_arg_matches(segment).map_err(|error| describe(&error))?));
        }
    }
    Ok(Invocation::Wait(Call { stages, application }))
}

fn check_no_and_is_missing(gate: &ArgMatches) -> Result<(), Invalid> {
    let mut later_targets =
        gate.get_raw("targets").into_iter().flatten().skip(1).filter_map(|word| word.to_str());
    match later_targets.find(|target| RESERVED.contains(target)) {
        Some(name) => Err(Invalid::new(format!("{name} is a subcommand"))
            .hint(format!("join two gates with --and, or write text:{name} for a target of that name"))),
        None => Ok(()),
    }
}

fn parse_segment(grammar: &mut clap::Command, words: &[OsString]) -> Result<ArgMatches, NoCall> {
    let asks_for_help = words.iter().any(|word| word == "--help" || word == "help")
        || words.last().is_some_and(|word| word == "-h");
    grammar.try_get_matches_from_mut(words).map_err(|error| match error.kind() {
        // Help exits 0, so `redis -h cache` would pass for ready.
        ErrorKind::DisplayHelp if !asks_for_help => {
            Invalid::new("-h names a host only after postgres and mysql")
                .hint("give HOST:PORT as the target")
                .into()
        }
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => NoCall::Help(error),
        _ => describe(&error).into(),
    })
}

fn split_off_command(arguments: &[OsString]) -> Result<(&[OsString], Option<Application>), Invalid> {
    let Some(at) = arguments.iter().position(|word| word == "--") else { return Ok((arguments, None)) };
    match &arguments[at + 1..] {
        [] => Err(Invalid::new("-- needs a command after it")),
        [program, rest @ ..] => {
            Ok((&arguments[..at], Some(Application { program: program.clone(), arguments: rest.to_vec() })))
        }
    }
}
