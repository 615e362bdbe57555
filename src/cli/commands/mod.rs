//! What each subcommand does.

mod completions;
mod health;
mod install;
mod lint;
mod scripts;
mod streams;
mod wait;

pub use self::wait::Wait;
use super::error::print_error;
use crate::base::exit;
use crate::lint::CallParser;

// The subcommands that do not wait.
#[derive(clap::Subcommand)]
pub enum Tool {
    /// Judge Kubernetes manifests offline
    Health(health::Args),
    /// Find the deadlocks of a first sync or install in rendered manifests
    Lint(lint::Args),
    /// Copy this program into a folder, such as a volume shared with the application
    Install(install::Args),
    /// Print completions for a shell
    Completions(completions::Args),
}

impl Tool {
    /// Returns the exit code.
    pub async fn run(self, grammar: fn() -> clap::Command, call_parser: fn() -> CallParser) -> i32 {
        match self {
            Self::Health(args) => args
                .run()
                .await
                .unwrap_or_else(|problem| print_error(problem, exit::USAGE)),
            Self::Lint(args) => args
                .run(call_parser())
                .await
                .unwrap_or_else(|problem| print_error(problem, exit::USAGE)),
            Self::Install(args) => args.run(),
            Self::Completions(args) => args.run(grammar()),
        }
    }
}
