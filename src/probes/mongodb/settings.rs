//! A MongoDB URL, with the flags laid over it.

use super::MongodbArgs;
use super::login::AuthMechanism;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::dsn::{Dsn, is_false};
use crate::engine::{Dependency, Needs};
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::syntax::check_host;
use crate::net::tls::{Mode, OptionalTlsArgs, Tls};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::login::Login;

const DEFAULT_PORT: u16 = 27017;

pub struct MongodbSettings {
    pub seeds: Seeds,
    pub options: Options,
    pub is_direct: bool,
    pub tls: Option<Tls>,
    pub database: Option<String>,
    pub login: Option<Login>,
    pub mechanism: Option<AuthMechanism>,
    pub notes: Vec<String>,
}

pub enum Seeds {
    Listed(Vec<Endpoint>),
    /// In the SRV records of `_SERVICE._tcp.HOST`.
    InDns {
        service: String,
        host: String,
    },
}

/// Those that a TXT record may give too.
#[derive(Clone)]
pub struct Options {
    pub replica_set: Option<String>,
    pub auth_source: Option<String>,
    pub is_load_balanced: Option<bool>,
}

impl Options {
    pub fn take(dsn: &mut Dsn) -> Result<Self, Invalid> {
        Ok(Self {
            replica_set: dsn.take(&["replicaset"]),
            auth_source: dsn.take(&["authsource"]),
            is_load_balanced: take_switch(dsn, "loadBalanced")?,
        })
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            replica_set: self.replica_set.or(other.replica_set),
            auth_source: self.auth_source.or(other.auth_source),
            is_load_balanced: self.is_load_balanced.or(other.is_load_balanced),
        }
    }
}

impl MongodbSettings {
    pub fn read(
        args: &MongodbArgs,
        mut sources: Sources,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let mut replica_set = None;
        if let Some(host) = inputs.read_option(&sources.host)?
            && let Some((set, hosts)) = unquoted(&host).split_once('/')
            && check_host(set).is_ok()
        {
            (replica_set, sources.host) = (Some(set.to_owned()), Some(Source::Text(hosts.into())));
        }
        let mut dsn = sources.read(inputs)?;
        if sources.placeholder(inputs).is_some() {
            return Ok(None);
        }
        dsn.expect_scheme(&["mongodb", "tcp"])?;
        let of_flags = Options {
            replica_set,
            auth_source: args.auth_source.clone(),
            is_load_balanced: None,
        };
        let options = of_flags.or(Options::take(&mut dsn)?);
        let mechanism = args.mechanism.clone().or(dsn.take(&["authmechanism"]));
        let mechanism = mechanism
            .as_deref()
            .map_or(Ok(None), AuthMechanism::parse)?;
        // The user is then the certificate's subject.
        if mechanism == Some(AuthMechanism::X509) {
            dsn.user = None;
        }
        let printed = [&dsn.database, &options.replica_set, &options.auth_source];
        if printed
            .into_iter()
            .flatten()
            .any(|name| name.contains(['=', ':']))
        {
            return Err(Invalid::new(
                "the database, replicaSet or authSource holds more than a name",
            )
            .hint("a URL has ? before its query, and & between its parameters"));
        }
        if !args.collection.is_empty() && dsn.database.is_none() && sources.database.is_none() {
            return Err(Invalid::new("--collection needs a database")
                .hint("give it in the URL, or with --database"));
        }
        let seeds = take_seeds(&mut dsn)?;
        let is_direct = take_switch(&mut dsn, "directConnection")? == Some(true)
            || dsn.take(&["connect"]).is_some_and(|how| how == "direct");
        if is_direct && !matches!(&seeds, Seeds::Listed(seeds) if seeds.len() == 1) {
            return Err(Invalid::new("directConnection needs one host, and no +srv"));
        }
        let tls = take_tls(&mut dsn, &args.tls)?;
        if mechanism == Some(AuthMechanism::X509) && tls.is_none() {
            return Err(Invalid::new("MONGODB-X509 needs a client certificate").hint("give --cert"));
        }
        let login = Login::new(
            dsn.user.take(),
            dsn.password.take(),
            &[&sources.user, &sources.password],
            inputs,
        )?;
        let notes = dsn.ignored();
        Ok(Some(Self {
            seeds,
            options,
            is_direct,
            tls,
            database: dsn.database,
            login,
            mechanism,
            notes,
        }))
    }

    pub fn preview(&self) -> Preview {
        Preview {
            name: self.name(),
            notes: self.notes.clone(),
            needs: self.needs(),
        }
    }

    fn needs(&self) -> Needs {
        match &self.seeds {
            Seeds::Listed(seeds) => Needs::any_server(seeds),
            // A Service's SRV records lead to its own Pods.
            Seeds::InDns { host, .. } => Needs::one(Dependency::Server(host.clone())),
        }
    }

    fn name(&self) -> String {
        match &self.seeds {
            Seeds::Listed(seeds) => database::display(seeds, self.database.as_deref()),
            Seeds::InDns { host, .. } => database::display(&[host], self.database.as_deref()),
        }
    }
}

fn take_seeds(dsn: &mut Dsn) -> Result<Seeds, Invalid> {
    match dsn.hosts.clone().as_slice() {
        [] => Err(Invalid::new("no host is given")),
        _ if !dsn.has_scheme("srv") => {
            let servers = dsn.servers(Some(DEFAULT_PORT))?.into_iter();
            // A replica set gives its members' names in lower case.
            let seed = |(host, port): (String, u16)| match host.starts_with('/') {
                true => Endpoint::new(&host, port),
                false => Endpoint::new(&host.to_lowercase(), port),
            };
            Ok(Seeds::Listed(servers.map(seed).collect()))
        }
        [host] if dsn.ports.is_empty() && check_host(host).is_ok() => {
            let service = dsn
                .take(&["srvservicename"])
                .unwrap_or_else(|| "mongodb".into());
            check_host(&service).map_err(|_| Invalid::new("srvServiceName is not a valid name"))?;
            Ok(Seeds::InDns {
                service,
                host: host.to_lowercase(),
            })
        }
        _ => Err(Invalid::new("mongodb+srv:// takes one name, and no port")
            .hint("for hosts, write mongodb://")),
    }
}

/// As in the drivers, `+srv` and any parameter about TLS turn it on, unless `tls=false`.
fn take_tls(dsn: &mut Dsn, flags: &OptionalTlsArgs) -> Result<Option<Tls>, Invalid> {
    let ca = dsn.take(&["tlscafile", "sslcertificateauthorityfile"]);
    let cert = dsn.take(&["tlscertificatekeyfile", "sslclientcertificatekeyfile"]);
    let mut is_on = |keys: &[&str]| dsn.take(keys).is_some_and(|value| !is_false(&value));
    let takes_any_certificate = is_on(&["tlsinsecure", "tlsallowinvalidcertificates"]);
    let takes_any_name = is_on(&["tlsallowinvalidhostnames", "sslinvalidhostnameallowed"]);
    // Revocation is never checked, and a key that needs its password is refused when it is read.
    dsn.take(&[
        "tlsdisableocspendpointcheck",
        "tlsdisablecertificaterevocationcheck",
        "tlscertificatekeyfilepassword",
    ]);

    let mut params = dsn.take_tls()?;
    if params.mode == Some(Mode::Disable) {
        return flags.if_wanted(params, false);
    }
    let is_implied = dsn.has_scheme("srv") || ca.is_some() || cert.is_some();
    params.ca = ca.map(Into::into).or(params.ca);
    params.cert = cert.map(Into::into).or(params.cert);
    if takes_any_certificate {
        (params.mode, params.ca) = (Some(Mode::Require), None);
    } else if takes_any_name {
        params.mode = Some(Mode::VerifyCa);
    }
    flags.if_wanted(params, is_implied)
}

fn take_switch(dsn: &mut Dsn, name: &str) -> Result<Option<bool>, Invalid> {
    let value = dsn
        .take(&[&name.to_lowercase()])
        .map(|value| value.to_lowercase().parse());
    value
        .transpose()
        .map_err(|_| Invalid::new(format!("{name} must be true or false")))
}
