//! DNS: a name resolves, or has the records that are asked for.

mod dig;
mod lookups;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::num::NonZeroU16;
use std::sync::Arc;

use hickory_resolver::proto::rr::{Name, RecordType};

use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::source::Source;
use crate::base::text::{self, count, unquoted};
use crate::base::verdict::{Reason, Status, Verdict};
use crate::engine::{Attempt, Dependency, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::Family;
use crate::net::dns::{Resolver, ResolverSettings};
use crate::net::syntax::check_host;

const EXAMPLES: &str = "\
Examples:
  waitfor dns kafka-headless --min 3
  waitfor dns _mongodb._tcp.mongo --type SRV
  waitfor dns app.example.com --expect 203.0.113.7 --nameserver 192.0.2.53
  waitfor dns +short @192.0.2.53 example.com MX";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct DnsArgs {
    /// Looked up by the search path, unless it ends in a dot; also dig's @SERVER, TYPE and +OPTION
    #[arg(value_name = "NAME", required = true, add = Holds::DnsName)]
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
    #[arg(long, value_name = "HOST[:PORT]", value_parser = nameserver)]
    nameserver: Option<(String, Option<u16>)>,

    /// The nameserver's port
    #[arg(short, long, value_name = "PORT", hide_short_help = true)]
    port: Option<Source>,

    /// Look up the name of an address, as --type PTR does
    #[arg(short = 'x', long, hide_short_help = true, overrides_with = "reverse")]
    reverse: bool,

    /// Reach the nameserver only over IPv4
    #[arg(short = '4', long, hide_short_help = true, conflicts_with = "ipv6")]
    ipv4: bool,

    /// Reach the nameserver only over IPv6
    #[arg(short = '6', long, hide_short_help = true)]
    ipv6: bool,

    #[arg(short = 'c', long = "class", value_parser = ["IN"], ignore_case = true, hide = true)]
    _class: Option<String>,

    /// From dig's `+` options.
    #[arg(skip)]
    settings: ResolverSettings,
}

fn record_type(text: &str) -> Result<RecordType, &'static str> {
    let name = text.trim().to_uppercase();
    let known = [
        "A", "AAAA", "CAA", "CNAME", "HTTPS", "MX", "NS", "PTR", "SOA", "SRV", "TXT",
    ]
    .contains(&name.as_str());
    known
        .then(|| name.parse().ok())
        .flatten()
        .ok_or("expected A, AAAA, CAA, CNAME, HTTPS, MX, NS, PTR, SOA, SRV or TXT")
}

fn nameserver(text: &str) -> Result<(String, Option<u16>), &'static str> {
    let server = |host: &str| checked_name(host.trim_matches(['[', ']'])).ok();
    let with_port = || {
        let (host, digits) = text.rsplit_once([':', '#'])?;
        Some((server(host)?, Some(port(digits).ok()?)))
    };
    server(text)
        .map(|host| (host, None))
        .or_else(with_port)
        .ok_or("expected a host, with or without a port")
}

fn port(text: &str) -> Result<u16, Invalid> {
    let port = unquoted(text).parse::<NonZeroU16>();
    port.map(Into::into)
        .map_err(|_| Invalid::new("the port is not a number from 1 to 65535"))
}

fn checked_name(text: &str) -> Result<String, Invalid> {
    let name = unquoted(text);
    if name.parse::<IpAddr>().is_err() {
        check_host(name)?;
    }
    Ok(name.into())
}

impl ProbeArgs for DnsArgs {
    const ABOUT: &str = "Wait for a name to resolve";
    const CLIENT_FLAGS: ClientFlags = dig::FLAGS;
    const DIALECT: Dialect = dig::dialect;
    const CLIENTS: &[Client] = lookups::CLIENTS;

    fn targets(mut self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.take_digs_words()?;
        let (sources, args) = (list::expand(&self.targets, inputs)?, Arc::new(self));
        let target = |source: &Source| {
            let (name, own) = (source.clone(), args.clone());
            let question = Reloaded::new(inputs, move |inputs| {
                let settings = own.settings(inputs)?;
                list::parse(inputs, &name, |name| {
                    Ok(Question {
                        name: checked_name(name)?,
                        settings,
                    })
                })
            })?;
            let name = question.name(source, |question| question.name.clone());
            let may_be_type = sources.len() > 1 && dig::is_type(&name);
            let warning =
                may_be_type.then(|| format!("{name} is taken as a name; for the type, use --type"));
            Ok(Target {
                needs: Needs::of(question.preview(), Question::needs),
                warnings: Vec::from_iter(warning),
                ..Target::new(
                    name,
                    Dns {
                        question,
                        args: args.clone(),
                    },
                )
            })
        };
        sources.iter().map(target).collect()
    }
}

impl DnsArgs {
    fn settings(&self, inputs: &Inputs) -> Result<ResolverSettings, Invalid> {
        let (server, own_port) = self.nameserver.clone().unzip();
        let given = inputs
            .read_option(&self.port)?
            .as_deref()
            .map(port)
            .transpose()?;
        if given.is_some() && own_port.flatten().is_some() {
            return Err(Invalid::new("the nameserver's port is given twice"));
        }
        let family = Family::from_flags(self.ipv4, self.ipv6);
        Ok(ResolverSettings {
            server,
            port: given.or(own_port.flatten()),
            family,
            ..self.settings.clone()
        })
    }
}

struct Question {
    name: String,
    settings: ResolverSettings,
}

impl Question {
    /// Only the system's own name server knows the names of the cluster.
    fn needs(&self) -> Needs {
        if self.settings.server.is_some() || self.settings.port.is_some() {
            return Needs::nothing();
        }
        Needs::one(Dependency::Name(self.name.clone()))
    }
}

struct Dns {
    question: Reloaded<Question>,
    args: Arc<DnsArgs>,
}

impl Poller for Dns {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let question = self.question.get().await?;
        let records = self.records(&question, attempt).await?;
        let found = self.judge(&records)?;
        let is_itself = question.name.parse::<IpAddr>().is_ok() && self.args.record_type.is_none();
        let warning = is_itself.then(|| {
            "it is an address already, so nothing was looked up; tcp checks a port".into()
        });
        Ok(Ready {
            message: format!("resolves to {found}"),
            warning,
        })
    }
}

impl Dns {
    /// The records, fit to print, if they pass.
    fn judge(&self, records: &BTreeSet<String>) -> Result<String, Verdict> {
        let found = quote(text::list(records, 5, ", "));
        if let Some(wanted) = self
            .args
            .expect
            .iter()
            .find(|wanted| !records.iter().any(|record| is_same(record, wanted)))
        {
            return Err(Verdict::absent(
                Reason::Mismatch,
                format!("expected {wanted}, found {found}"),
            ));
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

    async fn records(
        &self,
        question: &Question,
        attempt: Attempt,
    ) -> Result<BTreeSet<String>, Verdict> {
        let (Question { name, settings }, record_type) = (question, self.args.record_type);
        let address = name.parse::<IpAddr>().ok();
        if record_type.is_none() && *settings == ResolverSettings::default() {
            // As an application would look it up, /etc/hosts included.
            let addresses = crate::net::resolve(name, 0).await?;
            return Ok(addresses
                .iter()
                .map(|address| address.ip().to_string())
                .collect());
        }
        let name = match address.filter(|_| record_type == Some(RecordType::PTR)) {
            Some(address) => &Name::from(address).to_string(),
            None => name,
        };
        let resolver = Resolver::new(settings, attempt.limit).await?;
        let ask = async |record_type| -> Result<BTreeSet<String>, Verdict> {
            Ok(resolver
                .records(name, record_type)
                .await?
                .iter()
                .map(ToString::to_string)
                .collect())
        };
        if let Some(record_type) = record_type {
            return ask(record_type).await;
        }
        match tokio::join!(ask(RecordType::A), ask(RecordType::AAAA)) {
            (Err(v4), Err(v6)) => Err(std::cmp::max_by_key(v6, v4, |verdict| verdict.status)),
            // If one query failed, the missing records may be of its type.
            (Ok(records), Err(unknown)) | (Err(unknown), Ok(records))
                if unknown.status != Status::Absent && self.judge(&records).is_err() =>
            {
                Err(unknown)
            }
            (v4, v6) => Ok(v4.into_iter().chain(v6).flatten().collect()),
        }
    }
}

fn is_same(record: &str, wanted: &str) -> bool {
    let same_name = |name: &str| {
        name.trim_end_matches('.')
            .eq_ignore_ascii_case(wanted.trim_end_matches('.'))
    };
    // An SRV or MX record may be given by its host alone.
    let host = record.rsplit(' ').next().filter(|host| host.ends_with('.'));
    same_name(record)
        || host.is_some_and(same_name)
        || wanted
            .parse::<IpAddr>()
            .is_ok_and(|address| record.parse() == Ok(address))
}
