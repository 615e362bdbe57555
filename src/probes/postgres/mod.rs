//! PostgreSQL.

mod checks;
mod connect;
mod errors;
mod passfile;
mod psql;
mod security;
mod servers;
mod settings;
mod stream;

use tokio::time::timeout;

use self::errors::ConnectError;
use self::servers::Server;
use self::settings::PostgresSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::Sources;
use super::shared::sql::{NO_LOGIN, SqlArgs};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::schemes;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::progress::{self, Activity};
use crate::net::tls::TlsArgs;
use crate::system::blocking;

const EXAMPLES: &str = "\
Examples:
  waitfor postgres -h postgres -p 5432
  waitfor postgres env:DATABASE_URL --table todos
  waitfor postgres db -U app -d todo --password file:/secrets/password --writable

Flags beat the connection string, which beats the PG* variables.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PostgresArgs {
    /// HOST[:PORT], or a libpq, JDBC, SQLAlchemy, Prisma or .NET string [default: $DATABASE_URL, else the local socket]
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
    checks: SqlArgs,

    #[command(flatten)]
    tls: TlsArgs,
}

impl ProbeArgs for PostgresArgs {
    const ABOUT: &str =
        "Wait for PostgreSQL: as pg_isready does, or until a login and a query pass";
    const CLIENT_FLAGS: ClientFlags = psql::FLAGS;
    const DIALECT: Dialect = psql::dialect;
    const CLIENTS: &[Client] = psql::CLIENTS;
    const SCHEMES: &[&str] = schemes::POSTGRES;

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        let Self {
            targets,
            host,
            port,
            username,
            dbname,
            password,
            checks,
            tls,
        } = self;
        tls.check(inputs);
        let checks = checks.without_client_command()?;
        let target = |sources: Sources| {
            let (own, tls) = (sources.clone(), tls.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                PostgresSettings::new(&own, &tls, inputs).map(Some)
            })?;
            let preview = settings.preview().map(PostgresSettings::preview);
            let warnings = settings
                .preview()
                .map(|known| known.warnings.clone())
                .unwrap_or_default();
            let mut target = sources.target(
                preview,
                Postgres {
                    settings,
                    checks: checks.clone(),
                },
                inputs,
            );
            target.warnings.extend(warnings);
            Ok(target)
        };
        let sources = Sources {
            connection: None,
            host,
            port,
            user: username,
            database: dbname,
            password,
        };
        sources
            .for_each(
                &targets,
                list::expand_urls,
                inputs.server_variable("PGHOST").is_some(),
                inputs,
            )?
            .into_iter()
            .map(target)
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("query", |query| {
            query.visible_short_alias('c').alias("command")
        })
    }
}

struct Postgres {
    settings: Reloaded<PostgresSettings>,
    checks: SqlArgs,
}

/// What one host says for the whole list.
enum Answer {
    Final(Result<Ready, Verdict>),
    /// It is down or has the wrong role, so libpq would pass over it.
    TryNext(Verdict),
}

impl Poller for Postgres {
    /// Tries the hosts in order, as the application's driver will.
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        let own = settings.clone();
        let servers = blocking(move || servers::load(&own)).await?;
        if let [server] = servers.as_slice() {
            return match self.check_server(&settings, server, attempt).await {
                Answer::Final(result) => result,
                Answer::TryNext(verdict) => Err(verdict),
            };
        }
        let share = attempt.limit.mul_f64(0.95 / servers.len() as f64);
        let limit = settings.connect_timeout.map_or(share, |own| own.min(share));
        let mut passed_over = Vec::new();
        for server in &servers {
            let about = |verdict: Verdict| verdict.about(&server.endpoint);
            let attempt = Attempt { limit, ..attempt };
            match self.check_server(&settings, server, attempt).await {
                Answer::Final(result) => {
                    return result
                        .map(|found| Ready {
                            message: format!("{}: {}", server.endpoint, found.message),
                            ..found
                        })
                        .map_err(about);
                }
                Answer::TryNext(verdict) => passed_over.push(about(verdict)),
            }
        }
        let message =
            crate::base::text::list(passed_over.iter().map(|verdict| &verdict.message), 5, "; ");
        let worst = passed_over.into_iter().max_by_key(|verdict| verdict.status);
        Err(Verdict {
            message,
            ..worst.unwrap_or_else(|| Verdict::no_answer(limit))
        })
    }
}

impl Postgres {
    async fn check_server(
        &self,
        settings: &PostgresSettings,
        server: &Server,
        attempt: Attempt,
    ) -> Answer {
        let logs_in = self.checks.logs_in(server.password.is_some());
        let no_login = |knows_role| Ready {
            message: NO_LOGIN.into(),
            warning: settings.unchecked_without_login(knows_role),
        };
        let session = match timeout(attempt.limit, connect::open(settings, server, logs_in)).await {
            Ok(Ok(session)) => session,
            Ok(Err(ConnectError::Login(verdict))) if logs_in => {
                return Answer::Final(Err(settings.variables.explain(verdict)));
            }
            Ok(Err(ConnectError::Login(_))) => return Answer::Final(Ok(no_login(false))),
            Ok(Err(ConnectError::Unavailable(verdict))) => return Answer::TryNext(verdict),
            Err(_) => return Answer::TryNext(progress::stuck(attempt.limit, "--attempt-timeout")),
        };
        progress::note(Activity::Query);
        let checked = session.run(async |client| {
            checks::role(client, settings.role, self.checks.writable).await?;
            if logs_in {
                checks::contents(client, settings, &self.checks, attempt).await
            } else {
                Ok(())
            }
        });
        match checked.await {
            Err(verdict) if verdict.reason == Some(Reason::ReadOnly) => Answer::TryNext(verdict),
            checked => Answer::Final(checked.map(|()| {
                if logs_in {
                    Ready::new(self.checks.passed(&server.user))
                } else {
                    no_login(true)
                }
            })),
        }
    }
}
