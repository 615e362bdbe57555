//! The subcommands and options, as clap knows them.

use clap::{ArgAction, Subcommand};

use super::commands::Tool;
use super::layers;
use super::options::{GateArgs, OwnGateArgs, RunArgs};
use crate::probes;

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

Exit codes: 0 ready, 1 failed, 2 usage error, 124 timed out, 126 and 127 the command cannot be run,
130 and 143 interrupted.";

/// The grammar of one segment: the words between two of `--and`, `--then` and `--`.
pub fn grammar() -> clap::Command {
    // Deferred, since building them for every probe would be a third of the start-up.
    let gates = probes::REGISTRY.iter().map(|probe| probe.command().defer(with_shared_options));
    Tool::augment_subcommands(clap::Command::new("waitfor").subcommands(gates))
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

fn with_shared_options(gate: clap::Command) -> clap::Command {
    let own = layers::options::<OwnGateArgs>().into_iter().map(|arg| arg.display_order(99));
    let gate = gate.args(layers::options::<GateArgs>()).args(own).args(layers::options::<RunArgs>());
    match probes::find(gate.get_name()) {
        Some(probe) => (probe.adapt_shared_options)(gate),
        None => gate,
    }
}

/// `-h` is the host where pg_isready and mysql have it so.
fn with_help_flag(subcommand: clap::Command) -> clap::Command {
    let short = subcommand.get_arguments().all(|arg| arg.get_short() != Some('h')).then_some('h');
    let help = clap::Arg::new("help").long("help").short(short).action(ArgAction::Help).help("Print help");
    subcommand.disable_help_flag(true).arg(help.help_heading(None))
}
