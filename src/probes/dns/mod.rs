//! DNS: a name resolves, or has the records that are asked for.

mod args;
mod attempt;
mod dig;
mod lookups;
mod settings;

use std::sync::Arc;

pub use self::args::DnsArgs;
use self::attempt::Dns;
use self::settings::DnsSettings;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::engine::{Needs, Policy, Target};
use crate::inputs::{Inputs, Reloaded};

impl ProbeArgs for DnsArgs {
    const ABOUT: &str = "Wait for a name to resolve";
    const CLIENT_FLAGS: ClientFlags = dig::FLAGS;
    const DIALECT: Dialect = dig::dialect;
    const CLIENTS: &[Client] = lookups::CLIENTS;

    fn targets(mut self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        dig::take_words(&mut self)?;
        let args = Arc::new(self);
        let names = list::expand(&args.targets, inputs)?;
        let mut targets = Vec::new();
        for name in &names {
            let mut target = target(name, &args, inputs)?;
            if names.len() > 1 && dig::is_type(&target.name) {
                let warning = format!(
                    "{} is taken as a name; for the type, use --type",
                    target.name
                );
                target.warnings.push(warning);
            }
            targets.push(target);
        }
        Ok(targets)
    }
}

fn target(source: &Source, args: &Arc<DnsArgs>, inputs: &Inputs) -> Result<Target, Invalid> {
    let settings = Reloaded::new(inputs, {
        let source = source.clone();
        let args = args.clone();
        move |inputs| DnsSettings::read(&source, &args, inputs)
    })?;
    let name = settings.name(source, |known| known.name.clone());
    let needs = Needs::of(settings.preview(), DnsSettings::needs);
    let probe = Dns {
        settings,
        args: args.clone(),
    };
    Ok(Target {
        needs,
        ..Target::new(name, probe)
    })
}
