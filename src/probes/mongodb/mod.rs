//! MongoDB: a lone server, a replica set or a mongos.

mod args;
mod attempt;
mod checks;
pub mod client;
mod login;
mod mongosh;
mod settings;
mod srv;
pub mod topology;

use std::sync::Arc;

pub use self::args::MongodbArgs;
use self::attempt::Mongodb;
use self::settings::MongodbSettings;
use super::shared::ProbeArgs;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::database::Sources;
use crate::base::invalid::Invalid;
use crate::engine::{Policy, Target};
use crate::inputs::{Inputs, Reloaded};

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
        args.sources(inputs)?
            .iter()
            .map(|sources| target(sources, &args, inputs))
            .collect()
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

fn target(sources: &Sources, args: &Arc<MongodbArgs>, inputs: &Inputs) -> Result<Target, Invalid> {
    let settings = Reloaded::new(inputs, {
        let sources = sources.clone();
        let args = args.clone();
        move |inputs| MongodbSettings::read(&sources, &args, inputs)
    })?;
    let preview = settings.preview().map(MongodbSettings::preview);
    let probe = Mongodb {
        settings,
        args: args.clone(),
    };
    Ok(sources.target(preview, probe, inputs))
}
