//! Asking name servers for records. hickory's own `Resolver` is not used: it answers for
//! `.localhost`, `.invalid` and loopback addresses by itself, whatever the server would say.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hickory_resolver::config::{NameServerConfig, ResolverConfig, ResolverOpts};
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

const DEFAULT_PORT: u16 = 53;
const DEFAULT_QUERY_LIMIT: Duration = Duration::from_secs(2);
const MAX_ALIASES: usize = 8;
/// How many name servers a message names.
const MAX_SERVERS_NAMED: usize = 3;

/// Which name server to ask, and how. The default is what /etc/resolv.conf says.
#[derive(Clone, Default, PartialEq)]
pub struct ResolverSettings {
    /// The name or the address of the server.
    pub server: Option<String>,
    pub port: Option<u16>,
    /// The address family by which to reach the server.
    pub family: Option<Family>,
    pub only_tcp: bool,
    pub no_recursion: bool,
    /// Whether to ignore the search path.
    pub no_search: bool,
    /// The time limit of each query.
    pub query_limit: Option<Duration>,
}

/// A client of the name servers, for one attempt.
pub struct Resolver {
    pool: NameServerPool<TokioRuntimeProvider>,
    /// The addresses of the servers, as messages show them.
    server_list: String,
    request: DnsRequestOptions,
    search_path: Vec<Name>,
    /// A name with at least this many dots is tried as it is before the search path.
    ndots: usize,
}

/// A full name to ask for.
#[derive(PartialEq)]
struct CandidateName {
    name: Name,
    /// Whether a domain of the search path was appended to the name that was given.
    is_from_search_path: bool,
}

/// Why one name gave no records.
enum Miss {
    /// The name does not exist.
    NoName,
    /// The name exists, but has no record of the type.
    NoRecord,
    /// The name is an alias of this one, which has no record of the type.
    DeadAlias(Name),
    /// The server answered REFUSED.
    Refused,
    /// The server did not say whether there are records.
    Inconclusive(Verdict),
}

impl Miss {
    /// How much the miss tells the user. Of several, the one with the highest rank is reported.
    fn rank(&self) -> u8 {
        match self {
            Self::NoName => 0,
            Self::NoRecord => 1,
            Self::DeadAlias(_) => 2,
            Self::Refused => 3,
            Self::Inconclusive(_) => 4,
        }
    }
}

impl Resolver {
    /// Reads /etc/resolv.conf, and finds the addresses of the name servers.
    pub async fn new(
        settings: &ResolverSettings,
        attempt_limit: Duration,
    ) -> Result<Self, Verdict> {
        let (config, mut options) = read_resolv_conf(settings).await?;
        let addresses = server_addresses(settings, &config)
            .await
            .map_err(|verdict| verdict.indirect().about("the nameserver"))?;

        let mut request = DnsRequestOptions::default();
        request.recursion_desired = !settings.no_recursion;
        request.use_edns = options.edns0;

        let mut search_path = Vec::new();
        if !settings.no_search {
            search_path.extend(config.domain);
            search_path.extend(config.search);
        }

        let default_query_limit = DEFAULT_QUERY_LIMIT.min(attempt_limit / 2);
        options.timeout = settings.query_limit.unwrap_or(default_query_limit);
        let ndots = options.ndots;
        let tls = TlsConfig::new().map_err(|error| classify(&error))?;
        let context = Arc::new(PoolContext::new(options, tls));
        let servers = addresses
            .iter()
            .map(|address| server_config(*address, settings));
        Ok(Self {
            pool: NameServerPool::from_config(servers, context, TokioRuntimeProvider::default()),
            server_list: list(&addresses, MAX_SERVERS_NAMED, " or "),
            request,
            search_path,
            ndots,
        })
    }

    /// Returns the records of a name, of which there is at least one. A name with no final dot is
    /// also tried in the domains of the search path.
    pub async fn records(
        &self,
        name: &str,
        record_type: RecordType,
    ) -> Result<Vec<RData>, Verdict> {
        progress::note(Activity::Lookup);
        let mut worst = Miss::NoName;
        for candidate in self.candidates(name)? {
            match self
                .ask_following_aliases(candidate.name, record_type)
                .await
            {
                Ok(records) => return Ok(records),
                // A server that has only its own zone refuses the domains of our search path. That
                // says nothing about the name.
                Err(Miss::Refused) if candidate.is_from_search_path => {}
                Err(miss) => worst = std::cmp::max_by_key(worst, miss, Miss::rank),
            }
        }
        Err(self.verdict_on(worst, name, record_type))
    }

    fn verdict_on(&self, miss: Miss, name: &str, record_type: RecordType) -> Verdict {
        let absent =
            |finding: String| Verdict::absent(Reason::Dns, format!("the name {name} {finding}"));
        match miss {
            Miss::NoName => absent("does not resolve".into()),
            Miss::NoRecord => absent(format!("has no {record_type} record")),
            Miss::DeadAlias(target) => absent(format!(
                "is an alias of {}, which has no {record_type} record",
                quote(target)
            )),
            Miss::Refused => self
                .blame_server("answered REFUSED")
                .hint("does it serve this zone, and this client?"),
            Miss::Inconclusive(verdict) => verdict,
        }
    }

    /// Returns the full names to ask for, in the order in which the C library would try them.
    fn candidates(&self, name: &str) -> Result<Vec<CandidateName>, Invalid> {
        let mut given =
            Name::from_ascii(name).map_err(|_| Invalid::new("not a name that DNS can hold"))?;
        let mut candidates = if given.is_fqdn() {
            Vec::new()
        } else {
            self.in_search_domains(&given)
        };
        given.set_fqdn(true);
        let as_given = CandidateName {
            name: given,
            is_from_search_path: false,
        };
        if name.matches('.').count() >= self.ndots {
            candidates.insert(0, as_given);
        } else {
            candidates.push(as_given);
        }
        Ok(candidates)
    }

    /// Appends each domain of the search path to the name, and leaves out duplicates.
    fn in_search_domains(&self, given: &Name) -> Vec<CandidateName> {
        let mut candidates = Vec::new();
        for domain in &self.search_path {
            let Ok(name) = given.clone().append_domain(domain) else {
                continue;
            };
            let candidate = CandidateName {
                name,
                is_from_search_path: true,
            };
            if !candidates.contains(&candidate) {
                candidates.push(candidate);
            }
        }
        candidates
    }

    /// Asks for the records of a name. A server may answer with an alias alone, and then this asks
    /// again for the alias's target.
    async fn ask_following_aliases(
        &self,
        mut name: Name,
        record_type: RecordType,
    ) -> Result<Vec<RData>, Miss> {
        for aliases_followed in 0..=MAX_ALIASES {
            let answers = match self.ask(name.clone(), record_type).await {
                Ok(answers) => answers,
                Err(miss) if aliases_followed == 0 => return Err(miss),
                Err(miss) => return Err(self.miss_behind_alias(miss, name)),
            };
            let mut records = Vec::new();
            let mut last_alias = None;
            for answer in answers {
                if answer.data.record_type() == record_type {
                    records.push(answer.data);
                } else if let RData::CNAME(alias) = answer.data {
                    last_alias = Some(alias.0);
                }
            }
            if !records.is_empty() {
                return Ok(records);
            }
            name = last_alias.ok_or(Miss::NoRecord)?;
        }
        let problem = format!("gives more than {MAX_ALIASES} aliases in a row");
        Err(Miss::Inconclusive(self.blame_server(&problem)))
    }

    /// Says what a miss for the `target` of an alias means for the name that led to it.
    fn miss_behind_alias(&self, miss: Miss, target: Name) -> Miss {
        match miss {
            Miss::NoName | Miss::NoRecord => Miss::DeadAlias(target),
            Miss::Refused => {
                let problem = format!("refuses the alias {}", quote(target));
                Miss::Inconclusive(self.blame_server(&problem))
            }
            other => other,
        }
    }

    /// Sends one query.
    async fn ask(&self, name: Name, record_type: RecordType) -> Result<Vec<Record>, Miss> {
        let query = Query::query(name, record_type);
        match self.pool.lookup(query, self.request).first_answer().await {
            Ok(response) => Ok(response.into_message().answers),
            Err(error) => Err(self.classify_error(error)),
        }
    }

    fn classify_error(&self, error: NetError) -> Miss {
        if error.is_nx_domain() {
            return Miss::NoName;
        }
        let verdict = match error {
            NetError::Dns(DnsError::NoRecordsFound(response)) => {
                let is_referral = response.soa.is_none() && response.ns.is_some();
                if !is_referral {
                    return Miss::NoRecord;
                }
                self.blame_server("only refers to other servers")
                    .hint("ask one that has the zone")
            }
            NetError::Dns(DnsError::ResponseCode(ResponseCode::Refused)) => return Miss::Refused,
            NetError::Dns(DnsError::ResponseCode(code)) => {
                let code = format!("{code:?}").to_uppercase();
                self.blame_server(&format!("answered {code}"))
            }
            NetError::Timeout => Verdict {
                reason: Some(Reason::Timeout),
                ..self.blame_server("does not answer").hint(NAMESERVER_HINT)
            },
            NetError::Io(error) => {
                self.blame_server(&format!("cannot be asked: {}", classify(&*error).message))
            }
            error => self.blame_server(&format!("cannot be asked: {}", quote(error))),
        };
        Miss::Inconclusive(verdict)
    }

    /// Makes a verdict about the name server. `problem` goes on from "the nameserver ADDRESS".
    fn blame_server(&self, problem: &str) -> Verdict {
        let message = format!("the nameserver {} {problem}", self.server_list);
        Verdict::not_yet(Reason::Dns, message)
    }
}

/// Reads the system's settings. They may be missing if the user named a server.
async fn read_resolv_conf(
    settings: &ResolverSettings,
) -> Result<(ResolverConfig, ResolverOpts), Invalid> {
    match blocking(read_system_conf).await {
        Ok(system) => Ok(system),
        Err(_) if settings.server.is_some() => {
            let no_servers = ResolverConfig::from_name_servers(Vec::new());
            Ok((no_servers, ResolverOpts::default()))
        }
        Err(error) => Err(Invalid::new(format!(
            "cannot use /etc/resolv.conf: {error}"
        ))),
    }
}

/// Returns the addresses of the server that the user named, or else those of the system's servers.
async fn server_addresses(
    settings: &ResolverSettings,
    system: &ResolverConfig,
) -> Result<Vec<SocketAddr>, Verdict> {
    let port = settings.port.unwrap_or(DEFAULT_PORT);
    let addresses = match &settings.server {
        Some(host) => resolve(host, port).await?,
        None => system
            .name_servers
            .iter()
            .map(|server| SocketAddr::new(server.ip, port))
            .collect(),
    };
    Family::keep(settings.family, addresses)
}

fn server_config(address: SocketAddr, settings: &ResolverSettings) -> NameServerConfig {
    let mut server = if settings.only_tcp {
        NameServerConfig::tcp(address.ip())
    } else {
        NameServerConfig::udp_and_tcp(address.ip())
    };
    for connection in &mut server.connections {
        connection.port = address.port();
    }
    server
}
