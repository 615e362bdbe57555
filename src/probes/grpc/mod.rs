//! The gRPC health service, `grpc.health.v1`.

mod args;
mod attempt;
mod health_probe;
mod settings;

use std::sync::Arc;

pub use self::args::GrpcArgs;
use self::attempt::Grpc;
use self::settings::GrpcSettings;
use super::shared::client::{ClientFlags, Dialect};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::engine::{Needs, Policy, Target};
use crate::inputs::{Inputs, Reloaded};

impl ProbeArgs for GrpcArgs {
    const ABOUT: &str = "Wait for a gRPC health service to say SERVING";
    const CLIENT_FLAGS: ClientFlags = health_probe::FLAGS;
    const DIALECT: Dialect = health_probe::dialect;
    const SCHEMES: &[&str] = &["grpc", "grpcs"];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        list::expand(&args.targets, inputs)?
            .iter()
            .map(|address| target(address, &args, inputs))
            .collect()
    }
}

fn target(address: &Source, args: &Arc<GrpcArgs>, inputs: &Inputs) -> Result<Target, Invalid> {
    let settings = Reloaded::new(inputs, {
        let address = address.clone();
        let args = args.clone();
        move |inputs| GrpcSettings::read(&address, &args, inputs)
    })?;
    let server = settings.name(address, |known| known.endpoint.to_string());
    let name = match args.service_name() {
        "" => server,
        service => format!("{server}/{service}"),
    };
    let needs = Needs::of(settings.preview(), |known| Needs::server(&known.endpoint));
    let probe = Grpc {
        settings,
        args: args.clone(),
    };
    Ok(Target {
        needs,
        ..Target::new(name, probe)
    })
}
