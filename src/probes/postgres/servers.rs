//! Completing the settings from the files that libpq reads: `~/.pgpass` and `~/.postgresql`.

use std::path::PathBuf;

use super::passfile;
use super::settings::{DEFAULT_CERTIFICATE, HostEntry, PostgresSettings, SYSTEM_ROOTS};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::read_file;
use crate::base::variable::variable;
use crate::base::verdict::Verdict;
use crate::net::Endpoint;
use crate::net::tls::{Mode, Tls};

/// One host, and all that it takes to log in there.
pub struct Server {
    pub endpoint: Endpoint,
    /// The name in its certificate.
    pub host: String,
    pub user: String,
    pub password: Option<Secret>,
    pub mode: Mode,
    pub tls: Tls,
}

/// Blocks. A password file that was named must be there; `~/.pgpass` need not.
pub fn load(settings: &PostgresSettings) -> Result<Vec<Server>, Verdict> {
    let mut params = settings.tls_params.clone();
    params.ca = params
        .ca
        .or_else(|| in_home(".postgresql/root.crt"))
        .filter(|ca| ca != SYSTEM_ROOTS);
    params.cert = params.cert.or_else(|| in_home(DEFAULT_CERTIFICATE));
    params.key = params.key.or_else(|| in_home(".postgresql/postgresql.key"));
    if settings.security.withholds_certificate {
        (params.cert, params.key) = (None, None);
    }
    let (mode, tls) = settings.tls_flags.over(params, Mode::Prefer)?;
    if mode != Mode::Disable
        && tls.checks_certificate()
        && in_home(".postgresql/root.crl").is_some()
    {
        return Err(
            Invalid::new("the revocation list ~/.postgresql/root.crl is not supported")
                .hint("give the gate another HOME")
                .into(),
        );
    }

    // With no user, tokio-postgres would fail for a uid that has no passwd entry.
    let user = settings
        .user
        .clone()
        .or_else(|| whoami::username().ok())
        .unwrap_or_else(|| "postgres".into());
    let entries = match settings
        .password_file
        .clone()
        .or_else(|| in_home(".pgpass"))
    {
        Some(path) if settings.password.is_none() => read_file(&path)?,
        _ => String::new(),
    };
    let server = |HostEntry {
                      endpoint,
                      name,
                      port,
                  }: &HostEntry| {
        let database = settings.database.as_deref().unwrap_or(&user);
        let find =
            |host: &str| passfile::find(&entries, [host, &port.to_string(), database, &user]);
        let from_file = || {
            find(name).or_else(|| {
                if endpoint.is_socket() {
                    find("localhost")
                } else {
                    None
                }
            })
        };
        let password = settings.password.clone().or_else(from_file);
        Server {
            endpoint: endpoint.clone(),
            host: name.clone(),
            user: user.clone(),
            password,
            mode,
            tls: tls.clone(),
        }
    };
    Ok(settings.hosts.iter().map(server).collect())
}

fn in_home(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable("HOME")?).join(name);
    path.metadata()
        .is_ok_and(|file| file.len() > 0)
        .then_some(path)
}
