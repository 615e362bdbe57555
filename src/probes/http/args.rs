//! The command line of the `http` probe.

use super::assertions::AssertionArgs;
use super::connection::ConnectionArgs;
use super::request::RequestArgs;
use super::status::Statuses;
use crate::base::source::Source;
use crate::inputs::{Holds, WeakensGate};

const EXAMPLES: &str = "\
Examples:
  waitfor http http://todo-api-service/health
  waitfor http search:9200/_cluster/health --jsonpath status=green
  waitfor http https://api/ready --cacert /tls/ca.crt --bearer env:TOKEN --status 200,204";

/// The arguments of `waitfor http`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct HttpArgs {
    /// Also as --url, or several joined by commas. With no scheme, http://
    #[arg(value_name = "URL", required = true, add = Holds::Address)]
    pub targets: Vec<Source>,

    /// Judge the first answer, and accept 3xx
    #[arg(long, help_heading = "Checks", hide_short_help = true, add = WeakensGate)]
    pub no_follow: bool,

    /// Follow at most this many redirects
    #[arg(
        long,
        value_name = "N",
        default_value = "10",
        help_heading = "Checks",
        hide_short_help = true
    )]
    pub max_redirs: u8,

    /// The statuses that count, as in 200,4xx or any; repeatable [default: 2xx]
    #[arg(long, value_name = "LIST", help_heading = "Checks")]
    pub status: Vec<Statuses>,

    /// Accepted, like -s, -S, -L and -o /dev/null, so that a curl line can be pasted
    #[arg(
        short = 'f',
        long = "fail",
        short_aliases = ['s', 'S', 'L'],
        aliases = ["silent", "show-error", "location"],
        overrides_with = "_pasted",
        help_heading = "Checks",
        hide_short_help = true
    )]
    _pasted: bool,

    #[arg(
        short = 'o',
        long = "output",
        value_parser = ["/dev/null", "/dev/stdout", "/dev/stderr", "-"],
        hide = true
    )]
    _output: Vec<String>,

    #[command(flatten)]
    pub assertions: AssertionArgs,

    #[command(flatten)]
    pub request: RequestArgs,

    #[command(flatten)]
    pub connection: ConnectionArgs,
}
