//! From arguments to a call. It reads no file, and variables only for `--expand-env`.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgMatches, Command, FromArgMatches, Subcommand};

use super::commands::Tool;
use super::error::{NoCall, describe};
use super::expand::{self, Expansion};
use super::grammar::grammar;
use super::options::ExpandArgs;
use super::{layers, typos};
use crate::base::invalid::Invalid;
use crate::inputs::Inputs;
use crate::probes;
use crate::system::command::Application;

pub enum Invocation {
    Wait(Call),
    Tool(Tool),
}

/// A call that waits, as it was written.
pub struct Call {
    /// A segment for each gate: the options before its subcommand, and the subcommand.
    pub stages: Stages<ArgMatches>,
    pub application: Option<Application>,
}

type Stages<T> = Vec<Vec<T>>;

pub fn parse(
    arguments: &[OsString],
    inputs: &Inputs,
    expansion: &mut Expansion,
) -> Result<Invocation, NoCall> {
    let mut grammar = grammar();
    if arguments.is_empty() {
        return Err(NoCall::NoArguments(grammar.render_help().to_string()));
    }
    let (words, application) = split_off_command(arguments)?;
    let segments = |stage: &[OsString]| {
        stage
            .split(|word| word == "--and")
            .map(|words| respelled(words, &grammar))
            .collect()
    };
    let mut words: Stages<Vec<OsString>> =
        words.split(|word| word == "--then").map(segments).collect();

    let mut as_typed = None;
    if words
        .iter()
        .flatten()
        .any(|words| expand::may_be_asked_for(words, inputs))
    {
        let typed = matches(&words, &mut expand::lenient(grammar.clone()), arguments)?;
        if layers::merge::<ExpandArgs>(&[layers::everywhere(&typed)], inputs)?.expand_env {
            grammar.build();
            let mut expand = |stage: &Vec<ArgMatches>| {
                stage
                    .iter()
                    .map(|own| expansion.words(own, &grammar, inputs))
                    .collect()
            };
            words = typed.iter().map(&mut expand).collect::<Result<_, _>>()?;
            as_typed = Some(typed);
        }
    }
    let stages = matches(&words, &mut grammar, arguments)?;

    let is_alone = stages.iter().flatten().count() == 1 && application.is_none();
    for (segment, typed) in stages
        .iter()
        .flatten()
        .zip(as_typed.as_ref().unwrap_or(&stages).iter().flatten())
    {
        let Some((name, own)) = typed.subcommand() else {
            continue;
        };
        if !Tool::has_subcommand(name) {
            typos::check_no_and_is_missing(own)?;
            typos::check_no_secret_is_split(own)?;
        } else if is_alone {
            return Ok(Invocation::Tool(
                Tool::from_arg_matches(segment).map_err(|error| describe(&error))?,
            ));
        } else {
            return Err(Invalid::new(format!(
                "{name} is not a gate, so --and, --then and -- do not go with it"
            ))
            .into());
        }
    }
    Ok(Invocation::Wait(Call {
        stages,
        application,
    }))
}

fn matches(
    words: &Stages<Vec<OsString>>,
    grammar: &mut Command,
    arguments: &[OsString],
) -> Result<Stages<ArgMatches>, NoCall> {
    let mut parse = |segment| {
        grammar
            .try_get_matches_from_mut(segment)
            .map_err(|error| without_matches(error, arguments))
    };
    words
        .iter()
        .map(|stage| stage.iter().map(&mut parse).collect())
        .collect()
}

/// Lets the probe rewrite the words after its name.
fn respelled(segment: &[OsString], grammar: &Command) -> Vec<OsString> {
    let mut words = segment.to_vec();
    let probe_at = |at: usize| {
        let probe = probes::find(grammar.find_subcommand(&segment[at])?.get_name())?;
        let is_value = at > 0
            && grammar
                .get_arguments()
                .any(|arg| takes_next_word(arg, &segment[at - 1]));
        (!is_value).then_some((at, probe))
    };
    if let Some((at, probe)) = (0..segment.len()).find_map(probe_at) {
        let own = words.split_off(at + 1);
        words.extend((probe.respell)(own));
    }
    words
}

fn takes_next_word(arg: &Arg, word: &OsString) -> bool {
    let long = word.to_str().and_then(|word| word.strip_prefix("--"));
    arg.get_action().takes_values() && long.is_some() && long == arg.get_long()
}

/// Help and the version exit 0, which would pass for ready. So they must be what the call is for.
fn without_matches(error: clap::Error, arguments: &[OsString]) -> NoCall {
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let asks_for_help = match arguments {
        [first, ..] if first == "help" => true,
        [last] | [_, last] if last == "-h" => true,
        _ => arguments
            .iter()
            .take_while(|word| *word != "--")
            .any(|word| word == "--help"),
    };
    match error.kind() {
        ErrorKind::DisplayHelp if asks_for_help => NoCall::Help(error),
        ErrorKind::DisplayVersion if arguments.iter().all(is_option) => NoCall::Help(error),
        ErrorKind::DisplayHelp => {
            Invalid::new("-h names a host only after postgres, mysql and redis")
                .hint("give HOST:PORT as the target; for help, use --help")
                .into()
        }
        ErrorKind::DisplayVersion => {
            Invalid::new("--version (-V) checks nothing, so it does not go with a gate")
                .hint("-v is verbose")
                .into()
        }
        _ => describe(&error).into(),
    }
}

fn split_off_command(
    arguments: &[OsString],
) -> Result<(&[OsString], Option<Application>), Invalid> {
    let Some(at) = arguments.iter().position(|word| word == "--") else {
        return Ok((arguments, None));
    };
    match &arguments[at + 1..] {
        [] => Err(Invalid::new("-- needs a command after it")),
        [program, rest @ ..] => Ok((
            &arguments[..at],
            Some(Application {
                program: program.clone(),
                arguments: rest.to_vec(),
            }),
        )),
    }
}
