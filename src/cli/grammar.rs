//! The subcommands and options, as clap knows them.

use clap::{ArgAction, Subcommand};

use super::commands::Tool;
use super::options::{GateArgs, OwnGateArgs, RunArgs};
use super::{help, layers};
use crate::probes;

/// The grammar of one segment: the words between two of `--and`, `--then` and `--`.
pub fn grammar() -> clap::Command {
    // Deferred, since building every probe's arguments would be most of the start-up.
    let gates = probes::REGISTRY
        .iter()
        .map(|probe| probe.without_arguments().defer(with_arguments));
    let root = Tool::augment_subcommands(clap::Command::new("waitfor").subcommands(gates))
        .args(layers::options::<GateArgs>())
        .args(layers::options::<RunArgs>())
        .about(help::ABOUT)
        .long_about(None)
        .override_usage(help::USAGE)
        .after_help(help::EXAMPLES)
        .version(env!("CARGO_PKG_VERSION"))
        .subcommand_required(true)
        .no_binary_name(true)
        .bin_name("waitfor")
        .max_term_width(100)
        .mut_subcommands(|own| {
            if Tool::has_subcommand(own.get_name()) {
                with_help_flag(own)
            } else {
                own
            }
        });
    help::with_manual(root, Vec::new())
}

fn with_arguments(gate: clap::Command) -> clap::Command {
    let Some(probe) = probes::find(gate.get_name()) else {
        return gate;
    };
    let gate = with_help_flag(probe.add_arguments(gate));
    let own = layers::options::<OwnGateArgs>()
        .into_iter()
        .map(|arg| arg.display_order(99));
    let gate = gate
        .args(layers::options::<GateArgs>())
        .args(own)
        .args(layers::options::<RunArgs>());
    let gate = (probe.adapt_shared_options)(gate.args(probe.client_flags.arguments()));
    help::with_manual(gate, probe.client_flags.manual())
}

/// `-h` is the host where pg_isready and mysql have it so.
fn with_help_flag(subcommand: clap::Command) -> clap::Command {
    let short = subcommand
        .get_arguments()
        .all(|arg| arg.get_short() != Some('h'))
        .then_some('h');
    let help = clap::Arg::new("help")
        .long("help")
        .short(short)
        .action(ArgAction::Help)
        .help("Print help");
    subcommand
        .disable_help_flag(true)
        .arg(help.help_heading(None))
}
