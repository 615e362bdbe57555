//! The command line of the `mongodb` probe.

use clap::builder::NonEmptyStringValueParser;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Holds, Inputs, WeakensGate};
use crate::net::tls::OptionalTlsArgs;
use crate::probes::shared::database::Sources;
use crate::probes::shared::list;

const EXAMPLES: &str = "\
Examples:
  waitfor mongodb env:MONGODB_URI --collection orders
  waitfor mongodb 'mongodb://mongo-0,mongo-1/shop?replicaSet=rs0' -u app -p env:PASSWORD
  waitfor mongodb mongo-0.mongo mongo-1.mongo mongo-2.mongo --any-member";

/// The arguments of `waitfor mongodb`.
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
    pub auth_source: Option<String>,

    /// SCRAM-SHA-256, SCRAM-SHA-1 or MONGODB-X509 [default: the best that the user has]
    #[arg(
        long,
        alias = "authenticationMechanism",
        value_name = "NAME",
        hide_short_help = true
    )]
    pub mechanism: Option<String>,

    /// This collection exists in the database; repeatable
    #[arg(
        long,
        value_name = "NAME",
        value_parser = NonEmptyStringValueParser::new(),
        help_heading = "Checks"
    )]
    pub collection: Vec<String>,

    /// Any member of a replica set will do, even before it is initiated
    #[arg(long, help_heading = "Checks", add = WeakensGate)]
    pub any_member: bool,

    #[command(flatten)]
    pub tls: OptionalTlsArgs,
}

impl MongodbArgs {
    /// The sources of each target.
    pub fn sources(&self, inputs: &Inputs) -> Result<Vec<Sources>, Invalid> {
        let database_operand = self.database_operand();
        let urls: &[Source] = match database_operand {
            Some(_) => &[],
            None => &self.targets,
        };
        let flags = Sources {
            connection: None,
            host: self.host.clone(),
            port: self.port.clone(),
            user: self.user.clone(),
            database: self.database.as_ref().or(database_operand).cloned(),
            password: self.password.clone(),
        };
        // Only a URL or `--host` can name the server.
        let names_server = false;
        flags.per_connection(urls, list::expand_urls, names_server, inputs)
    }

    /// Beside `--host`, a lone word is the database, as in `mongosh admin --host mongo`.
    fn database_operand(&self) -> Option<&Source> {
        let [operand @ Source::Text(word)] = self.targets.as_slice() else {
            return None;
        };
        (self.host.is_some() && !word.contains([':', '/'])).then_some(operand)
    }
}
