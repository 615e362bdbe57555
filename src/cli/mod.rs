//! From arguments and variables to a plan. Contacts nothing.

mod error;
mod layers;
mod options;
mod parsers;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod released;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{ArgAction, ArgMatches, FromArgMatches, Subcommand};

pub use self::error::{Stop, WRONG_CALL};
use self::options::{GateArgs, OwnGateArgs, RunArgs};
use crate::engine::{Gate, Plan};
use crate::output::LogSettings;
use crate::output::report::Reports;
use crate::probe::GateCommand;
use crate::system::command::Command;
use crate::system::watchdog::Watchdog;
use crate::tool::Tool;

const ABOUT: &str = "Wait until a database, an endpoint or a Kubernetes object is really ready";
const USAGE: &str = "waitfor [OPTIONS] <GATE> [--and <GATE>]... [--then <GATE>]... [-- <COMMAND>...]";
const MANUAL: &str = "\
Examples:
  waitfor postgres -h postgres -p 5432
  waitfor http http://todo-api-service/health --timeout 2m
  waitfor k8s-condition terraform/agent-core --timeout 30m
  waitfor postgres env:DATABASE_URL --table todos --then tcp cache:6379 -- ./server

Gates joined by --and must be ready together; --then starts the next stage. After --, a command
replaces waitfor once all is ready. A target or a secret may be env:NAME or file:PATH. Options of
the run and of gates are also read from WAITFOR_<NAME>, such as WAITFOR_TIMEOUT.

Exit codes: 0 ready, 1 failed, 2 wrong call, 124 timed out, 126 and 127 the command cannot be run,
130 and 143 interrupted.";

pub enum Invocation {
    Wait(Box<Wait>),
    Tool(Tool),
}

pub struct Wait {
    pub plan: Plan,
    pub log: LogSettings,
    pub reports: Reports,
    pub continue_on_timeout: bool,
    pub termination_log: Option<PathBuf>,
    pub command: Option<Command>,
}

/// The grammar of one segment: the words between two of `--and`, `--then` and `--`.
pub fn grammar() -> clap::Command {
    // Deferred, since building them for every probe would be a third of the start-up.
    let gates = GateCommand::augment_subcommands(clap::Command::new("waitfor"))
        .mut_subcommands(|probe| probe.defer(with_shared_options));
    Tool::augment_subcommands(gates)
        .args(layers::options::<GateArgs>())
        .args(layers::options::<RunArgs>())
        .about(ABOUT)
        .long_about(None)
        .override_usage(USAGE)
        .after_help(MANUAL)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .no_binary_name(true)
        .bin_name("waitfor")
        .max_term_width(100)
        .mut_subcommands(with_help_flag)
}

fn with_shared_options(probe: clap::Command) -> clap::Command {
    let own = layers::options::<OwnGateArgs>().into_iter().map(|arg| arg.display_order(99));
    let probe = probe.args(layers::options::<GateArgs>()).args(own).args(layers::options::<RunArgs>());
    match probe.get_name() {
        "http" => {
            probe.mut_arg("attempt_timeout", |limit| limit.visible_short_alias('m').visible_alias("max-time"))
        }
        _ => probe,
    }
}

/// `-h` is the host where pg_isready and mysql have it so.
fn with_help_flag(subcommand: clap::Command) -> clap::Command {
    let short = subcommand.get_arguments().all(|arg| arg.get_short() != Some('h')).then_some('h');
    let help = clap::Arg::new("help").long("help").short(short).action(ArgAction::Help).help("Print help");
    subcommand.disable_help_flag(true).arg(help.help_heading(None))
}

pub fn parse(arguments: &[OsString]) -> Result<Invocation, Stop> {
    let mut grammar = grammar();
    if arguments.is_empty() {
        return Err(Stop::Usage(grammar.render_help().to_string()));
    }
    let (words, command) = split_off_command(arguments)?;
    let mut stages: Vec<Vec<ArgMatches>> = Vec::new();
    for stage in words.split(|word| word == "--then") {
        let parse = |segment| parse_segment(&mut grammar, segment);
        stages.push(stage.split(|word| word == "--and").map(parse).collect::<Result<_, _>>()?);
    }

    let segments: Vec<&ArgMatches> = stages.iter().flatten().collect();
    if let Some(segment) =
        segments.iter().find(|segment| segment.subcommand_name().is_some_and(Tool::has_subcommand))
    {
        if segments.len() > 1 || command.is_some() {
            let name = segment.subcommand_name().unwrap_or_default();
            return Err(Stop::wrong(format!(
                "{name} is not a gate, so --and, --then and -- do not go with it"
            )));
        }
        return Ok(Invocation::Tool(Tool::from_arg_matches(segment)?));
    }

    let everywhere =
        segments.iter().flat_map(|&segment| [Some(segment), segment.subcommand().map(|(_, own)| own)]);
    let run: RunArgs = layers::merge(&[everywhere.flatten().collect()])?;
    // A kubeconfig or a script may be a pipe that stalls, and the engine is not running yet.
    let _in_time = run
        .deadline()
        .map(|limit| Watchdog::arm(limit, "timed out while reading a file that the call names"));
    let gates =
        |stage: &Vec<ArgMatches>| stage.iter().map(|segment| gate(segment, segments[0], &run)).collect();
    let stages = stages.iter().map(gates).collect::<Result<_, _>>()?;
    Ok(Invocation::Wait(Box::new(run.into_wait(stages, command)?)))
}

fn parse_segment(grammar: &mut clap::Command, words: &[OsString]) -> Result<ArgMatches, Stop> {
    let asks_for_help = words.iter().any(|word| word == "--help" || word == "help")
        || words.last().is_some_and(|word| word == "-h");
    grammar.try_get_matches_from_mut(words).map_err(|error| match error.kind() {
        // Help exits 0, so `redis -h cache` would pass for ready.
        ErrorKind::DisplayHelp if !asks_for_help => {
            Stop::wrong("-h names a host only after postgres and mysql (hint: give HOST:PORT as the target)")
        }
        _ => error.into(),
    })
}

fn split_off_command(arguments: &[OsString]) -> Result<(&[OsString], Option<Command>), Stop> {
    let Some(at) = arguments.iter().position(|word| word == "--") else { return Ok((arguments, None)) };
    match &arguments[at + 1..] {
        [] => Err(Stop::wrong("-- needs a command after it")),
        [program, rest @ ..] => {
            Ok((&arguments[..at], Some(Command { program: program.clone(), arguments: rest.to_vec() })))
        }
    }
}

fn gate(segment: &ArgMatches, first_segment: &ArgMatches, run: &RunArgs) -> Result<Gate, Stop> {
    let (probe, own) = segment.subcommand().ok_or_else(|| Stop::wrong("a subcommand is missing"))?;
    let later_targets =
        own.get_raw("targets").into_iter().flatten().skip(1).filter_map(|target| target.to_str());
    for target in later_targets {
        if GateCommand::has_subcommand(target) || target == "k8s" {
            return Err(Stop::wrong(format!(
                "{target} is a subcommand (hint: join two gates with --and, or write text:{target} for a target of that name)"
            )));
        }
    }
    let shared: GateArgs = layers::merge(&[vec![own], vec![segment], vec![first_segment]])?;
    let policy = shared.into_policy(&OwnGateArgs::from_arg_matches(own)?, run)?;
    let targets = GateCommand::from_arg_matches(segment)?.targets(policy.invert);
    Ok(Gate { probe: probe.to_owned(), targets: targets.map_err(|problem| problem.about(probe))?, policy })
}
