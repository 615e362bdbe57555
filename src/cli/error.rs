//! Usage errors. clap's own messages repeat the rejected word, which may be a connection string.

use std::error::Error as _;
use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

use clap::error::{ContextKind, ErrorKind};

use super::{expand, typos};
use crate::base::invalid::Invalid;
use crate::base::{exit, text};
use crate::inputs::Inputs;
use crate::output::stderr::write_briefly;
use crate::output::termination;

/// Why there is nothing to run.
pub enum NoCall {
    /// `--help` or `--version`.
    Help(clap::Error),
    /// Holds the help.
    NoArguments(String),
    UsageError(Invalid),
}

impl NoCall {
    /// Returns the exit code.
    pub fn print(self, arguments: &[OsString]) -> i32 {
        match self {
            Self::Help(answer) => {
                let _ = answer.print();
                exit::SUCCESS
            }
            Self::NoArguments(help) => {
                write_briefly(&help);
                exit::USAGE
            }
            Self::UsageError(problem) => {
                let expands = expand::may_be_asked_for(arguments, &Inputs::of_process());
                let problem = with_expansion_hint(problem, arguments, expands);
                let _ = termination::write(
                    termination_log(arguments).as_deref(),
                    &format!("usage error: {problem}"),
                );
                print_error(problem, exit::USAGE)
            }
        }
    }
}

impl From<Invalid> for NoCall {
    fn from(problem: Invalid) -> Self {
        Self::UsageError(problem)
    }
}

/// For an error outside a run's log. Returns `exit_code`.
pub fn print_error(message: impl Display, exit_code: i32) -> i32 {
    write_briefly(&format!(
        "error: {}\n",
        text::one_line(&message.to_string())
    ));
    exit_code
}

/// A panic's own message can hold the data that caused it, so only its place is told.
pub fn report_panics(arguments: Vec<OsString>) {
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let message = format!("internal error at {place}; please report it");
        let _ = termination::write(termination_log(&arguments).as_deref(), &message);
        std::process::exit(print_error(message, exit::FAILURE));
    }));
}

pub fn describe(error: &clap::Error) -> Invalid {
    let context = |kind| {
        error
            .get(kind)
            .map(ToString::to_string)
            .filter(|text| !text.is_empty())
    };
    let argument = context(ContextKind::InvalidArg).unwrap_or_default();
    let option = argument
        .split([' ', '='])
        .next()
        .unwrap_or_default()
        .trim_end_matches('.');
    let suggestion = |kind| context(kind).map(|near| format!("did you mean {near}?"));
    match error.kind() {
        ErrorKind::ValueValidation => {
            let cause = error
                .source()
                .and_then(|source| source.downcast_ref::<Invalid>())
                .cloned();
            let text = || Invalid::new(error.source().map(ToString::to_string).unwrap_or_default());
            cause.unwrap_or_else(text).about(option)
        }
        ErrorKind::InvalidValue => match context(ContextKind::ValidValue) {
            Some(choices) => Invalid::new(format!("{option} must be one of {choices}")),
            None if option == "--host" => {
                Invalid::new("--host (-h) needs a value").hint("for help, use --help")
            }
            None => Invalid::new(format!("{option} needs a value")),
        },
        ErrorKind::TooManyValues => Invalid::new(format!("{option} takes no value")),
        ErrorKind::UnknownArgument
            if ["--any", "--invert", "--quorum", "--skip-after"].contains(&option) =>
        {
            Invalid::new(format!(
                "{option} belongs to one gate: put it after the subcommand"
            ))
        }
        ErrorKind::UnknownArgument => {
            typos::unknown_option(option, context(ContextKind::SuggestedArg).as_deref())
        }
        ErrorKind::InvalidSubcommand => {
            let hint = suggestion(ContextKind::SuggestedSubcommand);
            Invalid::new("unknown subcommand")
                .hint(hint.unwrap_or("a gate starts with its probe; see --help".into()))
        }
        ErrorKind::MissingSubcommand => Invalid::new("a subcommand is missing")
            .hint("one comes first, and after each --and and --then; see --help"),
        ErrorKind::MissingRequiredArgument => Invalid::new(format!("missing {argument}")),
        ErrorKind::ArgumentConflict => Invalid::new(match context(ContextKind::PriorArg) {
            Some(prior) if prior != argument => format!("{option} does not go with {prior}"),
            _ => format!("{option} is given twice"),
        }),
        kind => Invalid::new(format!("{kind}; see --help")),
    }
}

/// Adds a hint if the call has a `${NAME}` that nothing expands.
pub fn with_expansion_hint(problem: Invalid, arguments: &[OsString], expands: bool) -> Invalid {
    let mut words = arguments
        .iter()
        .filter_map(|word| word.to_str())
        .take_while(|word| *word != "--");
    if !expands && words.any(|word| word.contains("${")) && problem.hint.is_none() {
        problem.hint("${NAME} is expanded only with --expand-env")
    } else {
        problem
    }
}

/// Found without the parser, which has just failed.
fn termination_log(arguments: &[OsString]) -> Option<PathBuf> {
    let mut words = arguments
        .iter()
        .filter_map(|word| word.to_str())
        .take_while(|word| *word != "--");
    let is_path = |path: &&str| !path.contains("${");
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some(("--termination-log", path)) => return is_path(&path).then(|| path.into()),
            None if word == "--termination-log" => {
                return words
                    .next()
                    .filter(|path| !path.starts_with('-'))
                    .filter(is_path)
                    .map(Into::into);
            }
            _ => {}
        }
    }
    crate::base::variable::variable("WAITFOR_TERMINATION_LOG").map(Into::into)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    /// Runs itself in a second process, which is the one that panics.
    #[test]
    fn a_panic_leaves_a_termination_message_without_its_data() {
        if std::env::var_os("WAITFOR_TERMINATION_LOG").is_some() {
            super::report_panics(Vec::new());
            panic!("hunter2");
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut again = Command::new(std::env::current_exe().unwrap());
        let ran = again
            .arg("a_panic_leaves")
            .env("WAITFOR_TERMINATION_LOG", file.path())
            .output()
            .unwrap();
        let (message, stderr) = (
            std::fs::read_to_string(file.path()).unwrap(),
            String::from_utf8(ran.stderr).unwrap(),
        );
        assert!(
            message.starts_with("internal error at src/cli/error.rs:"),
            "{message}"
        );
        assert_eq!(
            (ran.status.code(), stderr),
            (Some(1), format!("error: {message}\n"))
        );
    }
}
