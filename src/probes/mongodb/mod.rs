//! MongoDB: a lone server, a replica set or a mongos.

mod checks;
pub mod client;
mod login;
mod mongosh;
mod settings;
mod srv;
pub mod topology;

use std::sync::Arc;

use self::settings::MongodbSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::Sources;
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded, WeakensGate};
use crate::net::tls::OptionalTlsArgs;

const EXAMPLES: &str = "\
Examples:
  waitfor mongodb env:MONGODB_URI --collection orders
  waitfor mongodb 'mongodb://mongo-0,mongo-1/shop?replicaSet=rs0' -u app -p env:PASSWORD
  waitfor mongodb mongo-0.mongo mongo-1.mongo mongo-2.mongo --any-member";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct MongodbArgs {
    /// mongodb://, mongodb+srv:// or HOST[:PORT],...[/DATABASE]
    #[arg(value_name = "URL", required_unless_present = "host", add = Holds::Address)]
    targets: Vec<Source>,

    /// The servers, as mongosh takes them: [REPLICA_SET/]HOST[:PORT],...
    #[arg(long, hide_short_help = true)]
    host: Option<Source>,

    /// The port
    #[arg(long, hide_short_help = true)]
    port: Option<Source>,

    /// The user
    #[arg(short, long, alias = "username", add = Holds::User)]
    user: Option<Source>,

    /// The password; best as env:NAME or file:PATH
    #[arg(short, long, allow_hyphen_values = true, add = Holds::Password)]
    password: Option<Source>,

    /// The database, in place of the URL's
    #[arg(short, long, alias = "db", value_name = "NAME", hide_short_help = true)]
    database: Option<Source>,

    /// The user's database [default: the URL's, or admin]
    #[arg(long, alias = "authenticationDatabase", value_name = "NAME")]
    auth_source: Option<String>,

    /// SCRAM-SHA-256, SCRAM-SHA-1 or MONGODB-X509 [default: the best that the user has]
    #[arg(
        long,
        alias = "authenticationMechanism",
        value_name = "NAME",
        hide_short_help = true
    )]
    mechanism: Option<String>,

    /// This collection exists in the database; repeatable
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Checks")]
    collection: Vec<String>,

    /// Any member of a replica set will do, even before it is initiated
    #[arg(long, help_heading = "Checks", add = WeakensGate)]
    any_member: bool,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

impl ProbeArgs for MongodbArgs {
    const ABOUT: &str = "Wait for MongoDB to have a primary, and accept a login";
    const ALIAS: Option<&str> = Some("mongo");
    const CLIENT_FLAGS: ClientFlags = mongosh::FLAGS;
    const DIALECT: Dialect = mongosh::dialect;
    const CLIENTS: &[Client] = mongosh::CLIENTS;
    const SCHEMES: &[&str] = &["mongodb"];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |sources: Sources| {
            let (own_args, own_sources) = (args.clone(), sources.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                MongodbSettings::read(&own_args, own_sources.clone(), inputs)
            })?;
            let preview = settings.preview().map(MongodbSettings::preview);
            Ok(sources.target(
                preview,
                Mongodb {
                    settings,
                    args: args.clone(),
                },
                inputs,
            ))
        };
        args.sources(inputs)?.into_iter().map(target).collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command
            .mut_arg("tls", |arg| arg.alias("ssl"))
            .mut_arg("cacert", |arg| arg.aliases(["tlsCAFile", "sslCAFile"]))
            .mut_arg("cert", |arg| {
                arg.aliases(["tlsCertificateKeyFile", "sslPEMKeyFile"])
            })
            .mut_arg("insecure", |arg| {
                arg.aliases(["tlsAllowInvalidCertificates", "sslAllowInvalidCertificates"])
            })
    }
}

impl MongodbArgs {
    fn sources(&self, inputs: &Inputs) -> Result<Vec<Sources>, Invalid> {
        let (urls, database) = match self.targets.as_slice() {
            // As in `mongosh admin --host mongo`.
            [database @ Source::Text(name)]
                if self.host.is_some() && !name.contains([':', '/']) =>
            {
                (&[][..], Some(database.clone()))
            }
            urls => (urls, None),
        };
        let flags = Sources {
            connection: None,
            host: self.host.clone(),
            port: self.port.clone(),
            user: self.user.clone(),
            database: self.database.clone().or(database),
            password: self.password.clone(),
        };
        flags.for_each(urls, list::expand_urls, false, inputs)
    }
}

struct Mongodb {
    settings: Reloaded<MongodbSettings>,
    args: Arc<MongodbArgs>,
}

impl Poller for Mongodb {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        checks::run(&*self.settings.get().await?, &self.args, attempt).await
    }
}
