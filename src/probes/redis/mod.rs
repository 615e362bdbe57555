//! Redis, and the servers that speak its protocol.

mod args;
mod attempt;
mod checks;
mod client;
mod client_args;
mod redis_cli;
mod settings;

use std::sync::Arc;

pub use self::args::RedisArgs;
use self::attempt::Redis;
use self::settings::RedisSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::Sources;
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::dsn::schemes;
use crate::engine::{Policy, Target};
use crate::inputs::{Inputs, Reloaded};

const UNUSED_USER: &str = "--user is not used without a password, as in redis-cli";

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
        move |inputs| RedisSettings::read(&url, &sources, &args, inputs)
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
