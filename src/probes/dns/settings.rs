//! The name to look up, and whom to ask.

use super::args::{DnsArgs, parse_name, parse_port};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::engine::{Dependency, Needs};
use crate::inputs::Inputs;
use crate::net::Family;
use crate::net::dns::ResolverSettings;
use crate::probes::shared::list;

/// What an attempt needs to look up one name.
pub struct DnsSettings {
    pub name: String,
    pub resolver: ResolverSettings,
}

impl DnsSettings {
    /// Returns `None` while the name is in a file that has not been read.
    pub fn read(name: &Source, args: &DnsArgs, inputs: &Inputs) -> Result<Option<Self>, Invalid> {
        let resolver = read_resolver(args, inputs)?;
        let name = list::parse(inputs, name, parse_name)?;
        Ok(name.map(|name| Self { name, resolver }))
    }

    /// Only the system's own name server knows the names of the cluster, so a question to another
    /// one needs nothing there.
    pub fn needs(&self) -> Needs {
        if self.resolver.server.is_some() || self.resolver.port.is_some() {
            return Needs::nothing();
        }
        Needs::one(Dependency::Name(self.name.clone()))
    }
}

fn read_resolver(args: &DnsArgs, inputs: &Inputs) -> Result<ResolverSettings, Invalid> {
    let nameserver = args.nameserver.as_ref();
    let mut port = nameserver.and_then(|server| server.port);
    if let Some(text) = inputs.read_option(&args.port)? {
        let from_flag = parse_port(&text)?;
        if port.is_some() {
            return Err(Invalid::new("the nameserver's port is given twice"));
        }
        port = Some(from_flag);
    }
    Ok(ResolverSettings {
        server: nameserver.map(|server| server.host.clone()),
        port,
        family: Family::from_flags(args.ipv4, args.ipv6),
        ..args.dig_options.clone()
    })
}
