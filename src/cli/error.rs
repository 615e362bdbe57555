//! Usage errors. clap's own messages are not used, since they repeat the rejected word, which may
//! be a connection string.

use std::error::Error as _;

use clap::error::{ContextKind, ErrorKind};

use crate::base::invalid::Invalid;

/// Why there is nothing to run.
pub enum NoCall {
    /// `--help` or `--version` was given, and this prints the answer.
    Help(clap::Error),
    NoArguments {
        help: String,
    },
    /// A usage error that does not depend on the value of any argument.
    UnknownOption(Invalid),
    UsageError(Invalid),
}

impl From<Invalid> for NoCall {
    fn from(problem: Invalid) -> Self {
        Self::UsageError(problem)
    }
}

/// Our words for an error of clap.
pub fn describe(error: &clap::Error) -> Invalid {
    let option = option_in(error);
    match error.kind() {
        ErrorKind::ValueValidation => cause_of(error).about(option),
        ErrorKind::InvalidValue => match context(error, ContextKind::ValidValue) {
            Some(choices) => Invalid::new(format!("{option} must be one of {choices}")),
            None if option == "--host" => {
                Invalid::new("--host (-h) needs a value").hint("for help, use --help")
            }
            None => Invalid::new(format!("{option} needs a value")),
        },
        ErrorKind::TooManyValues => Invalid::new(format!("{option} takes no value")),
        ErrorKind::InvalidSubcommand => {
            let hint = match context(error, ContextKind::SuggestedSubcommand) {
                Some(near) => format!("did you mean {near}?"),
                None => "a gate starts with its probe; see --help".into(),
            };
            Invalid::new("unknown subcommand").hint(hint)
        }
        ErrorKind::MissingSubcommand => Invalid::new("a subcommand is missing")
            .hint("one comes first, and after each --and and --then; see --help"),
        ErrorKind::MissingRequiredArgument => {
            Invalid::new(format!("missing {}", argument_in(error)))
        }
        ErrorKind::ArgumentConflict => match context(error, ContextKind::PriorArg) {
            Some(prior) if prior != argument_in(error) => {
                Invalid::new(format!("{option} does not go with {prior}"))
            }
            _ => Invalid::new(format!("{option} is given twice")),
        },
        kind => Invalid::new(format!("{kind}; see --help")),
    }
}

/// The option that the error is about, without its value or the name of that.
pub fn option_in(error: &clap::Error) -> String {
    let argument = argument_in(error);
    let option = argument.split([' ', '=']).next().unwrap_or_default();
    option.trim_end_matches('.').into()
}

/// One detail of the error, if clap has it.
pub fn context(error: &clap::Error, kind: ContextKind) -> Option<String> {
    error
        .get(kind)
        .map(ToString::to_string)
        .filter(|text| !text.is_empty())
}

fn argument_in(error: &clap::Error) -> String {
    context(error, ContextKind::InvalidArg).unwrap_or_default()
}

/// The error of one of our own parsers of values, with its hint if it has one.
fn cause_of(error: &clap::Error) -> Invalid {
    let Some(cause) = error.source() else {
        return Invalid::new("");
    };
    cause
        .downcast_ref::<Invalid>()
        .cloned()
        .unwrap_or_else(|| Invalid::new(cause.to_string()))
}
