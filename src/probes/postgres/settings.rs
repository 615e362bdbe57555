//! libpq's settings: the connection string, then the `PG*` variables, then the defaults.

use std::path::PathBuf;
use std::time::Duration;

use super::security::Security;
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::dsn::{Dsn, check_name, is_false, schemes};
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, TlsArgs, TlsParams};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::line_break::{self, ClientVariables};

/// The variables that stand in for parameters about security.
const SECURITY_VARIABLES: [(&str, &str); 11] = [
    ("channelbinding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("requireauth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslmaxprotocolversion", "PGSSLMAXPROTOCOLVERSION"),
    ("sslminprotocolversion", "PGSSLMINPROTOCOLVERSION"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslsni", "PGSSLSNI"),
];
/// Where Debian's and Red Hat's builds put the socket, and where the others do.
const SOCKET_FOLDERS: &str = "/var/run/postgresql,/tmp";
pub const DEFAULT_CERTIFICATE: &str = ".postgresql/postgresql.crt";
/// As `sslrootcert`, it names no file.
pub const SYSTEM_ROOTS: &str = "system";

pub struct PostgresSettings {
    pub hosts: Vec<HostEntry>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub database: Option<String>,
    pub tls_flags: TlsArgs,
    pub tls_params: TlsParams,
    pub security: Security,
    pub role: SessionAttrs,
    /// Without the search path, which is set later: PgBouncer refuses `options`.
    pub options: Option<String>,
    pub search_path: Option<String>,
    pub connect_timeout: Option<Duration>,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    pub variables: ClientVariables,
    pub password_file: Option<PathBuf>,
}

pub struct HostEntry {
    pub endpoint: Endpoint,
    /// The name in its certificate and in the password file.
    pub name: String,
    pub port: u16,
}

/// `target_session_attrs`.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionAttrs {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

impl PostgresSettings {
    /// It has no hosts while they are in a file that has not been read.
    pub fn new(sources: &Sources, tls: &TlsArgs, inputs: &Inputs) -> Result<Self, Invalid> {
        let (mut dsn, partial) = (sources.read(inputs)?, sources.placeholder(inputs).is_some());
        dsn.expect_scheme(schemes::POSTGRES)?;
        if dsn.take(&["service"]).is_some()
            || dsn.hosts.is_empty() && !partial && inputs.variable("PGSERVICE").is_some()
        {
            return Err(Invalid::new("service files are not supported").hint("give the host"));
        }
        let mut warnings = Vec::new();
        if inputs.variable("PGSERVICE").is_some() {
            warnings.push("PGSERVICE is ignored, with any TLS settings in its file".into());
        }
        if dsn.hosts.is_empty() && !partial {
            warnings.extend(line_break::warning(inputs, "PGHOST"));
        }
        if dsn
            .take(&["replication"])
            .is_some_and(|value| !is_false(&value))
        {
            warnings.push("an ordinary login is checked, not one for replication".into());
        }
        let mut variables = ClientVariables::default();
        for (own, name) in [(&mut dsn.user, "PGUSER"), (&mut dsn.database, "PGDATABASE")] {
            if own.is_none()
                && let Some(value) = variables.read(inputs, name)
            {
                let what = if name == "PGUSER" {
                    "the user"
                } else {
                    "the database"
                };
                check_name(&value, what).map_err(|problem| problem.about(name))?;
                *own = Some(value);
            }
        }
        dsn.password = dsn
            .password
            .or_else(|| variables.read(inputs, "PGPASSWORD").map(Secret::new));
        database::check_names(&dsn)?;

        for (key, name) in SECURITY_VARIABLES {
            if let Some(value) = inputs.variable(name) {
                dsn.set_default(key, value);
            }
        }
        let tls_params = tls_params(&mut dsn, inputs)?;
        if tls.key.is_some() && tls.cert.is_none() && tls_params.cert.is_none() {
            let home = PathBuf::from(inputs.variable("HOME").unwrap_or_default());
            inputs.require_file(
                home.join(DEFAULT_CERTIFICATE),
                Invalid::new("--key needs --cert"),
            );
        }
        let mut setting =
            |keys: &[&str], name: &str| dsn.take(keys).or_else(|| inputs.variable(name));
        let role = setting(
            &[
                "targetsessionattrs",
                "targetsessionattributes",
                "targetservertype",
            ],
            "PGTARGETSESSIONATTRS",
        );
        let seconds = setting(&["connecttimeout"], "PGCONNECT_TIMEOUT")
            .and_then(|seconds| seconds.parse::<u32>().ok());
        let password_file = setting(&["passfile"], "PGPASSFILE").map(PathBuf::from);

        let addresses = setting(&["hostaddr"], "PGHOSTADDR");
        let (options, path_option) =
            split_search_path(&setting(&["options"], "PGOPTIONS").unwrap_or_default());
        let prisma_schema = dsn.take(&["schema"]).map(|schema| identifier(&schema));
        let search_path = dsn
            .take(&["currentschema", "searchpath"])
            .or(prisma_schema)
            .or(path_option);
        let hosts = if partial {
            Vec::new()
        } else {
            hosts(&mut dsn, addresses, inputs)?
        };
        let security =
            Security::take(&mut dsn, hosts.iter().any(|host| host.endpoint.is_socket()))?;
        // The key may belong to a certificate in the home folder, which only an attempt looks for.
        let (mode, _) = TlsArgs {
            key: None,
            ..tls.clone()
        }
        .over(tls_params.clone(), Mode::Prefer)?;
        if security.starts_with_tls && mode < Mode::Require && !partial {
            return Err(Invalid::new(
                "sslnegotiation=direct needs sslmode=require, or a stricter one",
            ));
        }
        Ok(Self {
            search_path,
            hosts,
            user: dsn.user.take(),
            password: dsn.password.take(),
            database: dsn.database.take(),
            tls_flags: tls.clone(),
            tls_params,
            security,
            role: role
                .as_deref()
                .map_or(Ok(SessionAttrs::Any), SessionAttrs::parse)?,
            options,
            connect_timeout: seconds
                .filter(|seconds| *seconds > 0)
                .map(|seconds| Duration::from_secs(seconds.into())),
            notes: dsn.ignored(),
            warnings,
            variables,
            password_file,
        })
    }

    /// The parameters that only a login can check.
    pub fn unchecked_without_login(&self, knows_role: bool) -> Option<String> {
        let given = [
            (
                "target_session_attrs",
                self.role != SessionAttrs::Any && !knows_role,
            ),
            ("require_auth", self.security.required_auth.is_some()),
            ("channel_binding", self.security.binds_channel),
        ];
        let names: Vec<&str> = given
            .iter()
            .filter(|(_, is_given)| *is_given)
            .map(|(name, _)| *name)
            .collect();
        (!names.is_empty())
            .then(|| format!("{} cannot be checked without a login", names.join(" and ")))
    }

    pub fn preview(&self) -> Preview {
        Preview {
            name: self.name(),
            notes: self.notes.clone(),
            needs: Needs::any_server(self.hosts.iter().map(|host| &host.endpoint)),
        }
    }

    fn name(&self) -> String {
        database::display(
            &self
                .hosts
                .iter()
                .map(|host| &host.endpoint)
                .collect::<Vec<_>>(),
            self.database.as_deref(),
        )
    }
}

fn hosts(
    dsn: &mut Dsn,
    addresses: Option<String>,
    inputs: &Inputs,
) -> Result<Vec<HostEntry>, Invalid> {
    let own_ports = std::mem::take(&mut dsn.ports);
    if own_ports.is_empty()
        && let Some(ports) = inputs.variable("PGPORT")
    {
        dsn.set_ports(&ports)
            .map_err(|problem| problem.about("PGPORT"))?;
    }
    if dsn.hosts.is_empty() {
        dsn.check_default_host_is_meant()?;
        let hosts = inputs
            .server_variable("PGHOST")
            .or_else(|| addresses.clone())
            .unwrap_or_else(|| SOCKET_FOLDERS.into());
        dsn.set_hosts(&hosts)
            .map_err(|problem| problem.about("PGHOST"))?;
    }
    if dsn.hosts.is_empty() {
        return Err(Invalid::new("PGHOST is blank"));
    }
    if !own_ports.is_empty() {
        dsn.ports = own_ports;
    }
    let mut routes = Dsn::default();
    routes
        .set_hosts(&addresses.unwrap_or_default())
        .map_err(|problem| problem.about("hostaddr"))?;
    if !routes.hosts.is_empty() && routes.hosts.len() != dsn.hosts.len() {
        return Err(Invalid::new(
            "the numbers of hosts and of hostaddr values differ",
        ));
    }
    let server = |(index, (host, port)): (usize, (String, u16))| {
        let endpoint = match routes.hosts.get(index).unwrap_or(&host) {
            folder if folder.starts_with('/') && !folder.contains("/.s.PGSQL.") => {
                Endpoint::Unix(PathBuf::from(folder).join(format!(".s.PGSQL.{port}")))
            }
            address => Endpoint::new(address, port),
        };
        let name = if host.starts_with('/') && !endpoint.is_socket() {
            endpoint.host().into()
        } else {
            host
        };
        HostEntry {
            endpoint,
            name,
            port,
        }
    };
    Ok(dsn
        .servers(Some(5432))?
        .into_iter()
        .enumerate()
        .map(server)
        .collect())
}

fn tls_params(dsn: &mut Dsn, inputs: &Inputs) -> Result<TlsParams, Invalid> {
    let own = dsn.take_tls()?;
    let file =
        |own: Option<PathBuf>, name: &str| own.or_else(|| inputs.variable(name).map(Into::into));
    let from_variable = || {
        inputs
            .variable("PGSSLMODE")
            .map(|mode| Mode::parse(&mode).map_err(|problem| problem.about("PGSSLMODE")))
    };
    let is_required = inputs
        .variable("PGREQUIRESSL")
        .is_some_and(|value| value.starts_with('1'));
    let mut params = TlsParams {
        mode: own
            .mode
            .map(Ok)
            .or_else(from_variable)
            .transpose()?
            .or(is_required.then_some(Mode::Require)),
        ca: file(own.ca, "PGSSLROOTCERT"),
        cert: file(own.cert, "PGSSLCERT"),
        key: file(own.key, "PGSSLKEY"),
        ..own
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
        let setting = word
            .strip_prefix("--")
            .or_else(|| word.strip_prefix("-c"))
            .unwrap_or(word);
        match setting.split_once('=') {
            Some((name, value)) if normalized(name) == "searchpath" => {
                path = Some(value.replace('\0', " "));
                rest.pop_if(|last| *last == "-c");
            }
            _ => rest.push(word),
        }
    }
    (
        Some(rest.join(" ").replace('\0', r"\ ")).filter(|rest| !rest.is_empty()),
        path,
    )
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl SessionAttrs {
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
        assert_eq!(
            split_search_path("-c search_path=a,b"),
            (None, Some("a,b".into()))
        );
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
