//! Lists of hosts and ports.

use std::net::Ipv6Addr;

use super::Dsn;
use crate::base::invalid::Invalid;
use crate::base::text::unquoted;
use crate::net::syntax::check_host;

impl Dsn {
    /// From `host[:port],…`. The ports stay as they were if none is given.
    pub fn set_hosts(&mut self, list: &str) -> Result<(), Invalid> {
        let (hosts, ports): (Vec<_>, Vec<_>) = parse(list)?.into_iter().unzip();
        self.hosts = hosts;
        if ports.iter().any(Option::is_some) {
            self.ports = ports;
        }
        Ok(())
    }

    pub fn set_ports(&mut self, list: &str) -> Result<(), Invalid> {
        let read = |text: &str| {
            if text.trim().is_empty() {
                Ok(None)
            } else {
                port(text).map(Some)
            }
        };
        self.ports = list.split(',').map(read).collect::<Result<_, _>>()?;
        Ok(())
    }

    /// Each host with its port.
    pub fn servers(&self, default_port: Option<u16>) -> Result<Vec<(String, u16)>, Invalid> {
        if self.ports.len() > 1 && self.ports.len() != self.hosts.len() {
            return Err(Invalid::new("the numbers of hosts and of ports differ"));
        }
        let server = |(index, host): (usize, &String)| {
            let given = self
                .ports
                .get(index)
                .or(self.ports.first())
                .copied()
                .flatten();
            let port = given
                .or(default_port)
                .or(host.starts_with('/').then_some(0));
            Ok((
                host.clone(),
                port.ok_or_else(|| Invalid::new("the port is missing; expected HOST:PORT"))?,
            ))
        };
        self.hosts.iter().enumerate().map(server).collect()
    }
}

pub fn parse(list: &str) -> Result<Vec<(String, Option<u16>)>, Invalid> {
    let list = unquoted(list);
    // Go's MySQL driver writes `tcp(db:3306)` and `unix(/path)`.
    let list = ["tcp(", "unix("]
        .iter()
        .find_map(|open| list.strip_prefix(open)?.strip_suffix(')'))
        .unwrap_or(list);
    match list.split_once(',') {
        _ if list.is_empty() => Ok(Vec::new()),
        // ADO.NET writes `tcp:db,5432`.
        Some((host, digits)) if port(digits).is_ok() => Ok(vec![(
            entry(host.trim_start_matches("tcp:"))?.0,
            Some(port(digits)?),
        )]),
        _ => list.split(',').map(entry).collect(),
    }
}

fn entry(text: &str) -> Result<(String, Option<u16>), Invalid> {
    let text = text.trim();
    let (host, digits) = match text.rsplit_once(':') {
        Some((host, digits))
            if !is_ipv6(text) && !text.ends_with(']') && !text.starts_with('/') =>
        {
            (host, digits)
        }
        Some((folder, digits)) if text.starts_with('/') && port(digits).is_ok() => (folder, digits),
        _ => (text, ""),
    };
    let host = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
        .unwrap_or(host);
    if !(host.starts_with('/') && !host.contains(['?', '=', '@']) || is_ipv6(host)) {
        check_host(host)?;
    }
    Ok((
        host.to_owned(),
        if digits.is_empty() {
            None
        } else {
            Some(port(digits)?)
        },
    ))
}

fn is_ipv6(text: &str) -> bool {
    text.split('%')
        .next()
        .is_some_and(|address| address.parse::<Ipv6Addr>().is_ok())
}

pub fn port(text: &str) -> Result<u16, Invalid> {
    let text = unquoted(text);
    // For a Service named postgres, Kubernetes sets POSTGRES_PORT=tcp://10.0.0.1:5432.
    let digits = text
        .strip_prefix("tcp://")
        .and_then(|link| link.rsplit(':').next())
        .unwrap_or(text);
    digits
        .parse()
        .ok()
        .filter(|port| *port > 0)
        .ok_or_else(|| Invalid::new("the port is not a number from 1 to 65535"))
}
