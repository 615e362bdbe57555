//! Which addresses a request goes to.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;

use crate::base::verdict::Verdict;
use crate::net::lookup::{Family, resolve};
use crate::net::progress::{self, Activity};

/// curl's `--resolve`.
#[derive(Clone)]
pub struct Override {
    host: String,
    port: u16,
    addresses: Vec<IpAddr>,
}

impl FromStr for Override {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (host, rest) = text.trim().trim_start_matches('+').split_once(':')?;
            let (port, addresses) = rest.split_once(':')?;
            let address = |text: &str| text.trim_matches(['[', ']', ' ']).parse().ok();
            let addresses = addresses.split(',').map(address).collect::<Option<_>>()?;
            let is_name = !host.is_empty() && host.parse::<IpAddr>().is_err();
            is_name.then_some(Self {
                host: host.to_lowercase(),
                port: port.parse().ok()?,
                addresses,
            })
        };
        parse().ok_or("expected NAME:PORT:ADDRESS, with an IP address or several")
    }
}

/// Gives reqwest the addresses of one server, whatever name it asks for.
#[derive(Clone)]
pub struct Lookup {
    host: String,
    port: u16,
    fixed: Option<Vec<IpAddr>>,
    family: Option<Family>,
    next: Activity,
}

impl Lookup {
    /// `next` is the step that follows the lookup.
    pub fn new(
        server: &Url,
        overrides: &[Override],
        family: Option<Family>,
        next: Activity,
    ) -> Self {
        let (host, port) = (
            bare_host(server),
            server.port_or_known_default().unwrap_or_default(),
        );
        let find = |host: &str| {
            overrides
                .iter()
                .rfind(|entry| entry.host == host && entry.port == port)
        };
        let fixed = match host.parse() {
            Ok(address) => Some(vec![address]),
            Err(_) => find(host)
                .or(find("*"))
                .map(|entry| entry.addresses.clone()),
        };
        Self {
            host: host.into(),
            port,
            fixed,
            family,
            next,
        }
    }

    /// reqwest does not ask about a host that is an address.
    pub fn check_family(&self) -> Result<(), Verdict> {
        let Some(fixed) = &self.fixed else {
            return Ok(());
        };
        Family::keep(self.family, self.with_port(fixed))
            .map(drop)
            .map_err(Verdict::indirect)
    }

    async fn addresses(self) -> Result<Vec<SocketAddr>, Verdict> {
        let all = match &self.fixed {
            Some(fixed) => self.with_port(fixed),
            None => resolve(&self.host, self.port).await?,
        };
        progress::note(self.next);
        Family::keep(self.family, all)
    }

    fn with_port(&self, addresses: &[IpAddr]) -> Vec<SocketAddr> {
        addresses
            .iter()
            .map(|&address| (address, self.port).into())
            .collect()
    }
}

impl Resolve for Lookup {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses = self.clone().addresses();
        Box::pin(async move { Ok(Box::new(addresses.await?.into_iter()) as Addrs) })
    }
}

/// Without the brackets of an IPv6 address.
pub fn bare_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}
