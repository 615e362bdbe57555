//! The command line of the `postgres` probe.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Holds, Inputs};
use crate::net::tls::TlsArgs;
use crate::probes::shared::database::Sources;
use crate::probes::shared::list;
use crate::probes::shared::sql::SqlArgs;

const EXAMPLES: &str = "\
Examples:
  waitfor postgres -h postgres -p 5432
  waitfor postgres env:DATABASE_URL --table todos
  waitfor postgres db -U app -d todo --password file:/secrets/password --writable

Flags beat the connection string, which beats the PG* variables.";

/// The arguments of `waitfor postgres`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PostgresArgs {
    /// HOST[:PORT], or a libpq, JDBC, SQLAlchemy, Prisma or .NET string
    /// [default: $DATABASE_URL, else the local socket]
    #[arg(value_name = "CONNECTION", add = Holds::Address)]
    targets: Vec<Source>,

    /// The server's host, or its socket's folder
    #[arg(short, long)]
    host: Option<Source>,

    /// The server's port [default: 5432]
    #[arg(short, long)]
    port: Option<Source>,

    /// The user to log in as
    #[arg(short = 'U', long, alias = "user", add = Holds::User)]
    username: Option<Source>,

    /// The database
    #[arg(short, long, add = Holds::Address)]
    dbname: Option<Source>,

    /// The password; best as env:NAME or file:PATH
    #[arg(long, allow_hyphen_values = true, add = Holds::Password)]
    password: Option<Source>,

    #[command(flatten)]
    pub checks: SqlArgs,

    #[command(flatten)]
    pub tls: TlsArgs,
}

impl PostgresArgs {
    /// The sources of each target.
    pub fn sources(&self, inputs: &Inputs) -> Result<Vec<Sources>, Invalid> {
        let flags = Sources {
            connection: None,
            host: self.host.clone(),
            port: self.port.clone(),
            user: self.username.clone(),
            database: self.dbname.clone(),
            password: self.password.clone(),
        };
        let names_server = inputs.server_variable("PGHOST").is_some();
        flags.per_connection(&self.targets, list::expand_urls, names_server, inputs)
    }
}
