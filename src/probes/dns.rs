//! DNS: a name resolves, or has the records that are asked for.

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use hickory_resolver::Resolver;
use hickory_resolver::config::{NameServerConfig, ResolveHosts, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::rr::RecordType;
use hickory_resolver::system_conf::read_system_conf;

use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::source::Source;
use crate::base::text::{count, list, unquoted};
use crate::base::verdict::{Reason, Status, Verdict};
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::syntax::check_host;
use crate::system::blocking;

const QUERY_LIMIT: Duration = Duration::from_secs(2);
const EXAMPLES: &str = "\
Examples:
  waitfor dns kafka-headless --min 3
  waitfor dns _mongodb._tcp.mongo --type SRV
  waitfor dns app.example.com --expect 203.0.113.7 --nameserver 192.0.2.53";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Looked up by the search path, unless it ends in a dot
    #[arg(value_name = "NAME", required = true)]
    targets: Vec<Source>,

    /// The type of record, such as A, AAAA, CNAME, SRV or TXT [default: any address]
    #[arg(long = "type", value_name = "TYPE", value_parser = record_type)]
    record_type: Option<RecordType>,

    /// One of the records is this; repeatable
    #[arg(long, value_name = "VALUE")]
    expect: Vec<String>,

    /// There are at least this many records
    #[arg(long, value_name = "N", default_value = "1", value_parser = |text: &str| text.parse::<std::num::NonZeroUsize>())]
    min: std::num::NonZeroUsize,

    /// Ask this server in place of the system's
    #[arg(long, value_name = "IP[:PORT]", value_parser = nameserver)]
    nameserver: Option<SocketAddr>,
}

fn record_type(text: &str) -> Result<RecordType, &'static str> {
    let name = text.trim().to_uppercase();
    let known = ["A", "AAAA", "CAA", "CNAME", "HTTPS", "MX", "NS", "PTR", "SOA", "SRV", "TXT"]
        .contains(&name.as_str());
    known
        .then(|| name.parse().ok())
        .flatten()
        .ok_or("expected A, AAAA, CAA, CNAME, HTTPS, MX, NS, PTR, SOA, SRV or TXT")
}

fn nameserver(text: &str) -> Result<SocketAddr, &'static str> {
    let bare = text.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| (address, 53).into());
    bare.or_else(|_| text.parse()).map_err(|_| "expected an IP address, with or without a port")
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for a name to resolve";

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        let args = Rc::new(self);
        let target = |source: &Source| {
            let own = source.clone();
            let name = Reloaded::new(inputs, move |inputs| inputs.parse(&own, checked_name))?;
            Ok(Target::new(name.name(source, String::clone), Dns { name, args: args.clone() }))
        };
        args.targets.iter().map(target).collect()
    }
}

fn checked_name(text: &str) -> Result<String, Invalid> {
    check_host(unquoted(text)).map(|()| unquoted(text).to_owned())
}

struct Dns {
    name: Reloaded<String>,
    args: Rc<Args>,
}

impl Poller for Dns {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let name = self.name.get().await?;
        let records = self.records(&name, attempt).await?;
        let found = self.judge(&records)?;
        let is_address = name.parse::<IpAddr>().is_ok();
        let warning = is_address
            .then(|| "it is an address already, so nothing was looked up; tcp checks a port".into());
        Ok(Ready { message: format!("resolves to {found}"), warning })
    }
}

impl Dns {
    /// The records, fit to print, if they pass.
    fn judge(&self, records: &BTreeSet<String>) -> Result<String, Verdict> {
        let found = quote(list(records, 5, ", "));
        if let Some(wanted) =
            self.args.expect.iter().find(|wanted| !records.iter().any(|record| is_same(record, wanted)))
        {
            return Err(Verdict::absent(Reason::Mismatch, format!("expected {wanted}, found {found}")));
        }
        if records.len() < self.args.min.get() {
            let message = format!(
                "expected at least {}, found {}: {found}",
                count(self.args.min.get(), "record"),
                records.len()
            );
            return Err(Verdict::absent(Reason::Mismatch, message));
        }
        Ok(found)
    }

    async fn records(&self, name: &str, attempt: Attempt) -> Result<BTreeSet<String>, Verdict> {
        match (self.args.record_type, self.args.nameserver) {
            // As an application would look it up, /etc/hosts included.
            (None, None) => Ok(crate::net::resolve(name, 0)
                .await?
                .iter()
                .map(|address| address.ip().to_string())
                .collect()),
            (Some(record_type), _) => self.ask(name, record_type, attempt).await,
            (None, _) => match tokio::join!(
                self.ask(name, RecordType::A, attempt),
                self.ask(name, RecordType::AAAA, attempt)
            ) {
                (Err(v4), Err(v6)) => Err(std::cmp::max_by_key(v6, v4, |verdict| verdict.status)),
                // What one of the two lacks, the other might have had.
                (Ok(records), Err(unknown)) | (Err(unknown), Ok(records))
                    if unknown.status != Status::Absent && self.judge(&records).is_err() =>
                {
                    Err(unknown)
                }
                (v4, v6) => Ok(v4.into_iter().chain(v6).flatten().collect()),
            },
        }
    }

    async fn ask(
        &self,
        name: &str,
        record_type: RecordType,
        attempt: Attempt,
    ) -> Result<BTreeSet<String>, Verdict> {
        let (mut config, mut options) = match (blocking(read_system_conf).await, self.args.nameserver) {
            (Ok(system), _) => system,
            (Err(_), Some(_)) => (ResolverConfig::from_name_servers(Vec::new()), Default::default()),
            (Err(error), None) => {
                return Err(Invalid::new(format!("cannot use /etc/resolv.conf: {error}")).into());
            }
        };
        if let Some(address) = self.args.nameserver {
            let mut server = NameServerConfig::udp_and_tcp(address.ip());
            server.connections.iter_mut().for_each(|connection| connection.port = address.port());
            config.name_servers = vec![server];
        }
        options.use_hosts_file = ResolveHosts::Never;
        options.attempts = 0;
        options.timeout = QUERY_LIMIT.min(attempt.limit / 2);

        let absent = || Verdict::absent(Reason::Dns, format!("the name {name} has no {record_type} record"));
        let failure = |error: NetError| match error {
            _ if error.is_nx_domain() => {
                Verdict::absent(Reason::Dns, format!("the name {name} does not resolve"))
            }
            NetError::Dns(DnsError::NoRecordsFound(_)) => absent(),
            NetError::Timeout => Verdict::not_yet(Reason::Timeout, "the nameserver does not answer"),
            _ => Verdict::not_yet(Reason::Dns, format!("cannot look up {name}: {}", quote(error))),
        };
        let resolver = Resolver::builder_with_config(config, TokioRuntimeProvider::default())
            .with_options(options)
            .build();
        let lookup = resolver.map_err(failure)?.lookup(name, record_type).await.map_err(failure)?;
        let answers = lookup.answers().iter().filter(|record| record.record_type() == record_type);
        Some(answers.map(|record| record.data.to_string()).collect())
            .filter(|records: &BTreeSet<_>| !records.is_empty())
            .ok_or_else(absent)
    }
}

fn is_same(record: &str, wanted: &str) -> bool {
    let same_name =
        |name: &str| name.trim_end_matches('.').eq_ignore_ascii_case(wanted.trim_end_matches('.'));
    // An SRV or MX record may be given by its host alone.
    let host = record.rsplit(' ').next().filter(|host| host.ends_with('.'));
    same_name(record)
        || host.is_some_and(same_name)
        || wanted.parse::<IpAddr>().is_ok_and(|address| record.parse() == Ok(address))
}
