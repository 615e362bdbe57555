//! The command line of every release so far, as `released.txt` lists it: a line for each
//! subcommand, flag, spelling, choice and default. The parser may have more, but never less.

use std::collections::BTreeSet;
use std::fs;

use clap::{Arg, ArgAction, Command};

use crate::cli::grammar::whole_grammar;

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/cli/tests/released.txt");

fn facts_of_argument(arg: &Arg) -> Vec<String> {
    let name = arg
        .get_long()
        .map_or("ARGUMENT".into(), |long| format!("--{long}"));
    let takes_value = arg.get_action().takes_values();
    let mut facts = vec![
        if takes_value {
            "takes a value"
        } else {
            "is a switch"
        }
        .to_owned(),
    ];
    if matches!(arg.get_action(), ArgAction::Append) {
        facts.push("is repeatable".into());
    }
    if arg.is_positional() && !arg.is_required_set() {
        facts.push("is optional".into());
    }
    if arg.is_allow_hyphen_values_set() {
        facts.push("may start with a dash".into());
    }

    let shorts = arg
        .get_short()
        .into_iter()
        .chain(arg.get_all_short_aliases().unwrap_or_default());
    facts.extend(shorts.map(|short| format!("is also -{short}")));
    facts.extend(
        arg.get_all_aliases()
            .unwrap_or_default()
            .iter()
            .map(|long| format!("is also --{long}")),
    );
    if takes_value {
        for choice in arg.get_possible_values() {
            facts.extend(
                choice
                    .get_name_and_aliases()
                    .map(|word| format!("may be {word}")),
            );
        }
        facts.extend(
            arg.get_default_values()
                .iter()
                .map(|value| format!("defaults to {}", value.display())),
        );
    }
    facts.iter().map(|fact| format!("{name} {fact}")).collect()
}

/// The options that a probe shares with the root are listed once, and by name for the probe.
fn facts() -> BTreeSet<String> {
    let mut root = whole_grammar();
    root.build();
    let of_command = |command: &Command| {
        command
            .get_arguments()
            .flat_map(facts_of_argument)
            .collect()
    };
    let shared: BTreeSet<String> = of_command(&root);
    let mut facts: BTreeSet<String> = shared
        .iter()
        .map(|fact| format!("waitfor {fact}"))
        .collect();
    for command in root.get_subcommands() {
        let name = command.get_name();
        let own: BTreeSet<String> = of_command(command);
        facts.insert(format!("{name} is a subcommand"));
        facts.extend(
            command
                .get_all_aliases()
                .map(|alias| format!("{name} is also {alias}")),
        );
        facts.extend(own.difference(&shared).map(|fact| format!("{name} {fact}")));
        let is_only_for_root =
            |fact: &&String| fact.starts_with("--help") || fact.starts_with("--version");
        if shared.difference(&own).all(|fact| is_only_for_root(&fact)) {
            facts.insert(format!("{name} takes the options of the run and of a gate"));
        }
    }
    facts
}

#[test]
fn the_released_command_line_is_still_there() {
    let listed = fs::read_to_string(LIST).unwrap();
    let facts = facts();
    let lost: Vec<&str> = listed
        .lines()
        .filter(|line| !facts.contains(*line))
        .collect();
    assert!(
        lost.is_empty(),
        "released, but removed or changed: {lost:#?}"
    );
    if std::env::var_os("FREEZE").is_some() {
        fs::write(
            LIST,
            facts
                .iter()
                .map(|fact| format!("{fact}\n"))
                .collect::<String>(),
        )
        .unwrap();
    }
}
