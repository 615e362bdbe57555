//! RabbitMQ, and other brokers of AMQP 0-9-1.

mod checks;
mod client;
mod settings;
mod tools;

use std::num::NonZeroU32;
use std::sync::Arc;

use amq_protocol::types::ShortString;

use self::settings::RabbitmqSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::Sources;
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::tls::OptionalTlsArgs;

const EXAMPLES: &str = "\
Examples:
  waitfor rabbitmq env:AMQP_URL
  waitfor rabbitmq amqp://rabbitmq/shop --user app --password env:PASSWORD --exchange events
  waitfor rabbitmq env:AMQP_URL --queue orders --consumers 1";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct RabbitmqArgs {
    /// amqp://, amqps:// or HOST[:PORT]
    #[arg(value_name = "URL", required_unless_present = "host", add = Holds::Address)]
    targets: Vec<Source>,

    /// The server, as rabbitmqadmin and amqp-tools take it
    #[arg(long, alias = "server", short_aliases = ['H', 's'], conflicts_with = "targets", hide_short_help = true)]
    host: Option<Source>,

    /// The port of AMQP, not of the management API
    #[arg(long, short_alias = 'P', hide_short_help = true)]
    port: Option<Source>,

    /// The user
    #[arg(short, long, alias = "username", add = Holds::User)]
    user: Option<Source>,

    /// The password; best as env:NAME or file:PATH
    #[arg(long, allow_hyphen_values = true, add = Holds::Password)]
    password: Option<Source>,

    /// The virtual host [default: the URL's path, or /]
    #[arg(long, value_name = "NAME")]
    vhost: Option<Source>,

    /// This queue exists; repeatable
    #[arg(long, value_name = "NAME", value_parser = name, help_heading = "Checks")]
    queue: Vec<ShortString>,

    /// This exchange exists; repeatable
    #[arg(long, value_name = "NAME", value_parser = name, help_heading = "Checks")]
    exchange: Vec<ShortString>,

    /// Each queue has at least this many consumers
    #[arg(long, value_name = "N", requires = "queue", value_parser = |text: &str| text.parse::<NonZeroU32>(), help_heading = "Checks")]
    consumers: Option<NonZeroU32>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

fn name(text: &str) -> Result<ShortString, &'static str> {
    ShortString::try_new(text)
        .ok()
        .filter(|name| !name.is_empty())
        .ok_or("expected a name of 1 to 255 bytes")
}

impl ProbeArgs for RabbitmqArgs {
    const ABOUT: &str = "Wait for RabbitMQ to accept a login and open the virtual host";
    const ALIAS: Option<&str> = Some("amqp");
    const CLIENT_FLAGS: ClientFlags = tools::FLAGS;
    const DIALECT: Dialect = tools::dialect;
    const CLIENTS: &[Client] = tools::CLIENTS;
    const SCHEMES: &[&str] = &["amqp", "amqps", "pyamqp"];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |connection: Option<Source>| {
            let sources = Sources {
                connection,
                host: args.host.clone(),
                port: args.port.clone(),
                user: args.user.clone(),
                database: args.vhost.clone(),
                password: args.password.clone(),
            };
            let (own_args, own_sources) = (args.clone(), sources.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                RabbitmqSettings::read(&own_sources, &own_args.tls, inputs)
            })?;
            let preview = settings.preview().map(RabbitmqSettings::preview);
            Ok(sources.target(
                preview,
                Rabbitmq {
                    settings,
                    args: args.clone(),
                },
                inputs,
            ))
        };
        match args.targets.as_slice() {
            [] => Ok(vec![target(None)?]),
            urls => list::expand(urls, inputs)?
                .into_iter()
                .map(Some)
                .map(target)
                .collect(),
        }
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("tls", |arg| arg.alias("ssl"))
    }
}

struct Rabbitmq {
    settings: Reloaded<RabbitmqSettings>,
    args: Arc<RabbitmqArgs>,
}

impl Poller for Rabbitmq {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        checks::run(&settings, &self.args).await
    }
}
