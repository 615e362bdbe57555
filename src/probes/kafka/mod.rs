//! Apache Kafka, and the servers that speak its protocol.

mod checks;
mod client;
pub mod messages;
pub mod properties;
mod security;
mod settings;
mod tools;

use std::num::NonZeroUsize;
use std::sync::Arc;

use self::security::SaslMechanism;
use self::settings::KafkaSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::{ProbeArgs, database, line_break};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::tls::OptionalTlsArgs;

const EXAMPLES: &str = "\
Examples:
  waitfor kafka kafka-0:9092,kafka-1:9092 --topic orders
  waitfor kafka SASL_SSL://kafka:9093 --user app --password env:PASSWORD --mechanism SCRAM-SHA-512
  waitfor kafka kafka:9093 --command-config /etc/kafka/client.properties --brokers 3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct KafkaArgs {
    /// A bootstrap list [default: $KAFKA_BOOTSTRAP_SERVERS]
    ///
    /// It may also follow --bootstrap-server or -b.
    #[arg(value_name = "HOST:PORT,...", add = Holds::Address)]
    targets: Vec<Source>,

    /// A client's properties file, or env:NAME for its text
    #[arg(long, short_alias = 'F', value_name = "FILE", value_parser = file_or_variable, add = Holds::Path)]
    command_config: Option<Source>,

    /// The SASL user
    #[arg(short, long, alias = "username", add = Holds::User)]
    user: Option<Source>,

    /// The password; best as env:NAME or file:PATH
    #[arg(long, allow_hyphen_values = true, add = Holds::Password)]
    password: Option<Source>,

    /// PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512 [default: the one offered]
    #[arg(long, value_name = "NAME", alias = "sasl-mechanism", value_parser = SaslMechanism::parse)]
    mechanism: Option<SaslMechanism>,

    /// It exists, and each partition has a leader; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = topic, help_heading = "Checks")]
    topic: Vec<String>,

    /// At least this many brokers can be reached
    #[arg(long, value_name = "N", value_parser = |text: &str| text.parse::<NonZeroUsize>(), help_heading = "Checks")]
    brokers: Option<NonZeroUsize>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

fn file_or_variable(argument: &str) -> Result<Source, &'static str> {
    match argument.parse()? {
        // It would be printed as a missing file.
        Source::Text(text) if text.contains(['\n', '=']) => {
            Err("expected a file's path, or env:NAME")
        }
        Source::Text(path) => Ok(Source::File(path.into())),
        source => Ok(source),
    }
}

fn topic(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    if (1..=249).contains(&name.len())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    {
        Ok(name.into())
    } else {
        Err("expected a topic's name, of up to 249 letters, digits, dots, dashes and underscores")
    }
}

impl ProbeArgs for KafkaArgs {
    const ABOUT: &str = "Wait for a Kafka broker to be reachable at its advertised address";
    const CLIENT_FLAGS: ClientFlags = tools::FLAGS;
    const DIALECT: Dialect = tools::dialect;
    const CLIENTS: &[Client] = tools::CLIENTS;
    const SCHEMES: &[&str] = &["kafka", "sasl_plaintext", "sasl_ssl"];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |list: Option<Source>| {
            let placeholder = list
                .as_ref()
                .or(args.command_config.as_ref())
                .map(Source::placeholder);
            let own = args.clone();
            let settings = Reloaded::new(inputs, move |inputs| {
                KafkaSettings::read(&own, &list, inputs)
            })?;
            let name = match settings.preview() {
                Some(settings) => database::display(&settings.bootstrap, None),
                None => {
                    placeholder.unwrap_or_else(|| format!("env:{}", settings::BOOTSTRAP_VARIABLE))
                }
            };
            let warnings = Vec::from_iter(line_break::password_warning(inputs, &args.password));
            Ok(Target {
                warnings,
                needs: Needs::of(settings.preview(), |known| {
                    Needs::any_server(&known.bootstrap)
                }),
                ..Target::new(
                    name,
                    Kafka {
                        settings,
                        args: args.clone(),
                    },
                )
            })
        };
        match args.targets.as_slice() {
            [] => Ok(vec![target(None)?]),
            lists => lists.iter().cloned().map(Some).map(target).collect(),
        }
    }
}

struct Kafka {
    settings: Reloaded<KafkaSettings>,
    args: Arc<KafkaArgs>,
}

impl Poller for Kafka {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        checks::run(&*self.settings.get().await?, &self.args, attempt).await
    }
}
