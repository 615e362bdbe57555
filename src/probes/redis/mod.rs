//! Redis, and the servers that speak its protocol.

mod checks;
mod client;
mod client_args;

use std::ffi::OsString;
use std::sync::Arc;

use self::client::RedisClient;
use self::client_args::RedisCliArgs;
use super::shared::line_break::{self, ClientVariables};
use super::shared::{ClientFlags, ProbeArgs, list, pasted};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::{Dsn, schemes};
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::Endpoint;
use crate::net::tls::{OptionalTlsArgs, Tls};

const UNUSED_USER: &str = "--user is not used without a password, as in redis-cli";
const EXAMPLES: &str = "\
Examples:
  waitfor redis cache
  waitfor redis env:REDIS_URL --role master
  waitfor redis rediss://falkordb:6380 --cacert /tls/ca.crt --password env:PASSWORD --module graph";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RedisArgs {
    /// redis://, rediss://, HOST[:PORT] or a socket's path
    #[arg(value_name = "URL", required_unless_present_any = ["host", "port", "socket", "uri"])]
    targets: Vec<Source>,

    /// The password; best as env:NAME or file:PATH [default: $REDISCLI_AUTH]
    #[arg(short = 'a', long, alias = "pass", allow_hyphen_values = true)]
    password: Option<Source>,

    /// This key exists; repeatable
    #[arg(long, value_name = "KEY", help_heading = "Checks")]
    exists: Vec<String>,

    /// The server has this role; a master must take writes, and a replica must be linked to its master
    #[arg(long, ignore_case = true, help_heading = "Checks")]
    role: Option<ReplicationRole>,

    /// This module is loaded; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Checks")]
    module: Vec<String>,

    /// The server is a node of a cluster whose state is ok
    #[arg(long, help_heading = "Checks")]
    cluster: bool,

    /// Do not ask whether its cluster is up, it has synced, or it takes writes
    #[arg(long, conflicts_with = "cluster", help_heading = "Checks")]
    ping_only: bool,

    #[command(flatten)]
    tls: OptionalTlsArgs,

    #[command(flatten)]
    client: RedisCliArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ReplicationRole {
    #[value(alias = "primary")]
    Master,
    #[value(alias = "slave")]
    Replica,
}

struct RedisSettings {
    endpoint: Endpoint,
    tls: Option<Tls>,
    user: Option<String>,
    password: Option<Secret>,
    database: u32,
    notes: Vec<String>,
    variables: ClientVariables,
}

impl RedisSettings {
    fn lacks_password(&self) -> bool {
        self.user.is_some() && self.password.is_none()
    }
}

impl ProbeArgs for RedisArgs {
    const ABOUT: &str = "Wait for Redis, Valkey or FalkorDB to serve, with its data loaded";
    const CLIENT_FLAGS: ClientFlags = client_args::FLAGS;

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |source: &Source| {
            let (url, own) = (source.clone(), args.clone());
            let settings = Reloaded::new(inputs, move |inputs| own.settings(&url, inputs))?;
            let name = args
                .client
                .placeholder(inputs)
                .unwrap_or_else(|| settings.name(source, |settings| settings.endpoint.to_string()));
            let notes = settings
                .preview()
                .map(|settings| settings.notes.clone())
                .unwrap_or_default();
            let warnings = [
                line_break::password_warning(inputs, &args.password),
                list::warning(inputs, source),
                pasted::ping_warning(source),
                settings
                    .preview()
                    .filter(|known| known.lacks_password() && args.password.is_none())
                    .map(|_| UNUSED_USER.into()),
            ];
            let warnings = warnings.into_iter().flatten().collect();
            Ok(Target {
                notes,
                warnings,
                ..Target::new(
                    name,
                    Redis {
                        settings,
                        args: args.clone(),
                    },
                )
            })
        };
        list::expand(&args.client.targets(&args.targets)?, inputs)?
            .iter()
            .map(target)
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("tls_server_name", |name| name.alias("sni"))
    }

    fn respell(words: Vec<OsString>) -> Vec<OsString> {
        client_args::respell(words)
    }
}

impl RedisArgs {
    fn settings(&self, url: &Source, inputs: &Inputs) -> Result<Option<RedisSettings>, Invalid> {
        let given = inputs.read_option(&self.password)?;
        let overrides = self.client.read(inputs)?;
        let Some(mut dsn) = list::parse(inputs, url, Dsn::parse)? else {
            return Ok(None);
        };
        dsn.expect_scheme(&[schemes::REDIS, &["unix", "tcp", "tls"]].concat())?;
        let is_secure = dsn.has_any_scheme(&["rediss", "valkeys", "tls", "falkors"]);
        let tls = self.tls.if_wanted(dsn.take_tls()?, is_secure)?;
        let mut variables = ClientVariables::default();
        if dsn.password.is_none() && self.password.is_none() {
            // As for redis-cli, `redis://word@host` is a password.
            dsn.password = variables
                .read(inputs, "REDISCLI_AUTH")
                .or_else(|| variables.read(inputs, "VALKEYCLI_AUTH"))
                .or_else(|| dsn.user.take())
                .map(Secret::new);
        }
        overrides.lay_over(&mut dsn)?;
        if given.as_deref() == Some("") {
            return Err(Invalid::new("--password is empty"));
        }
        let database = dsn.database.as_deref().map_or(Ok(0), str::parse);
        Ok(Some(RedisSettings {
            endpoint: dsn.endpoint(Some(6379))?,
            notes: dsn.ignored(),
            tls,
            password: given.map(Secret::new).or(dsn.password),
            variables,
            user: dsn.user,
            database: database.map_err(|_| Invalid::new("the database is not a number"))?,
        }))
    }
}

struct Redis {
    settings: Reloaded<RedisSettings>,
    args: Arc<RedisArgs>,
}

impl Poller for Redis {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        // Once could be a server that is going down.
        for _ in 0..2 {
            let stream = settings
                .endpoint
                .connect_with(settings.tls.as_ref(), &[])
                .await?;
            let mut client = RedisClient::new(stream);
            match checks::run(&mut client, &settings, &self.args).await {
                Ok(Some(ready)) => return Ok(ready),
                Ok(None) => {}
                Err(verdict) => return Err(find_cause(verdict, &mut client, &settings).await),
            }
        }
        let warning = "it hangs up on INFO, as a proxy may, so only PING was checked; --ping-only asks no more";
        Ok(Ready {
            message: "answers PING".into(),
            warning: Some(warning.into()),
        })
    }
}

/// Two kinds of server fail a check without saying why: a Sentinel, and one that speaks only TLS.
async fn find_cause(
    verdict: Verdict,
    client: &mut RedisClient,
    settings: &RedisSettings,
) -> Verdict {
    match verdict.reason {
        Some(Reason::Closed) if !client.has_answered && settings.tls.is_none() => verdict
            .hint("if the port speaks TLS, give --tls; else a proxy may have no server behind it"),
        Some(Reason::Config) if checks::is_sentinel(client).await => Verdict::misconfigured(
            Reason::Config,
            "the server is a Sentinel, which holds no data",
        )
        .hint("give the address of a server that it watches, or ask for no check"),
        _ => verdict,
    }
}
