//! Looking up a host as an application does, through the C library.

use std::io;
use std::net::{IpAddr, SocketAddr};

use dns_lookup::{AddrInfoHints, LookupErrorKind, getaddrinfo};

use super::progress::{self, Activity, NAMESERVER_HINT};
use crate::base::verdict::{Reason, Verdict};
use crate::system::blocking;

/// A client's `-4` or `-6`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    IPv4,
    IPv6,
}

impl Family {
    pub fn from_flags(ipv4: bool, ipv6: bool) -> Option<Self> {
        ipv4.then_some(Self::IPv4).or(ipv6.then_some(Self::IPv6))
    }

    /// Never returns an empty list.
    pub fn keep(
        wanted: Option<Self>,
        mut addresses: Vec<SocketAddr>,
    ) -> Result<Vec<SocketAddr>, Verdict> {
        let Some(family) = wanted else {
            return Ok(addresses);
        };
        addresses.retain(|address| address.is_ipv4() == matches!(family, Self::IPv4));
        if addresses.is_empty() {
            return Err(Verdict::absent(
                Reason::Dns,
                format!("the host has no {family:?} address"),
            ));
        }
        Ok(addresses)
    }
}

pub async fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>, Verdict> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![(address, port).into()]);
    }
    progress::note(Activity::Lookup);
    let (name, hints) = (
        host.to_owned(),
        AddrInfoHints {
            socktype: libc::SOCK_STREAM,
            ..Default::default()
        },
    );
    let found = blocking(move || {
        let entries = getaddrinfo(Some(&name), Some(&port.to_string()), Some(hints));
        entries.map(|entries| entries.flatten().map(|entry| entry.sockaddr).collect())
    });
    found.await.map_err(|error| match error.kind() {
        LookupErrorKind::NoName | LookupErrorKind::NoData => {
            Verdict::absent(Reason::Dns, format!("the name {host} does not resolve"))
        }
        LookupErrorKind::Again => Verdict::not_yet(
            Reason::Dns,
            format!("cannot look up {host}: the nameserver fails or does not answer"),
        )
        .hint(NAMESERVER_HINT),
        _ => Verdict::not_yet(
            Reason::Dns,
            format!("cannot look up {host}: {}", io::Error::from(error)),
        ),
    })
}
