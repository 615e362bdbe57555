//! libpq's settings: the connection string, then the `PG*` variables, then the defaults.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::dsn::Dsn;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, TlsArgs, TlsParams};
use crate::probes::shared::database::{self, Sources};

const SCHEMES: [&str; 10] =
    ["postgres", "postgresql", "pgsql", "pg", "psql", "pgx", "pgx5", "postgis", "cockroachdb", "ecto"];
/// Where Debian's and Red Hat's builds put the socket, and where the others do.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";
pub const DEFAULT_CERTIFICATE: &str = ".postgresql/postgresql.crt";
/// As `sslrootcert`, it names no file.
pub const SYSTEM_ROOTS: &str = "system";

pub struct Settings {
    pub hosts: Vec<Host>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub database: Option<String>,
    pub tls_flags: TlsArgs,
    pub tls_params: TlsParams,
    pub binds_channel: bool,
    pub role: Role,
    /// Without the search path, which is set later: PgBouncer refuses `options`.
    pub options: Option<String>,
    pub search_path: Option<String>,
    pub connect_timeout: Option<Duration>,
    pub notes: Vec<String>,
    pub password_file: Option<PathBuf>,
}

pub struct Host {
    pub endpoint: Endpoint,
    /// The name in its certificate and in the password file.
    pub name: String,
    pub port: u16,
}

/// `target_session_attrs`.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

impl Settings {
    /// It has no hosts while they are in a file that has not been read.
    pub fn new(sources: &Sources, tls: &TlsArgs, inputs: &Inputs) -> Result<Self, Invalid> {
        let (mut dsn, partial) = (sources.read(inputs)?, sources.placeholder(inputs).is_some());
        dsn.expect_scheme(&SCHEMES)?;
        if dsn.take(&["service"]).is_some()
            || dsn.hosts.is_empty() && !partial && inputs.variable("PGSERVICE").is_some()
        {
            return Err(Invalid::new("service files are not supported").hint("give the host"));
        }
        dsn.user = dsn.user.or_else(|| inputs.variable("PGUSER"));
        dsn.database = dsn.database.or_else(|| inputs.variable("PGDATABASE"));
        dsn.password = dsn.password.or_else(|| inputs.variable("PGPASSWORD").map(Secret::new));
        database::check_names(&dsn)?;

        let tls_params = tls_params(&mut dsn, inputs)?;
        if tls.key.is_some() && tls.cert.is_none() && tls_params.cert.is_none() {
            let home = PathBuf::from(inputs.variable("HOME").unwrap_or_default());
            inputs.require_file(home.join(DEFAULT_CERTIFICATE), Invalid::new("--key needs --cert"));
        }
        let mut setting = |keys: &[&str], name: &str| dsn.take(keys).or_else(|| inputs.variable(name));
        let role = setting(
            &["targetsessionattrs", "targetsessionattributes", "targetservertype"],
            "PGTARGETSESSIONATTRS",
        );
        let binding = setting(&["channelbinding"], "PGCHANNELBINDING");
        let seconds =
            setting(&["connecttimeout"], "PGCONNECT_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let password_file = setting(&["passfile"], "PGPASSFILE").map(PathBuf::from);
        let addresses = setting(&["hostaddr"], "PGHOSTADDR");
        let (options, path_option) =
            split_search_path(&setting(&["options"], "PGOPTIONS").unwrap_or_default());
        let prisma_schema = dsn.take(&["schema"]).map(|schema| identifier(&schema));
        Ok(Self {
            search_path: dsn.take(&["currentschema", "searchpath"]).or(prisma_schema).or(path_option),
            hosts: if partial { Vec::new() } else { hosts(&mut dsn, addresses, inputs)? },
            user: dsn.user.take(),
            password: dsn.password.take(),
            database: dsn.database.take(),
            tls_flags: tls.clone(),
            tls_params,
            binds_channel: binding.is_some_and(|binding| normalized(&binding) == "require"),
            role: role.as_deref().map_or(Ok(Role::Any), Role::parse)?,
            options,
            connect_timeout: seconds
                .filter(|seconds| *seconds > 0)
                .map(|seconds| Duration::from_secs(seconds.into())),
            notes: dsn.ignored(),
            password_file,
        })
    }

    pub fn name(&self) -> String {
        database::display(
            &self.hosts.iter().map(|host| &host.endpoint).collect::<Vec<_>>(),
            self.database.as_deref(),
        )
    }
}

fn hosts(dsn: &mut Dsn, addresses: Option<String>, inputs: &Inputs) -> Result<Vec<Host>, Invalid> {
    let own_ports = std::mem::take(&mut dsn.ports);
    if own_ports.is_empty()
        && let Some(ports) = inputs.variable("PGPORT")
    {
        dsn.set_ports(&ports).map_err(|problem| problem.about("PGPORT"))?;
    }
    if dsn.hosts.is_empty() {
        dsn.check_default_host_is_meant()?;
        let hosts =
            addresses.clone().or_else(|| inputs.variable("PGHOST")).unwrap_or_else(|| SOCKET_FOLDERS.into());
        dsn.set_hosts(&hosts).map_err(|problem| problem.about("PGHOST"))?;
    }
    if dsn.hosts.is_empty() {
        return Err(Invalid::new("PGHOST is blank"));
    }
    if !own_ports.is_empty() {
        dsn.ports = own_ports;
    }
    let mut routes = Dsn::default();
    routes.set_hosts(&addresses.unwrap_or_default()).map_err(|problem| problem.about("hostaddr"))?;
    let server = |(index, (host, port)): (usize, (String, u16))| {
        let endpoint = match routes.hosts.get(index).unwrap_or(&host) {
            folder if folder.starts_with('/') && !folder.contains("/.s.PGSQL.") => {
                Endpoint::Unix(PathBuf::from(folder).join(format!(".s.PGSQL.{port}")))
            }
            address => Endpoint::new(address, port),
        };
        Host { endpoint, name: host, port }
    };
    Ok(dsn.servers(Some(5432))?.into_iter().enumerate().map(server).collect())
}

fn tls_params(dsn: &mut Dsn, inputs: &Inputs) -> Result<TlsParams, Invalid> {
    let own = dsn.take_tls()?;
    let file = |own: Option<PathBuf>, name: &str| own.or_else(|| inputs.variable(name).map(Into::into));
    let from_variable = || {
        inputs
            .variable("PGSSLMODE")
            .map(|mode| Mode::parse(&mode).map_err(|problem| problem.about("PGSSLMODE")))
    };
    let mut params = TlsParams {
        mode: own.mode.map(Ok).or_else(from_variable).transpose()?,
        is_switched_on: own.is_switched_on,
        ca: file(own.ca, "PGSSLROOTCERT"),
        cert: file(own.cert, "PGSSLCERT"),
        key: file(own.key, "PGSSLKEY"),
    };
    if params.ca.as_ref().is_some_and(|ca| ca == SYSTEM_ROOTS) {
        params.mode = Some(Mode::VerifyFull);
    }
    Ok(params)
}

/// Takes `-c search_path=…` out of `options`, and returns the rest and the path.
fn split_search_path(options: &str) -> (Option<String>, Option<String>) {
    let protected = options.replace(r"\ ", "\0");
    let (mut rest, mut path) = (Vec::new(), None);
    for word in protected.split_whitespace() {
        let setting = word.strip_prefix("--").or_else(|| word.strip_prefix("-c")).unwrap_or(word);
        match setting.split_once('=') {
            Some((name, value)) if normalized(name) == "searchpath" => {
                path = Some(value.replace('\0', " "));
                rest.pop_if(|last| *last == "-c");
            }
            _ => rest.push(word),
        }
    }
    (Some(rest.join(" ").replace('\0', r"\ ")).filter(|rest| !rest.is_empty()), path)
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Role {
    fn parse(text: &str) -> Result<Self, Invalid> {
        match normalized(text).as_str() {
            "readwrite" => Ok(Self::ReadWrite),
            "readonly" => Ok(Self::ReadOnly),
            "primary" | "master" => Ok(Self::Primary),
            "standby" | "secondary" | "slave" => Ok(Self::Standby),
            other if other == "any" || other.starts_with("prefer") => Ok(Self::Any),
            _ => Err(Invalid::new(
                "target_session_attrs must be any, read-write, read-only, primary, standby or prefer-standby",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_search_path_out_of_options() {
        assert_eq!(split_search_path("-c search_path=a,b"), (None, Some("a,b".into())));
        assert_eq!(
            split_search_path(r"--search-path=a,\ b -c x=1"),
            (Some("-c x=1".into()), Some("a, b".into()))
        );
        assert_eq!(
            split_search_path("endpoint=e -csearch_path=a"),
            (Some("endpoint=e".into()), Some("a".into()))
        );
    }
}
