//! Commands that leave a loop or the shell.

use super::syntax::{Chain, SimpleCommand};

/// The way in which a command leaves the loop or the shell that runs it.
#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    /// `break` or `return`.
    OutOfLoop,
    /// An `exit` that is not known to fail.
    ExitWithSuccess,
    /// An `exit` with a literal code other than 0.
    ExitWithFailure,
}

impl Jump {
    pub fn of(command: &SimpleCommand) -> Option<Self> {
        match command.program() {
            "break" | "return" => Some(Self::OutOfLoop),
            "exit" => match command.literal(1).parse::<u8>() {
                Ok(1..) => Some(Self::ExitWithFailure),
                Ok(0) | Err(_) => Some(Self::ExitWithSuccess),
            },
            _ => None,
        }
    }

    /// The jump that `list` makes, if only `echo` and `printf` come before it.
    pub fn after_messages(list: &[Chain]) -> Option<Self> {
        for chain in list {
            let command = chain.as_simple()?;
            if !matches!(command.program(), "echo" | "printf") {
                return Self::of(command);
            }
        }
        None
    }

    /// The first jump that stands by itself in `list`, under no condition.
    pub fn first_in(list: &[Chain]) -> Option<Self> {
        list.iter().filter_map(Chain::as_simple).find_map(Self::of)
    }

    pub fn is_failure(self) -> bool {
        self == Self::ExitWithFailure
    }
}
