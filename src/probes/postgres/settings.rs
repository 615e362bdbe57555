//! libpq's settings: the connection string, then the `PG*` variables, then the defaults.

use std::path::PathBuf;
use std::time::Duration;

use super::demands::LoginDemands;
use super::hosts::{self, HostEntry};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::dsn::{Dsn, check_name, is_false, schemes};
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::tls::{Mode, TlsArgs, TlsParams};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::line_break::{self, ClientVariables};

/// The parameters about security, each with the variable that stands in for it.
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
/// The client certificate that libpq looks for in the home folder.
pub const DEFAULT_CERTIFICATE: &str = ".postgresql/postgresql.crt";
/// The value of `sslrootcert` that means the system's roots, and not a file.
pub const SYSTEM_ROOTS: &str = "system";
/// The names of `target_session_attrs` in libpq, in Npgsql and in JDBC.
const ROLE_KEYS: [&str; 3] = [
    "targetsessionattrs",
    "targetsessionattributes",
    "targetservertype",
];

/// What an attempt needs to reach the hosts of one connection string and log in.
pub struct PostgresSettings {
    /// This is empty while the hosts are named in a file that has not been read.
    pub hosts: Vec<HostEntry>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub database: Option<String>,
    pub tls_flags: TlsArgs,
    pub tls_params: TlsParams,
    pub demands: LoginDemands,
    pub role: SessionAttrs,
    /// The parameter `options`, without the search path. That is set after the login, because
    /// PgBouncer refuses `options`.
    pub options: Option<String>,
    pub search_path: Option<String>,
    pub connect_timeout: Option<Duration>,
    notes: Vec<String>,
    pub warnings: Vec<String>,
    pub variables: ClientVariables,
    pub password_file: Option<PathBuf>,
}

/// The role that `target_session_attrs` asks a server to have.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionAttrs {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

impl PostgresSettings {
    pub fn read(sources: &Sources, tls: &TlsArgs, inputs: &Inputs) -> Result<Self, Invalid> {
        let mut dsn = sources.read(inputs)?;
        let knows_server = sources.knows_server(inputs);
        dsn.expect_scheme(schemes::POSTGRES)?;
        let uses_default_host = dsn.hosts.is_empty() && knows_server;
        refuse_service_file(&mut dsn, uses_default_host, inputs)?;
        let warnings = take_warnings(&mut dsn, uses_default_host, inputs);
        let variables = set_login_from_variables(&mut dsn, inputs)?;
        database::check_names(&dsn)?;

        set_security_from_variables(&mut dsn, inputs);
        let tls_params = take_tls_params(&mut dsn, inputs)?;
        require_certificate_for_key(tls, &tls_params, inputs);

        let mut take =
            |keys: &[&str], variable| dsn.take(keys).or_else(|| inputs.variable(variable));
        let role = take(&ROLE_KEYS, "PGTARGETSESSIONATTRS");
        let connect_timeout = take(&["connecttimeout"], "PGCONNECT_TIMEOUT");
        let password_file = take(&["passfile"], "PGPASSFILE");
        let hostaddr = take(&["hostaddr"], "PGHOSTADDR");
        let options = take(&["options"], "PGOPTIONS");
        let options = StartupOptions::parse(&options.unwrap_or_default());
        let search_path = take_search_path(&mut dsn).or(options.search_path);

        let hosts = if knows_server {
            hosts::read(&mut dsn, hostaddr.as_deref(), inputs)?
        } else {
            Vec::new()
        };
        let has_socket = hosts.iter().any(|host| host.endpoint.is_socket());
        let demands = LoginDemands::take(&mut dsn, has_socket)?;
        let mode = tls_mode(tls, &tls_params)?;
        if demands.starts_with_tls && mode < Mode::Require && knows_server {
            return Err(Invalid::new(
                "sslnegotiation=direct needs sslmode=require, or a stricter one",
            ));
        }
        Ok(Self {
            hosts,
            user: dsn.user.take(),
            password: dsn.password.take(),
            database: dsn.database.take(),
            tls_flags: tls.clone(),
            tls_params,
            demands,
            role: SessionAttrs::parse(role.as_deref().unwrap_or("any"))?,
            options: options.others,
            search_path,
            connect_timeout: connect_timeout.as_deref().and_then(parse_connect_timeout),
            notes: dsn.ignored(),
            warnings,
            variables,
            password_file: password_file.map(PathBuf::from),
        })
    }

    /// The parameters that are set, and that only a login can check.
    pub fn unchecked_without_login(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.demands.required_auth.is_some() {
            names.push("require_auth");
        }
        if self.demands.binds_channel {
            names.push("channel_binding");
        }
        names
    }

    /// The parameters that stay unchecked if the server lets nobody in, and so does not tell its
    /// role either.
    pub fn unchecked_without_session(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.role != SessionAttrs::Any {
            names.push("target_session_attrs");
        }
        names.extend(self.unchecked_without_login());
        names
    }

    pub fn preview(&self) -> Preview {
        let endpoints: Vec<_> = self.hosts.iter().map(|host| &host.endpoint).collect();
        Preview {
            name: database::display(&endpoints, self.database.as_deref()),
            notes: self.notes.clone(),
            needs: Needs::any_server(endpoints),
        }
    }
}

/// Service files are not read. `PGSERVICE` is an error only where its file would name the host.
fn refuse_service_file(
    dsn: &mut Dsn,
    uses_default_host: bool,
    inputs: &Inputs,
) -> Result<(), Invalid> {
    let names_service = dsn.take(&["service"]).is_some();
    if names_service || (uses_default_host && inputs.variable("PGSERVICE").is_some()) {
        return Err(Invalid::new("service files are not supported").hint("give the host"));
    }
    Ok(())
}

fn take_warnings(dsn: &mut Dsn, uses_default_host: bool, inputs: &Inputs) -> Vec<String> {
    let mut warnings = Vec::new();
    if inputs.variable("PGSERVICE").is_some() {
        warnings.push("PGSERVICE is ignored, with any TLS settings in its file".into());
    }
    if uses_default_host {
        warnings.extend(line_break::warning(inputs, "PGHOST"));
    }
    let replication = dsn.take(&["replication"]);
    if replication.is_some_and(|value| !is_false(&value)) {
        warnings.push("an ordinary login is checked, not one for replication".into());
    }
    warnings
}

/// Gives `dsn` the user, the database and the password that it lacks.
fn set_login_from_variables(dsn: &mut Dsn, inputs: &Inputs) -> Result<ClientVariables, Invalid> {
    let mut variables = ClientVariables::default();
    if dsn.user.is_none()
        && let Some(user) = variables.read(inputs, "PGUSER")
    {
        check_name(&user, "the user").map_err(|problem| problem.about("PGUSER"))?;
        dsn.user = Some(user);
    }
    if dsn.database.is_none()
        && let Some(database) = variables.read(inputs, "PGDATABASE")
    {
        check_name(&database, "the database").map_err(|problem| problem.about("PGDATABASE"))?;
        dsn.database = Some(database);
    }
    if dsn.password.is_none() {
        dsn.password = variables.read(inputs, "PGPASSWORD").map(Secret::new);
    }
    Ok(variables)
}

fn set_security_from_variables(dsn: &mut Dsn, inputs: &Inputs) {
    for (key, variable) in SECURITY_VARIABLES {
        if let Some(value) = inputs.variable(variable) {
            dsn.set_default(key, value);
        }
    }
}

/// Takes the mode and the files of TLS, with a variable for each that the string lacks.
fn take_tls_params(dsn: &mut Dsn, inputs: &Inputs) -> Result<TlsParams, Invalid> {
    let mut params = dsn.take_tls()?;
    let is_required = inputs
        .variable("PGREQUIRESSL")
        .is_some_and(|value| value.starts_with('1'));
    if params.mode.is_none()
        && let Some(name) = inputs.variable("PGSSLMODE")
    {
        let mode = Mode::parse(&name).map_err(|problem| problem.about("PGSSLMODE"))?;
        params.mode = Some(mode);
    }
    if params.mode.is_none() && is_required {
        params.mode = Some(Mode::Require);
    }
    let path_in = |variable| inputs.variable(variable).map(PathBuf::from);
    params.ca = params.ca.or_else(|| path_in("PGSSLROOTCERT"));
    params.cert = params.cert.or_else(|| path_in("PGSSLCERT"));
    params.key = params.key.or_else(|| path_in("PGSSLKEY"));
    if params.ca.as_ref().is_some_and(|ca| ca == SYSTEM_ROOTS) {
        params.mode = Some(Mode::VerifyFull);
    }
    Ok(params)
}

/// `--key` may come without a certificate only if libpq's default one exists.
fn require_certificate_for_key(flags: &TlsArgs, params: &TlsParams, inputs: &Inputs) {
    if flags.key.is_some() && flags.cert.is_none() && params.cert.is_none() {
        let home = PathBuf::from(inputs.variable("HOME").unwrap_or_default());
        let problem = Invalid::new("--key needs --cert");
        inputs.require_file(home.join(DEFAULT_CERTIFICATE), problem);
    }
}

/// Checks the settings of TLS, and returns the mode that they come to.
fn tls_mode(flags: &TlsArgs, params: &TlsParams) -> Result<Mode, Invalid> {
    // The key may belong to a certificate in the home folder, which only an attempt looks for.
    let flags = TlsArgs {
        key: None,
        ..flags.clone()
    };
    let (mode, _) = flags.over(params.clone(), Mode::Prefer)?;
    Ok(mode)
}

/// Anything but a positive number of seconds means no limit.
fn parse_connect_timeout(text: &str) -> Option<Duration> {
    let seconds: u32 = text.parse().ok()?;
    (seconds > 0).then(|| Duration::from_secs(seconds.into()))
}

/// Takes the search path of a JDBC or .NET string, or else Prisma's one schema.
fn take_search_path(dsn: &mut Dsn) -> Option<String> {
    let prisma_schema = dsn.take(&["schema"]).map(|schema| identifier(&schema));
    dsn.take(&["currentschema", "searchpath"]).or(prisma_schema)
}

/// The parameter `options`, with `-c search_path=…` set apart.
struct StartupOptions {
    search_path: Option<String>,
    others: Option<String>,
}

impl StartupOptions {
    fn parse(options: &str) -> Self {
        // An escaped space does not end a word, so NUL stands in for it while the words are split.
        let protected = options.replace(r"\ ", "\0");
        let mut others = Vec::new();
        let mut search_path = None;
        for word in protected.split_whitespace() {
            let setting = word
                .strip_prefix("--")
                .or_else(|| word.strip_prefix("-c"))
                .unwrap_or(word);
            match setting.split_once('=') {
                Some((name, value)) if normalized(name) == "searchpath" => {
                    search_path = Some(value.replace('\0', " "));
                    others.pop_if(|last| *last == "-c");
                }
                _ => others.push(word),
            }
        }
        let others = others.join(" ").replace('\0', r"\ ");
        Self {
            search_path,
            others: (!others.is_empty()).then_some(others),
        }
    }
}

/// Quotes `name` as an identifier of SQL.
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
                "target_session_attrs must be any, read-write, read-only, primary, standby or \
                 prefer-standby",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split_search_path(options: &str) -> (Option<String>, Option<String>) {
        let options = StartupOptions::parse(options);
        (options.others, options.search_path)
    }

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
