//! `waitfor completions`.

use std::io::{self, Write};

use crate::base::exit;

/// The arguments of `waitfor completions`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  waitfor completions zsh")]
pub struct CompletionsArgs {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl CompletionsArgs {
    pub fn run(self, mut grammar: clap::Command) -> i32 {
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut grammar, "waitfor", &mut script);
        io::stdout()
            .write_all(&script)
            .map_or(exit::FAILURE, |()| exit::SUCCESS)
    }
}
