//! The properties of a flag. Each is declared on the flag itself, as in `#[arg(add =
//! Holds::Password)]`.

use std::any::TypeId;

use clap::Arg;
use clap::builder::ArgExt;

use crate::base::source::Source;

/// What a flag's value is. `--expand-env` escapes a variable to suit it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    /// Text that is taken as it stands. This is the default, unless the value is a [`Source`].
    Text,
    /// Text that may also be given as `env:NAME` or `file:PATH`. This is the default for a
    /// [`Source`].
    Source,
    /// A host, a URL or a connection string.
    Address,
    /// A name to look up, among which dig has `@SERVER` and `+OPTION`.
    DnsName,
    /// A file's path. `env:NAME` does not stand for the path.
    Path,
    /// A user's name, perhaps with a password after a colon.
    User,
    /// A password or a token.
    Password,
    /// `NAME: VALUE`, whose value may be `env:NAME` or `file:PATH`.
    Header,
    /// A program and its arguments, which are split as a shell would.
    CommandLine,
    /// A label, which is printed in every log line.
    Label,
}

/// Marks a value that may be a secret. A user, a password and a header need no mark.
#[derive(Clone, Copy, Debug)]
pub struct MayBeSecret;

/// Marks a flag that lets a gate open sooner, so it is never suggested for a mistyped one.
#[derive(Clone, Copy, Debug)]
pub struct WeakensGate;

/// Marks an option of the run or of a gate that `-h` shows. The others are only in `--help`.
#[derive(Clone, Copy, Debug)]
pub struct InShortHelp;

impl ArgExt for Holds {}
impl ArgExt for MayBeSecret {}
impl ArgExt for WeakensGate {}
impl ArgExt for InShortHelp {}

/// Reads the properties of a flag, or of a probe's targets.
pub trait Flag {
    fn holds(&self) -> Holds;

    fn may_be_secret(&self) -> bool;

    fn weakens_gate(&self) -> bool;

    /// Whether it has a value, and so is no switch.
    fn takes_value(&self) -> bool;

    /// Whether its whole value may be `env:NAME` or `file:PATH`.
    fn takes_source(&self) -> bool;

    /// Whether it can be written as `spelling`, such as `--host` or `-h`.
    fn is_spelled(&self, spelling: &str) -> bool;

    /// All the ways to write it, with their dashes.
    fn spellings(&self) -> Vec<String>;

    /// Its long spelling, or else its short one. Targets have none.
    fn spelling(&self) -> Option<String>;
}

impl Flag for Arg {
    fn holds(&self) -> Holds {
        match self.get::<Holds>() {
            Some(holds) => *holds,
            None if self.takes_source() => Holds::Source,
            None => Holds::Text,
        }
    }

    fn may_be_secret(&self) -> bool {
        matches!(self.holds(), Holds::User | Holds::Password | Holds::Header)
            || self.get::<MayBeSecret>().is_some()
    }

    fn weakens_gate(&self) -> bool {
        self.get::<WeakensGate>().is_some()
    }

    fn takes_value(&self) -> bool {
        let allows_values = self.get_num_args().is_none_or(|count| count.takes_values());
        self.get_action().takes_values() && allows_values
    }

    fn takes_source(&self) -> bool {
        self.get_value_parser().type_id() == TypeId::of::<Source>()
    }

    fn is_spelled(&self, spelling: &str) -> bool {
        if let Some(long) = spelling.strip_prefix("--") {
            let aliases = self.get_all_aliases().unwrap_or_default();
            return self.get_long() == Some(long) || aliases.contains(&long);
        }
        let Some(Ok(short)) = spelling.strip_prefix('-').map(str::parse::<char>) else {
            return false;
        };
        let aliases = self.get_all_short_aliases().unwrap_or_default();
        self.get_short() == Some(short) || aliases.contains(&short)
    }

    fn spellings(&self) -> Vec<String> {
        let longs = self
            .get_long()
            .into_iter()
            .chain(self.get_all_aliases().unwrap_or_default());
        let shorts = self
            .get_short()
            .into_iter()
            .chain(self.get_all_short_aliases().unwrap_or_default());
        let longs = longs.map(|long| format!("--{long}"));
        longs
            .chain(shorts.map(|short| format!("-{short}")))
            .collect()
    }

    fn spelling(&self) -> Option<String> {
        let long = self.get_long().map(|long| format!("--{long}"));
        long.or_else(|| self.get_short().map(|short| format!("-{short}")))
    }
}
