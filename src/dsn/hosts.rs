//! Lists of hosts and ports.

use std::net::Ipv6Addr;

use crate::base::invalid::Invalid;
use crate::base::text::unquoted;
use crate::net::syntax::check_host;

/// One item of a list of hosts.
pub struct ListedHost {
    /// A name, an IP address without brackets, or the path of a socket.
    pub host: String,
    pub port: Option<u16>,
}

/// Parses `host[:port],…`, or one of the forms that drivers have for a single host.
pub fn parse(list: &str) -> Result<Vec<ListedHost>, Invalid> {
    let list = without_go_network(unquoted(list));
    if list.is_empty() {
        return Ok(Vec::new());
    }
    // ADO.NET writes `tcp:db,5432`.
    if let Some((host, digits)) = list.split_once(',')
        && let Ok(port) = parse_port(digits)
    {
        let mut listed = parse_host(host.trim_start_matches("tcp:"))?;
        listed.port = Some(port);
        return Ok(vec![listed]);
    }
    list.split(',').map(parse_host).collect()
}

/// Parses `port,…`. An empty item gives `None`.
pub fn parse_ports(list: &str) -> Result<Vec<Option<u16>>, Invalid> {
    let mut ports = Vec::new();
    for item in list.split(',') {
        if item.trim().is_empty() {
            ports.push(None);
        } else {
            ports.push(Some(parse_port(item)?));
        }
    }
    Ok(ports)
}

/// Unwraps `tcp(db:3306)` and `unix(/path)`, which Go's MySQL driver writes.
fn without_go_network(text: &str) -> &str {
    let inside = |opening: &str| text.strip_prefix(opening)?.strip_suffix(')');
    inside("tcp(").or(inside("unix(")).unwrap_or(text)
}

fn parse_host(text: &str) -> Result<ListedHost, Invalid> {
    let (host, digits) = split_off_port(text.trim());
    let host = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
        .unwrap_or(host);
    let is_socket_path = host.starts_with('/') && !host.contains(['?', '=', '@']);
    if !is_socket_path && !is_ipv6(host) {
        check_host(host)?;
    }
    let port = match digits {
        "" => None,
        _ => Some(parse_port(digits)?),
    };
    Ok(ListedHost {
        host: host.to_owned(),
        port,
    })
}

/// Splits `host:port` at its last colon. The port is empty if there is none.
fn split_off_port(text: &str) -> (&str, &str) {
    let Some((host, digits)) = text.rsplit_once(':') else {
        return (text, "");
    };
    let has_port = if text.starts_with('/') {
        // A path may hold colons of its own, as `/cloudsql/project:region:instance` does.
        parse_port(digits).is_ok()
    } else {
        !is_ipv6(text) && !text.ends_with(']')
    };
    if has_port { (host, digits) } else { (text, "") }
}

/// Whether the text is an IPv6 address, with or without a zone such as `%eth0`.
fn is_ipv6(text: &str) -> bool {
    let address = text.split('%').next().unwrap_or_default();
    address.parse::<Ipv6Addr>().is_ok()
}

fn parse_port(text: &str) -> Result<u16, Invalid> {
    let text = unquoted(text);
    // For a Service named postgres, Kubernetes sets POSTGRES_PORT=tcp://10.0.0.1:5432.
    let digits = match text.strip_prefix("tcp://") {
        Some(address) => address.rsplit(':').next().unwrap_or_default(),
        None => text,
    };
    match digits.parse() {
        Ok(port) if port > 0 => Ok(port),
        _ => Err(Invalid::new("the port is not a number from 1 to 65535")),
    }
}
