//! The command line of the `tcp` probe.

use clap::builder::NonEmptyStringValueParser;

use crate::base::source::Source;
use crate::inputs::{Holds, MayBeSecret};
use crate::net::tls::OptionalTlsArgs;

const EXAMPLES: &str = r"Examples:
  waitfor tcp rabbitmq:5672
  waitfor tcp env:BROKER_URL
  waitfor tcp zk-0:2181 zk-1:2181 --any --send srvr --expect Mode:";

/// The arguments of `waitfor tcp`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TcpArgs {
    /// Also HOST PORT, a socket's path, any URL, or a list with commas
    #[arg(value_name = "HOST:PORT", required = true, add = Holds::Address)]
    pub targets: Vec<Source>,

    /// Send this once connected; \r, \n, \t, \\ and \xNN are understood
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, add = MayBeSecret)]
    pub send: Option<Source>,

    /// The first 64 KiB of the answer hold this text
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        value_parser = NonEmptyStringValueParser::new()
    )]
    pub expect: Option<String>,

    #[command(flatten)]
    pub tls: OptionalTlsArgs,
}
