//! Redis, and the servers that speak its protocol.

mod checks;
mod client;
mod client_args;
mod redis_cli;

use std::sync::Arc;

use self::client::RedisClient;
use self::client_args::RedisCliArgs;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::{Preview, Sources};
use super::shared::line_break::ClientVariables;
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::{Dsn, schemes};
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded, WeakensGate};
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
    #[arg(value_name = "URL", required_unless_present_any = ["host", "port", "socket", "uri"], add = Holds::Address)]
    targets: Vec<Source>,

    /// The password; best as env:NAME or file:PATH [default: $REDISCLI_AUTH]
    #[arg(short = 'a', long, alias = "pass", allow_hyphen_values = true, add = Holds::Password)]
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
    #[arg(long, conflicts_with = "cluster", help_heading = "Checks", add = WeakensGate)]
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
    fn preview(&self) -> Preview {
        Preview {
            name: self.endpoint.to_string(),
            notes: self.notes.clone(),
            needs: Needs::server(&self.endpoint),
        }
    }

    fn lacks_password(&self) -> bool {
        self.user.is_some() && self.password.is_none()
    }
}

impl ProbeArgs for RedisArgs {
    const ABOUT: &str = "Wait for Redis, Valkey or FalkorDB to serve, with its data loaded";
    const CLIENT_FLAGS: ClientFlags = redis_cli::FLAGS;
    const DIALECT: Dialect = redis_cli::dialect;
    const CLIENTS: &[Client] = redis_cli::CLIENTS;
    const SCHEMES: &[&str] = schemes::REDIS;

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let urls = list::expand(&args.client.targets(&args.targets)?, inputs)?;
        urls.into_iter()
            .map(|url| target(url, &args, inputs))
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("tls_server_name", |name| name.alias("sni"))
    }
}

fn target(url: Source, args: &Arc<RedisArgs>, inputs: &Inputs) -> Result<Target, Invalid> {
    let sources = Sources {
        connection: Some(url.clone()),
        ..args.client.sources(args.password.clone())
    };
    let settings = Reloaded::new(inputs, {
        let args = args.clone();
        let sources = sources.clone();
        move |inputs| args.settings(&url, &sources, inputs)
    })?;
    let preview = settings.preview().map(RedisSettings::preview);
    let has_unused_user = args.password.is_none()
        && settings
            .preview()
            .is_some_and(RedisSettings::lacks_password);
    let probe = Redis {
        settings,
        args: args.clone(),
    };
    let mut target = sources.target(preview, probe, inputs);
    if has_unused_user {
        target.warnings.push(UNUSED_USER.into());
    }
    Ok(target)
}

impl RedisArgs {
    fn settings(
        &self,
        url: &Source,
        flags: &Sources,
        inputs: &Inputs,
    ) -> Result<Option<RedisSettings>, Invalid> {
        let Some(mut dsn) = list::parse(inputs, url, Dsn::parse)? else {
            // The flags are checked even so, and their files are noted.
            return flags.lay_over(&mut Dsn::default(), inputs).map(|()| None);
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
        flags.lay_over(&mut dsn, inputs)?;
        let database = dsn.database.as_deref().map_or(Ok(0), str::parse);
        Ok(Some(RedisSettings {
            endpoint: dsn.endpoint(Some(6379))?,
            notes: dsn.ignored(),
            tls,
            password: dsn.password,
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
