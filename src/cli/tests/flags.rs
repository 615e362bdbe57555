//! A property that guards a secret or a gate is on every flag that should have it.

use clap::Arg;

use crate::cli::grammar::whole_grammar;
use crate::inputs::{Flag, Holds};

/// Calls `check` with each flag of each subcommand, and the name of both.
fn for_each_flag(mut check: impl FnMut(&Arg, String)) {
    let grammar = whole_grammar();
    for command in grammar.get_subcommands() {
        // A client's flags that are ignored or refused are hidden.
        for flag in command.get_arguments().filter(|flag| !flag.is_hide_set()) {
            check(flag, format!("{} {}", command.get_name(), flag.get_id()));
        }
    }
}

#[test]
fn a_flag_that_is_named_like_a_credential_holds_one() {
    for_each_flag(|flag, name| match flag.get_long() {
        Some("password" | "bearer" | "token") => {
            assert_eq!(flag.holds(), Holds::Password, "{name}")
        }
        Some("user" | "username") => assert_eq!(flag.holds(), Holds::User, "{name}"),
        Some("header") => assert_eq!(flag.holds(), Holds::Header, "{name}"),
        _ => {}
    });
}

#[test]
fn a_flag_that_is_named_like_a_weaker_check_is_marked() {
    let signs = ["any", "allow-", "ignore-", "insecure", "no-", "skip-"];
    for_each_flag(|flag, name| {
        let long = flag.get_long().unwrap_or_default();
        if signs.iter().any(|sign| long.starts_with(sign)) {
            assert!(flag.weakens_gate(), "{name}");
        }
    });
}
