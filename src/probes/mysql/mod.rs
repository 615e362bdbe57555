//! MySQL and MariaDB.

mod checks;
mod client_args;
mod errors;
mod knock;
mod listener;
mod mysqladmin;
mod packet;
mod rejections;
mod relay;
mod screen;
mod settings;

use mysql_async::{Conn, OptsBuilder};

use self::client_args::MysqlClientArgs;
use self::rejections::Rejections;
use self::relay::{Greeted, Relay};
use self::settings::MysqlSettings;
use super::shared::client::{Client, ClientFlags, Dialect, is_command};
use super::shared::database::Sources;
use super::shared::sql::{NO_LOGIN, SqlArgs};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::schemes;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::progress::{self, Activity};
use crate::net::tls::OptionalTlsArgs;

const LOGIN_COMMANDS: [&str; 2] = ["status", "version"];
const EXAMPLES: &str = "\
Examples:
  waitfor mysql -h mysql
  waitfor mysql env:DATABASE_URL --table todos
  waitfor mysql db -u app -D todo --password file:/secrets/password --writable";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct MysqlArgs {
    /// HOST[:PORT], or a URL, JDBC, SQLAlchemy, Go or .NET string [default: $DATABASE_URL, else localhost]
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
    checks: SqlArgs,

    #[command(flatten)]
    tls: OptionalTlsArgs,

    #[command(flatten)]
    client: MysqlClientArgs,
}

impl ProbeArgs for MysqlArgs {
    const ABOUT: &str = "Wait for MySQL or MariaDB to answer, or until a login and a query pass";
    const CLIENT_FLAGS: ClientFlags = mysqladmin::FLAGS;
    const DIALECT: Dialect = mysqladmin::dialect;
    const CLIENTS: &[Client] = mysqladmin::CLIENTS;
    const SCHEMES: &[&str] = schemes::MYSQL;

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        let Self {
            mut targets,
            host,
            port,
            user,
            database,
            password,
            checks,
            tls,
            client,
        } = self;
        tls.flags.check(inputs);
        let mut checks = checks.without_client_command()?;
        // Where a flag names the server, the other words are mysqladmin's commands.
        if host.is_some() || client.names_server() {
            if targets.iter().any(|word| is_command(word, &LOGIN_COMMANDS)) {
                checks = checks.with_login();
            }
            targets
                .retain(|word| !is_command(word, &LOGIN_COMMANDS) && !is_command(word, &["ping"]));
        }
        let target = |sources: Sources| {
            let (own, tls, client) = (sources.clone(), tls.clone(), client.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                MysqlSettings::new(&own, &tls, &client, inputs)
            })?;
            let lacks_database = sources.database.is_none()
                && settings
                    .preview()
                    .is_some_and(|known| known.database.is_none());
            if lacks_database && checks.table.iter().any(|table| table.schema.is_none()) {
                return Err(Invalid::new("--table needs a database")
                    .hint("give -D, or write DATABASE.TABLE"));
            }
            let preview = settings.preview().map(MysqlSettings::preview);
            let probe = Mysql {
                settings,
                checks: checks.clone(),
                rejections: Rejections::default(),
            };
            Ok(sources.target(preview, probe, inputs))
        };
        let sources = Sources {
            connection: None,
            host,
            port,
            user,
            database,
            password,
        };
        client.check_no_host_beside_socket(&targets)?;
        let names_server = client.names_server() || inputs.server_variable("MYSQL_HOST").is_some();
        sources
            .for_each(&targets, list::expand, names_server, inputs)?
            .into_iter()
            .map(target)
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command
            .mut_arg("query", |query| {
                query.visible_short_alias('e').alias("execute")
            })
            .mut_arg("attempt_timeout", |limit| {
                limit.aliases(["connect-timeout", "connect_timeout"])
            })
    }
}

struct Mysql {
    settings: Reloaded<MysqlSettings>,
    checks: SqlArgs,
    rejections: Rejections,
}

impl Poller for Mysql {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        if !self.checks.logs_in(settings.password.is_some()) {
            return Greeted::connect(&settings)
                .await?
                .knock()
                .await
                .map(|()| Ready::new(NO_LOGIN));
        }
        if let Some(rejection) = self.rejections.standing(&settings) {
            return Err(rejection);
        }
        let checked = self.log_in(&settings, attempt).await;
        if let Err(verdict) = &checked
            && verdict.reason == Some(Reason::Auth)
        {
            self.rejections.record(&settings, verdict);
        }
        checked.map(Ready::new)
    }
}

impl Mysql {
    async fn log_in(&self, settings: &MysqlSettings, attempt: Attempt) -> Result<String, Verdict> {
        let options = OptsBuilder::default()
            .user(Some(&settings.user))
            .pass(settings.password.as_ref().map(Secret::expose))
            .db_name(settings.database.as_ref())
            .prefer_socket(false)
            .max_allowed_packet(Some(16 << 20))
            .wait_timeout(Some(28_800));
        let relay = Relay::open(Greeted::connect(settings).await?, settings).await?;
        let options = relay.listener.aim(options);
        let session = async {
            let mut connection = Conn::new(options)
                .await
                .map_err(|error| errors::classify_login(&error, settings))?;
            progress::note(Activity::Query);
            let checked = checks::run(&mut connection, &self.checks, attempt).await;
            let _ = connection.disconnect().await;
            checked.map(|()| self.checks.passed(&settings.user))
        };
        relay.serve(session).await
    }
}
