//! The command line of the `dns` probe.

use std::net::IpAddr;
use std::num::{NonZeroU16, NonZeroUsize};

use hickory_resolver::proto::rr::RecordType;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::inputs::Holds;
use crate::net::dns::ResolverSettings;
use crate::net::syntax::check_host;

const RECORD_TYPES: [&str; 11] = [
    "A", "AAAA", "CAA", "CNAME", "HTTPS", "MX", "NS", "PTR", "SOA", "SRV", "TXT",
];

const EXAMPLES: &str = "\
Examples:
  waitfor dns kafka-headless --min 3
  waitfor dns _mongodb._tcp.mongo --type SRV
  waitfor dns app.example.com --expect 203.0.113.7 --nameserver 192.0.2.53
  waitfor dns +short @192.0.2.53 example.com MX";

/// The arguments of `waitfor dns`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct DnsArgs {
    /// Looked up by the search path, unless it ends in a dot; also dig's @SERVER, TYPE and +OPTION
    #[arg(value_name = "NAME", required = true, add = Holds::DnsName)]
    pub targets: Vec<Source>,

    /// The type of record, such as A, AAAA, CNAME, SRV or TXT [default: any address]
    #[arg(long = "type", value_name = "TYPE", value_parser = parse_record_type)]
    pub record_type: Option<RecordType>,

    /// One of the records is this; repeatable
    #[arg(long, value_name = "VALUE")]
    pub expect: Vec<String>,

    /// There are at least this many records
    #[arg(
        long,
        value_name = "N",
        default_value = "1",
        value_parser = |text: &str| text.parse::<NonZeroUsize>()
    )]
    pub min: NonZeroUsize,

    /// Ask this server in place of the system's
    #[arg(long, value_name = "HOST[:PORT]", value_parser = Nameserver::parse)]
    pub nameserver: Option<Nameserver>,

    /// The nameserver's port
    #[arg(short, long, value_name = "PORT", hide_short_help = true)]
    pub port: Option<Source>,

    /// Look up the name of an address, as --type PTR does
    #[arg(short = 'x', long, hide_short_help = true, overrides_with = "reverse")]
    pub reverse: bool,

    /// Reach the nameserver only over IPv4
    #[arg(short = '4', long, hide_short_help = true, conflicts_with = "ipv6")]
    pub ipv4: bool,

    /// Reach the nameserver only over IPv6
    #[arg(short = '6', long, hide_short_help = true)]
    pub ipv6: bool,

    #[arg(short = 'c', long = "class", value_parser = ["IN"], ignore_case = true, hide = true)]
    _class: Option<String>,

    /// What dig's `+` options have set.
    #[arg(skip)]
    pub dig_options: ResolverSettings,
}

/// The server that `--nameserver` or dig's `@SERVER` names.
#[derive(Clone, PartialEq)]
pub struct Nameserver {
    pub host: String,
    pub port: Option<u16>,
}

impl Nameserver {
    /// Parses `HOST`, `HOST:PORT` or `HOST#PORT`. The whole is tried as a host first, since an IPv6
    /// address has colons too.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let parse_host = |host: &str| parse_name(host.trim_matches(['[', ']']));
        if let Ok(host) = parse_host(text) {
            return Ok(Self { host, port: None });
        }
        if let Some((host, port)) = text.rsplit_once([':', '#'])
            && let Ok(host) = parse_host(host)
            && let Ok(port) = parse_port(port)
        {
            return Ok(Self {
                host,
                port: Some(port),
            });
        }
        Err("expected a host, with or without a port")
    }
}

pub fn parse_record_type(text: &str) -> Result<RecordType, &'static str> {
    const EXPECTED: &str = "expected A, AAAA, CAA, CNAME, HTTPS, MX, NS, PTR, SOA, SRV or TXT";
    let name = text.trim().to_uppercase();
    if !RECORD_TYPES.contains(&name.as_str()) {
        return Err(EXPECTED);
    }
    name.parse().map_err(|_| EXPECTED)
}

pub fn parse_port(text: &str) -> Result<u16, Invalid> {
    let port = unquoted(text).parse::<NonZeroU16>();
    port.map(Into::into)
        .map_err(|_| Invalid::new("the port is not a number from 1 to 65535"))
}

/// Accepts a host's name or an IP address.
pub fn parse_name(text: &str) -> Result<String, Invalid> {
    let name = unquoted(text);
    if name.parse::<IpAddr>().is_err() {
        check_host(name)?;
    }
    Ok(name.into())
}
