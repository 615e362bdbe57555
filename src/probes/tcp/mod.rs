//! TCP and Unix sockets: one accepts a connection, and perhaps gives an answer.

mod args;
mod attempt;
mod escapes;
mod netcat;
mod schemes;
mod settings;

use std::cell::Cell;

pub use self::args::TcpArgs;
use self::attempt::Tcp;
use self::settings::TcpSettings;
use super::shared::client::{Client, ClientFlags};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::engine::{Needs, Policy, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::tls::{Tls, TlsParams};

impl ProbeArgs for TcpArgs {
    const ABOUT: &str = "Wait for a port or a Unix socket to accept a connection";
    const CLIENT_FLAGS: ClientFlags = netcat::FLAGS;
    const CLIENTS: &[Client] = &[netcat::CLIENT];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        // Only the flags turn TLS on here; a URL's scheme does not.
        let tls = self.tls.if_wanted(TlsParams::default(), false)?;
        let addresses = netcat::join_ports(&self.targets, inputs)?;
        list::expand(&addresses, inputs)?
            .iter()
            .map(|address| target(address, &self, tls.clone(), inputs))
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("attempt_timeout", |limit| limit.visible_short_alias('w'))
    }
}

fn target(
    address: &Source,
    args: &TcpArgs,
    tls: Option<Tls>,
    inputs: &Inputs,
) -> Result<Target, Invalid> {
    let settings = Reloaded::new(inputs, {
        let address = address.clone();
        let send = args.send.clone();
        let has_tls = tls.is_some();
        move |inputs| TcpSettings::read(&address, &send, has_tls, inputs)
    })?;
    let name = settings.name(address, |known| known.endpoint.to_string());
    let needs = Needs::of(settings.preview(), |known| Needs::server(&known.endpoint));
    let warnings = Vec::from_iter(list::warning(inputs, address));
    let probe = Tcp {
        settings,
        tls,
        expect: args.expect.clone(),
        was_ever_found: Cell::new(false),
    };
    Ok(Target {
        needs,
        warnings,
        ..Target::new(name, probe)
    })
}
