//! Looking up a host as an application does, through the C library.

use std::io;
use std::net::{IpAddr, SocketAddr};

use dns_lookup::{AddrInfoHints, LookupErrorKind, getaddrinfo};

use crate::base::verdict::{Reason, Verdict};
use crate::system::blocking;

pub async fn resolve(host: &str, port: u16) -> Result<Vec<SocketAddr>, Verdict> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Ok(vec![(address, port).into()]);
    }
    let (name, hints) =
        (host.to_owned(), AddrInfoHints { socktype: libc::SOCK_STREAM, ..Default::default() });
    let found = blocking(move || {
        let entries = getaddrinfo(Some(&name), Some(&port.to_string()), Some(hints));
        entries.map(|entries| entries.flatten().map(|entry| entry.sockaddr).collect())
    });
    found.await.map_err(|error| match error.kind() {
        LookupErrorKind::NoName | LookupErrorKind::NoData => {
            Verdict::absent(Reason::Dns, format!("the name {host} does not resolve"))
        }
        _ => Verdict::not_yet(Reason::Dns, format!("cannot look up {host}: {}", io::Error::from(error))),
    })
}
