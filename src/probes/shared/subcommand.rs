//! What the command line asks of a probe.

use std::ffi::OsString;

use clap::{ArgMatches, Command};

use super::ClientFlags;
use crate::base::invalid::Invalid;
use crate::engine::{Policy, Target};
use crate::inputs::Inputs;

pub trait ProbeArgs: clap::Args {
    /// Its line in the help.
    const ABOUT: &str;

    const ALIAS: Option<&str> = None;

    const CLIENT_FLAGS: ClientFlags = ClientFlags::NONE;

    /// Checks the arguments; an error is a usage error. It must not block, and reads variables and files
    /// only through `inputs`.
    fn targets(self, inputs: &Inputs, policy: &Policy) -> Result<Vec<Target>, Invalid>;

    /// May give the options of the run and of a gate the spellings of this probe's usual client.
    fn adapt_shared_options(command: Command) -> Command {
        command
    }

    /// May rewrite the words after the subcommand, where the usual client has a syntax that clap lacks.
    fn respell(words: Vec<OsString>) -> Vec<OsString> {
        words
    }
}

/// A [`ProbeArgs`] without its type, so that all fit in one list.
pub struct Subcommand {
    pub name: &'static str,
    about: &'static str,
    alias: Option<&'static str>,
    add_arguments: fn(Command) -> Command,
    pub adapt_shared_options: fn(Command) -> Command,
    pub client_flags: ClientFlags,
    pub respell: fn(Vec<OsString>) -> Vec<OsString>,
    pub targets: fn(&ArgMatches, &Inputs, &Policy) -> Result<Vec<Target>, Invalid>,
}

impl Subcommand {
    pub const fn of<T: ProbeArgs>(name: &'static str) -> Self {
        Self {
            name,
            about: T::ABOUT,
            alias: T::ALIAS,
            add_arguments: T::augment_args,
            adapt_shared_options: T::adapt_shared_options,
            client_flags: T::CLIENT_FLAGS,
            respell: T::respell,
            targets: |matches, inputs, policy| {
                let args = T::from_arg_matches(matches)
                    .map_err(|error| Invalid::new(error.kind().to_string()))?;
                args.targets(inputs, policy)
            },
        }
    }

    /// Enough to list it, and to find it by name.
    pub fn without_arguments(&self) -> Command {
        Command::new(self.name)
            .visible_aliases(self.alias)
            .about(self.about)
    }

    pub fn add_arguments(&self, command: Command) -> Command {
        (self.add_arguments)(command)
            .about(self.about)
            .long_about(None)
    }

    /// With its own arguments, but not the shared ones.
    pub fn command(&self) -> Command {
        self.add_arguments(self.without_arguments())
    }
}
