//! Redis, and the servers that speak its protocol.

use std::sync::Arc;

use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, RedisConnectionInfo, RedisError, cmd};

use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::tls::{OptionalTlsArgs, Tls};
use crate::net::{Endpoint, classify};

const EXAMPLES: &str = "\
Examples:
  waitfor redis cache
  waitfor redis env:REDIS_URL --role master
  waitfor redis rediss://falkordb:6380 --cacert /tls/ca.crt --password env:PASSWORD --module graph";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// redis://, rediss://, HOST[:PORT] or a socket's path
    #[arg(value_name = "URL", required = true)]
    targets: Vec<Source>,

    /// The password; best as env:NAME or file:PATH [default: $REDISCLI_AUTH]
    #[arg(long, allow_hyphen_values = true)]
    password: Option<Source>,

    /// This key exists; repeatable
    #[arg(long, value_name = "KEY", help_heading = "Checks")]
    exists: Vec<String>,

    /// The server has this role; a replica must be linked to its master
    #[arg(long, ignore_case = true, help_heading = "Checks")]
    role: Option<Role>,

    /// This module is loaded; repeatable
    #[arg(long, value_name = "NAME", help_heading = "Checks")]
    module: Vec<String>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    #[value(alias = "primary")]
    Master,
    #[value(alias = "slave")]
    Replica,
}

struct Settings {
    endpoint: Endpoint,
    tls: Option<Tls>,
    user: Option<String>,
    password: Option<Secret>,
    database: u32,
    notes: Vec<String>,
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for Redis, Valkey or FalkorDB to answer PING, with its data loaded";

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |source: &Source| {
            let (url, own) = (source.clone(), args.clone());
            let settings = Reloaded::new(inputs, move |inputs| own.settings(&url, inputs))?;
            let name = settings.name(source, |settings| settings.endpoint.to_string());
            let notes = settings.preview().map(|settings| settings.notes.clone()).unwrap_or_default();
            Ok(Target { notes, ..Target::new(name, Redis { settings, args: args.clone() }) })
        };
        args.targets.iter().map(target).collect()
    }
}

impl Args {
    fn settings(&self, url: &Source, inputs: &Inputs) -> Result<Option<Settings>, Invalid> {
        let (given, from_variable) = (inputs.read_option(&self.password)?, inputs.variable("REDISCLI_AUTH"));
        let Some(mut dsn) = inputs.parse(url, Dsn::parse)? else { return Ok(None) };
        dsn.expect_scheme(&[
            "redis", "rediss", "valkey", "valkeys", "unix", "tcp", "tls", "falkor", "falkors",
        ])?;
        let is_secure = ["rediss", "valkeys", "tls", "falkors"].iter().any(|word| dsn.has_scheme(word));
        let tls = self.tls.if_wanted(dsn.take_tls()?, is_secure)?;
        // As for redis-cli, `redis://word@host` is a password.
        if dsn.password.is_none() && self.password.is_none() && from_variable.is_none() {
            dsn.password = dsn.user.take().map(Secret::new);
        }
        if given.as_deref() == Some("") {
            return Err(Invalid::new("--password is empty"));
        }
        let database = dsn.database.as_deref().map_or(Ok(0), str::parse);
        Ok(Some(Settings {
            endpoint: dsn.endpoint(Some(6379))?,
            notes: dsn.ignored(),
            tls,
            password: given.map(Secret::new).or(dsn.password).or(from_variable.map(Secret::new)),
            user: dsn.user,
            database: database.map_err(|_| Invalid::new("the database is not a number"))?,
        }))
    }
}

struct Redis {
    settings: Reloaded<Settings>,
    args: Arc<Args>,
}

impl Poller for Redis {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        let stream = settings.endpoint.connect_with(settings.tls.as_ref(), &[]).await?;
        let info = RedisConnectionInfo::default().set_skip_set_lib_name();
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (mut connection, driver) =
            MultiplexedConnection::new_with_config(&info, stream, config).await.map_err(classify_redis)?;
        // When the driver ends, the command under way fails with the cause.
        let drive = async {
            driver.await;
            std::future::pending().await
        };
        tokio::select! {
            result = self.ask(&mut connection, &settings) => result.map(Ready::new),
            never = drive => never,
        }
    }
}

impl Redis {
    async fn ask(
        &self,
        connection: &mut MultiplexedConnection,
        settings: &Settings,
    ) -> Result<String, Verdict> {
        let Args { exists, role, module, .. } = &*self.args;
        if let Some(password) = &settings.password {
            cmd("AUTH")
                .arg(&settings.user)
                .arg(password.expose())
                .exec_async(connection)
                .await
                .map_err(classify_redis)?;
        }
        let asserts_nothing = exists.is_empty() && role.is_none() && module.is_empty();
        match cmd("PING").query_async::<String>(connection).await {
            Ok(answer) if answer == "PONG" => {}
            Ok(answer) => {
                return Err(Verdict::not_yet(
                    Reason::Protocol,
                    format!("expected PONG, found \"{}\"", quote(answer)),
                ));
            }
            Err(error)
                if error.code() == Some("NOAUTH") && settings.password.is_none() && asserts_nothing =>
            {
                return Ok("it asks for a password, so it is up; no login was checked".into());
            }
            Err(error) => return Err(classify_redis(error)),
        }
        if settings.database != 0 {
            cmd("SELECT").arg(settings.database).exec_async(connection).await.map_err(classify_redis)?;
        }
        if let Some(role) = role {
            check_role(*role, &info(connection, "replication").await?)?;
        }
        if !module.is_empty() {
            check_modules(module, &info(connection, "modules").await?)?;
        }
        for key in exists {
            if cmd("EXISTS").arg(key).query_async::<i64>(connection).await.map_err(classify_redis)? != 1 {
                return Err(Verdict::absent(Reason::NotFound, format!("the key {key} does not exist")));
            }
        }
        Ok(if asserts_nothing { "answers PING" } else { "answers PING, and the checks passed" }.into())
    }
}

async fn info(connection: &mut MultiplexedConnection, section: &str) -> Result<String, Verdict> {
    cmd("INFO").arg(section).query_async(connection).await.map_err(classify_redis)
}

fn check_role(wanted: Role, info: &str) -> Result<(), Verdict> {
    let has = |line: &str| info.lines().any(|own| own == line);
    match wanted {
        Role::Master if !has("role:master") => {
            Err(Verdict::absent(Reason::ReadOnly, "the server is a replica, not a master"))
        }
        Role::Replica if has("role:master") => {
            Err(Verdict::absent(Reason::Mismatch, "the server is a master, not a replica"))
        }
        Role::Replica if !has("master_link_status:up") => {
            Err(Verdict::not_yet(Reason::Starting, "the replica is not linked to its master"))
        }
        _ => Ok(()),
    }
}

fn check_modules(wanted: &[String], info: &str) -> Result<(), Verdict> {
    let loaded: Vec<&str> =
        info.lines().filter_map(|line| line.strip_prefix("module:name=")?.split(',').next()).collect();
    let Some(missing) = wanted.iter().find(|name| !loaded.iter().any(|own| own.eq_ignore_ascii_case(name)))
    else {
        return Ok(());
    };
    let found = if loaded.is_empty() { "none".into() } else { quote(list(loaded, 10, ", ")) };
    Err(Verdict::absent(Reason::NotFound, format!("the module {missing} is not loaded; it has {found}")))
}

fn classify_redis(error: RedisError) -> Verdict {
    let Some(code) = error.code() else { return classify(&error) };
    let words = quote(format!("{code} {}", error.detail().unwrap_or_default()));
    match code {
        "LOADING" => Verdict::not_yet(Reason::Starting, "it is loading its data (LOADING)"),
        "NOAUTH" => Verdict::misconfigured(Reason::Auth, "the server wants a password, and none was given")
            .hint("give --password env:NAME"),
        "WRONGPASS" => Verdict::misconfigured(Reason::Auth, "password rejected (WRONGPASS)")
            .hint("check the password and the user"),
        "NOPERM" | "DENIED" => Verdict::misconfigured(Reason::Forbidden, words),
        "MOVED" => {
            Verdict::misconfigured(Reason::Redirect, words).hint("the key is on another node of the cluster")
        }
        "ERR" if words.contains("password") => Verdict::misconfigured(Reason::Auth, words),
        "ERR" if words.contains("max number of clients") => Verdict::not_yet(Reason::Throttled, words),
        "ERR" => Verdict::misconfigured(Reason::Config, words),
        _ => Verdict::not_yet(Reason::Starting, words),
    }
}
