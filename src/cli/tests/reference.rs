//! Keeps the docs in step with the parser.

use std::fs;

use clap::{Arg, Command};

use super::project_path;
use crate::cli::grammar::grammar;
use crate::cli::layers;
use crate::cli::options::{GateArgs, OwnGateArgs, RunArgs};
use crate::probes;

const INTRODUCTION: &str = "\
# The command line

Generated from the parser: `UPDATE_DOCS=1 cargo test --lib reference` rewrites it.
[A run](run.md) explains how gates, options and variables combine.
";

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |arg: &Arg| {
        let names = arg
            .get_short()
            .map(|short| format!("-{short},"))
            .into_iter()
            .chain(arg.get_long().map(|long| format!("--{long}")));
        let value = arg
            .get_value_names()
            .filter(|_| arg.get_action().takes_values())
            .map(|names| names[0].to_string());
        let mut help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        let choices: Vec<String> = arg
            .get_possible_values()
            .iter()
            .map(|choice| choice.get_name().to_owned())
            .collect();
        if value.is_some() && !choices.is_empty() {
            help += &format!(" [one of: {}]", choices.join(", "));
        }
        if let (Some(_), [default]) = (&value, arg.get_default_values()) {
            help += &format!(" [default: {}]", default.display());
        }
        format!(
            "| `{}` | {} |\n",
            names.chain(value).collect::<Vec<_>>().join(" "),
            help.trim().replace('<', "&lt;")
        )
    };
    format!(
        "| Argument | |\n|---|---|\n{}",
        arguments
            .filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
            .map(row)
            .collect::<String>()
    )
}

fn page() -> String {
    let (run, gate) = (
        layers::options::<RunArgs>(),
        [
            layers::options::<GateArgs>(),
            layers::options::<OwnGateArgs>(),
        ]
        .concat(),
    );
    let subcommand = |command: &Command| {
        let examples: String = examples(command)
            .iter()
            .map(|line| format!("{line}\n"))
            .collect();
        let manual = probes::find(command.get_name()).map(|probe| probe.client_flags.manual());
        let client_flags: String = manual
            .iter()
            .flatten()
            .map(|text| format!("\n```text\n{text}\n```\n"))
            .collect();
        format!(
            "\n## `{}`\n\n{}.\n\n```sh\n{examples}```\n\n{}{client_flags}",
            command.get_name(),
            command.get_about().unwrap(),
            table(command.get_arguments())
        )
    };
    let subcommands: String = grammar()
        .get_subcommands()
        .map(|listed| {
            subcommand(
                &probes::find(listed.get_name())
                    .map_or_else(|| listed.clone(), |probe| probe.command()),
            )
        })
        .collect();
    format!(
        "{INTRODUCTION}\n## Options of the run\n\n{}\n## Options of a gate\n\n{}{subcommands}",
        table(run.iter()),
        table(gate.iter())
    )
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().unwrap().to_string();
    help.lines()
        .filter(|line| line.starts_with("  waitfor "))
        .map(|line| line.trim().to_owned())
        .collect()
}

#[test]
fn the_reference_is_what_the_parser_has() {
    let path = project_path("docs/command-line.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, page()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page(),
        "run: UPDATE_DOCS=1 cargo test --lib reference"
    );
}

#[test]
fn the_grammar_is_consistent() {
    grammar().debug_assert();
}
