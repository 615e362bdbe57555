//! The command line of the `mysql` probe.

use super::client_args::MysqlClientArgs;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Holds, Inputs};
use crate::net::tls::OptionalTlsArgs;
use crate::probes::shared::client::is_command;
use crate::probes::shared::database::Sources;
use crate::probes::shared::list;
use crate::probes::shared::sql::SqlArgs;

/// The commands of mysqladmin that pass only after a login, unlike `ping`.
const LOGIN_COMMANDS: [&str; 2] = ["status", "version"];

const EXAMPLES: &str = "\
Examples:
  waitfor mysql -h mysql
  waitfor mysql env:DATABASE_URL --table todos
  waitfor mysql db -u app -D todo --password file:/secrets/password --writable";

/// The arguments of `waitfor mysql`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct MysqlArgs {
    /// HOST[:PORT], or a URL, JDBC, SQLAlchemy, Go or .NET string
    /// [default: $DATABASE_URL, else localhost]
    #[arg(value_name = "URL", add = Holds::Address)]
    targets: Vec<Source>,

    /// The server's host, or its socket
    #[arg(short, long)]
    host: Option<Source>,

    /// The server's port [default: $MYSQL_TCP_PORT, else 3306]
    #[arg(short = 'P', long)]
    port: Option<Source>,

    /// The user to log in as [default: root]
    #[arg(short, long, add = Holds::User)]
    user: Option<Source>,

    /// The database
    #[arg(short = 'D', long)]
    database: Option<Source>,

    /// The password; best as env:NAME or file:PATH; also -pPASSWORD [default: $MYSQL_PWD]
    #[arg(long, allow_hyphen_values = true, add = Holds::Password)]
    password: Option<Source>,

    #[command(flatten)]
    pub checks: SqlArgs,

    #[command(flatten)]
    pub tls: OptionalTlsArgs,

    #[command(flatten)]
    pub client: MysqlClientArgs,
}

impl MysqlArgs {
    /// Takes mysqladmin's commands out of the targets. A word can be one only where a flag names
    /// the server.
    pub fn without_admin_commands(mut self) -> Self {
        if self.host.is_none() && !self.client.names_server() {
            return self;
        }
        let needs_login = |word: &Source| is_command(word, &LOGIN_COMMANDS);
        if self.targets.iter().any(needs_login) {
            self.checks = self.checks.with_login();
        }
        self.targets
            .retain(|word| !needs_login(word) && !is_command(word, &["ping"]));
        self
    }

    /// The sources of each target.
    pub fn sources(&self, inputs: &Inputs) -> Result<Vec<Sources>, Invalid> {
        self.client.check_no_host_beside_socket(&self.targets)?;
        let flags = Sources {
            connection: None,
            host: self.host.clone(),
            port: self.port.clone(),
            user: self.user.clone(),
            database: self.database.clone(),
            password: self.password.clone(),
        };
        let names_server =
            self.client.names_server() || inputs.server_variable("MYSQL_HOST").is_some();
        flags.per_connection(&self.targets, list::expand, names_server, inputs)
    }
}
