//! Which addresses a request goes to.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;

use crate::base::verdict::Verdict;
use crate::net::lookup::{Family, resolve};
use crate::net::progress::{self, Activity};

/// The addresses to use for a host and port in place of a lookup, as curl's `--resolve` gives them.
#[derive(Clone)]
pub struct Override {
    /// A name in lower case, or `*` for any.
    host: String,
    port: u16,
    addresses: Vec<IpAddr>,
}

impl FromStr for Override {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_override(text).ok_or("expected NAME:PORT:ADDRESS, with an IP address or several")
    }
}

fn parse_override(text: &str) -> Option<Override> {
    // curl's leading `+` lets the entry expire from its cache, and there is no cache here.
    let text = text.trim().trim_start_matches('+');
    let (host, rest) = text.split_once(':')?;
    let (port, list) = rest.split_once(':')?;
    if host.is_empty() || host.parse::<IpAddr>().is_ok() {
        return None;
    }
    let mut addresses = Vec::new();
    for address in list.split(',') {
        addresses.push(address.trim_matches(['[', ']', ' ']).parse().ok()?);
    }
    Some(Override {
        host: host.to_lowercase(),
        port: port.parse().ok()?,
        addresses,
    })
}

/// A resolver that gives reqwest the addresses of one server, whatever name it asks for.
#[derive(Clone)]
pub struct ServerResolver {
    host: String,
    port: u16,
    /// The addresses, if they need no lookup: the host is an IP address, or it has an override.
    fixed_addresses: Option<Vec<IpAddr>>,
    family: Option<Family>,
    /// The activity to note once the addresses are known.
    next_activity: Activity,
}

impl ServerResolver {
    pub fn new(
        server: &Url,
        overrides: &[Override],
        family: Option<Family>,
        next_activity: Activity,
    ) -> Self {
        let host = bare_host(server);
        let port = server.port_or_known_default().unwrap_or_default();
        let fixed_addresses = match host.parse::<IpAddr>() {
            Ok(address) => Some(vec![address]),
            Err(_) => find_override(overrides, host, port).map(|found| found.addresses.clone()),
        };
        Self {
            host: host.into(),
            port,
            fixed_addresses,
            family,
            next_activity,
        }
    }

    /// Checks that one of the fixed addresses is of the wanted family. This must be done before the
    /// request, because reqwest asks no resolver about a host that is an IP address.
    pub fn check_family(&self) -> Result<(), Verdict> {
        if let Some(fixed) = &self.fixed_addresses {
            Family::keep(self.family, self.with_port(fixed)).map_err(Verdict::indirect)?;
        }
        Ok(())
    }

    async fn addresses(self) -> Result<Vec<SocketAddr>, Verdict> {
        let all = match &self.fixed_addresses {
            Some(fixed) => self.with_port(fixed),
            None => resolve(&self.host, self.port).await?,
        };
        progress::note(self.next_activity);
        Family::keep(self.family, all)
    }

    fn with_port(&self, addresses: &[IpAddr]) -> Vec<SocketAddr> {
        addresses
            .iter()
            .map(|&address| SocketAddr::new(address, self.port))
            .collect()
    }
}

impl Resolve for ServerResolver {
    fn resolve(&self, _: Name) -> Resolving {
        let resolver = self.clone();
        Box::pin(async move {
            let addresses = resolver.addresses().await?;
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

/// Finds the last override for this host and port, or else the last for `*` and this port.
fn find_override<'a>(overrides: &'a [Override], host: &str, port: u16) -> Option<&'a Override> {
    let last_for = |host: &str| {
        overrides
            .iter()
            .rfind(|entry| entry.host == host && entry.port == port)
    };
    last_for(host).or(last_for("*"))
}

/// Returns the host of a URL, without the brackets of an IPv6 address.
pub fn bare_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}
