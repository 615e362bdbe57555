//! The command line of the `exec` probe.

use crate::base::pattern::Pattern;
use crate::inputs::Holds;

const EXAMPLES: &str = "\
Examples:
  waitfor exec './manage.py migrate --check'
  waitfor exec 'vault status' --exit-code 2
  waitfor exec 'rabbitmqctl list_queues' --expect orders";

/// The arguments of `waitfor exec`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ExecArgs {
    /// Split as a shell would, and run without one
    #[arg(value_name = "'PROGRAM ARGS'", required = true, add = Holds::CommandLine)]
    pub targets: Vec<String>,

    /// The exit code that means ready
    #[arg(long, value_name = "N", default_value = "0", value_parser = parse_exit_code)]
    pub exit_code: u8,

    /// Its stdout or its stderr matches this regular expression
    #[arg(long, value_name = "RE", allow_hyphen_values = true)]
    pub expect: Option<Pattern>,
}

fn parse_exit_code(text: &str) -> Result<u8, &'static str> {
    text.parse().map_err(|_| "expected 0 to 255")
}
