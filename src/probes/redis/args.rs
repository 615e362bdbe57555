//! The command line of the `redis` probe.

use super::client_args::RedisCliArgs;
use crate::base::source::Source;
use crate::inputs::{Holds, WeakensGate};
use crate::net::tls::OptionalTlsArgs;

const EXAMPLES: &str = "\
Examples:
  waitfor redis cache
  waitfor redis env:REDIS_URL --role master
  waitfor redis rediss://falkordb:6380 --cacert /tls/ca.crt --password env:PASSWORD --module graph";

/// The arguments of `waitfor redis`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RedisArgs {
    /// redis://, rediss://, HOST[:PORT] or a socket's path
    #[arg(
        value_name = "URL",
        required_unless_present_any = ["host", "port", "socket", "uri"],
        add = Holds::Address
    )]
    pub targets: Vec<Source>,

    /// The password; best as env:NAME or file:PATH [default: $REDISCLI_AUTH]
    #[arg(short = 'a', long, alias = "pass", allow_hyphen_values = true, add = Holds::Password)]
    pub password: Option<Source>,

    /// This key exists; repeatable
    #[arg(long, value_name = "KEY", help_heading = "Checks")]
    pub exists: Vec<String>,

    /// The server has this role; a master must take writes, and a replica must be linked to its
    /// master
    #[arg(long, ignore_case = true, help_heading = "Checks")]
    pub role: Option<ReplicationRole>,

    /// This module is loaded; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Checks")]
    pub module: Vec<String>,

    /// The server is a node of a cluster whose state is ok
    #[arg(long, help_heading = "Checks")]
    pub cluster: bool,

    /// Do not ask whether its cluster is up, it has synced, or it takes writes
    #[arg(long, conflicts_with = "cluster", help_heading = "Checks", add = WeakensGate)]
    pub ping_only: bool,

    #[command(flatten)]
    pub tls: OptionalTlsArgs,

    #[command(flatten)]
    pub client: RedisCliArgs,
}

/// The role that `--role` asks a server to have.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum ReplicationRole {
    #[value(alias = "primary")]
    Master,
    #[value(alias = "slave")]
    Replica,
}
