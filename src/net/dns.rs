//! Asking name servers for records. hickory's own `Resolver` is not used: it answers for `.localhost`,
//! `.invalid` and loopback addresses by itself, whatever the server would say.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hickory_resolver::config::{NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::net::xfer::{DnsHandle, FirstAnswer};
use hickory_resolver::net::{DnsError, NetError};
use hickory_resolver::proto::op::{DnsRequestOptions, Query, ResponseCode};
use hickory_resolver::proto::rr::{Name, RData, Record, RecordType};
use hickory_resolver::system_conf::read_system_conf;
use hickory_resolver::{NameServerPool, PoolContext, TlsConfig};

use super::failure::classify;
use super::lookup::{Family, resolve};
use super::progress::{self, Activity, NAMESERVER_HINT};
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};
use crate::system::blocking;

const QUERY_LIMIT: Duration = Duration::from_secs(2);
const MAX_ALIASES: usize = 8;

/// The default is what /etc/resolv.conf says.
#[derive(Clone, Default, PartialEq)]
pub struct ResolverSettings {
    /// A name or an address.
    pub server: Option<String>,
    pub port: Option<u16>,
    /// Of the server's address.
    pub family: Option<Family>,
    pub only_tcp: bool,
    pub no_recursion: bool,
    pub no_search: bool,
    pub query_limit: Option<Duration>,
}

pub struct Resolver {
    pool: NameServerPool<TokioRuntimeProvider>,
    /// Their addresses, for messages.
    servers: String,
    request: DnsRequestOptions,
    search: Vec<Name>,
    ndots: usize,
}

/// Why one name gave no records, from the least telling to the most.
enum Miss {
    NoName,
    NoRecord,
    DeadAlias(Name),
    Refused,
    Unknown(Verdict),
}

impl Resolver {
    /// `limit` is that of the whole attempt.
    pub async fn new(settings: &ResolverSettings, limit: Duration) -> Result<Self, Verdict> {
        let (config, mut options) = match (blocking(read_system_conf).await, &settings.server) {
            (Ok(system), _) => system,
            (Err(_), Some(_)) => (
                ResolverConfig::from_name_servers(Vec::new()),
                Default::default(),
            ),
            (Err(error), None) => {
                return Err(Invalid::new(format!("cannot use /etc/resolv.conf: {error}")).into());
            }
        };
        let port = settings.port.unwrap_or(53);
        let addresses = match &settings.server {
            Some(host) => resolve(host, port).await,
            None => Ok(config
                .name_servers
                .iter()
                .map(|server| (server.ip, port).into())
                .collect()),
        };
        let addresses = addresses
            .and_then(|addresses| Family::keep(settings.family, addresses))
            .map_err(|verdict| verdict.indirect().about("the nameserver"))?;

        let mut request = DnsRequestOptions::default();
        request.recursion_desired = !settings.no_recursion;
        request.use_edns = options.edns0;
        options.timeout = settings.query_limit.unwrap_or(QUERY_LIMIT.min(limit / 2));
        let ndots = options.ndots;
        let context =
            PoolContext::new(options, TlsConfig::new().map_err(|error| classify(&error))?);
        let servers = addresses
            .iter()
            .map(|address| server(*address, settings.only_tcp));
        let search = config
            .domain
            .into_iter()
            .chain(config.search)
            .filter(|_| !settings.no_search);
        Ok(Self {
            pool: NameServerPool::from_config(
                servers,
                Arc::new(context),
                TokioRuntimeProvider::default(),
            ),
            servers: list(&addresses, 3, " or "),
            request,
            search: search.collect(),
            ndots,
        })
    }

    /// Never returns an empty list. A name with no final dot goes by the search path.
    pub async fn records(
        &self,
        name: &str,
        record_type: RecordType,
    ) -> Result<Vec<RData>, Verdict> {
        progress::note(Activity::Lookup);
        let mut worst = Miss::NoName;
        for (candidate, is_as_given) in self.candidates(name)? {
            match self.follow(candidate, record_type).await {
                Ok(records) => return Ok(records),
                // A server with a zone of its own refuses the domains of our search path.
                Err(Miss::Refused) if !is_as_given => {}
                Err(miss) => worst = std::cmp::max_by_key(worst, miss, Miss::rank),
            }
        }
        let absent =
            |finding: String| Verdict::absent(Reason::Dns, format!("the name {name} {finding}"));
        Err(match worst {
            Miss::NoName => absent("does not resolve".into()),
            Miss::NoRecord => absent(format!("has no {record_type} record")),
            Miss::DeadAlias(target) => absent(format!(
                "is an alias of {}, which has no {record_type} record",
                quote(target)
            )),
            Miss::Refused => self
                .unknown("answered REFUSED")
                .hint("does it serve this zone, and this client?"),
            Miss::Unknown(verdict) => verdict,
        })
    }

    /// In the C library's order.
    fn candidates(&self, name: &str) -> Result<Vec<(Name, bool)>, Invalid> {
        let mut given =
            Name::from_ascii(name).map_err(|_| Invalid::new("not a name that DNS can hold"))?;
        let mut names = Vec::new();
        for domain in self.search.iter().filter(|_| !given.is_fqdn()) {
            let longer = given
                .clone()
                .append_domain(domain)
                .ok()
                .map(|name| (name, false));
            names.extend(longer.filter(|longer| !names.contains(longer)));
        }
        let place = if name.matches('.').count() >= self.ndots {
            0
        } else {
            names.len()
        };
        given.set_fqdn(true);
        names.insert(place, (given, true));
        Ok(names)
    }

    /// A server may answer with an alias alone, and leave its target to be asked for.
    async fn follow(&self, mut name: Name, record_type: RecordType) -> Result<Vec<RData>, Miss> {
        for aliases in 0..=MAX_ALIASES {
            let answers = match self.ask(name.clone(), record_type).await {
                Err(Miss::NoName | Miss::NoRecord) if aliases > 0 => {
                    return Err(Miss::DeadAlias(name));
                }
                Err(Miss::Refused) if aliases > 0 => {
                    return Err(Miss::Unknown(
                        self.unknown(&format!("refuses the alias {}", quote(name))),
                    ));
                }
                answers => answers?,
            };
            let (records, others): (Vec<_>, Vec<_>) = answers
                .into_iter()
                .map(|record| record.data)
                .partition(|data| data.record_type() == record_type);
            if !records.is_empty() {
                return Ok(records);
            }
            let alias = |data| {
                if let RData::CNAME(alias) = data {
                    Some(alias.0)
                } else {
                    None
                }
            };
            name = others
                .into_iter()
                .filter_map(alias)
                .next_back()
                .ok_or(Miss::NoRecord)?;
        }
        Err(Miss::Unknown(self.unknown(&format!(
            "gives more than {MAX_ALIASES} aliases in a row"
        ))))
    }

    async fn ask(&self, name: Name, record_type: RecordType) -> Result<Vec<Record>, Miss> {
        let answer = self
            .pool
            .lookup(Query::query(name, record_type), self.request)
            .first_answer()
            .await;
        Err(match answer {
            Ok(answer) => return Ok(answer.into_message().answers),
            Err(error) if error.is_nx_domain() => Miss::NoName,
            Err(NetError::Dns(DnsError::NoRecordsFound(none)))
                if none.soa.is_none() && none.ns.is_some() =>
            {
                Miss::Unknown(
                    self.unknown("only refers to other servers")
                        .hint("ask one that has the zone"),
                )
            }
            Err(NetError::Dns(DnsError::NoRecordsFound(_))) => Miss::NoRecord,
            Err(NetError::Dns(DnsError::ResponseCode(ResponseCode::Refused))) => Miss::Refused,
            Err(NetError::Dns(DnsError::ResponseCode(code))) => Miss::Unknown(
                self.unknown(&format!("answered {}", format!("{code:?}").to_uppercase())),
            ),
            Err(NetError::Timeout) => {
                let silent = self.unknown("does not answer").hint(NAMESERVER_HINT);
                Miss::Unknown(Verdict {
                    reason: Some(Reason::Timeout),
                    ..silent
                })
            }
            Err(NetError::Io(error)) => Miss::Unknown(
                self.unknown(&format!("cannot be asked: {}", classify(&*error).message)),
            ),
            Err(error) => {
                Miss::Unknown(self.unknown(&format!("cannot be asked: {}", quote(error))))
            }
        })
    }

    fn unknown(&self, what: &str) -> Verdict {
        Verdict::not_yet(
            Reason::Dns,
            format!("the nameserver {} {what}", self.servers),
        )
    }
}

impl Miss {
    fn rank(&self) -> u8 {
        match self {
            Self::NoName => 0,
            Self::NoRecord => 1,
            Self::DeadAlias(_) => 2,
            Self::Refused => 3,
            Self::Unknown(_) => 4,
        }
    }
}

fn server(address: SocketAddr, only_tcp: bool) -> NameServerConfig {
    let new = if only_tcp {
        NameServerConfig::tcp
    } else {
        NameServerConfig::udp_and_tcp
    };
    let mut server = new(address.ip());
    server
        .connections
        .iter_mut()
        .for_each(|connection| connection.port = address.port());
    server
}
