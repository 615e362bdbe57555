//! Where the server is and how to log in: the flags, then the connection string, then mysql's own
//! variables.

use super::args::MysqlArgs;
use super::client_args::MysqlClientArgs;
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::dsn::{Dsn, is_false, schemes};
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, Tls};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::line_break::ClientVariables;

const DEFAULT_PORT: u16 = 3306;

/// What an attempt needs to reach one server and log in.
pub struct MysqlSettings {
    pub endpoint: Endpoint,
    pub mode: Mode,
    pub tls: Tls,
    pub user: String,
    pub password: Option<Secret>,
    pub database: Option<String>,
    /// Whether the server may be asked for its public key. Without TLS, a first login needs that
    /// to encrypt the password.
    pub may_fetch_key: bool,
    notes: Vec<String>,
    pub variables: ClientVariables,
}

impl MysqlSettings {
    /// Returns `None` while the server is named in a file that has not been read.
    pub fn read(
        sources: &Sources,
        args: &MysqlArgs,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let mut dsn = sources.read(inputs)?;
        dsn.expect_scheme(&[schemes::MYSQL, &["unix"]].concat())?;
        database::check_names(&dsn)?;
        args.client.override_tls(&mut dsn);
        let (mode, tls) = args.tls.over(dsn.take_tls()?, Mode::Prefer)?;
        refuse_plugin_limits(&mut dsn)?;
        let may_fetch_key = take_may_fetch_key(&mut dsn);
        if !sources.knows_server(inputs) {
            return Ok(None);
        }
        let endpoint = take_endpoint(&mut dsn, sources, &args.client, inputs)?;
        let mut variables = ClientVariables::default();
        if dsn.password.is_none() {
            dsn.password = variables.read(inputs, "MYSQL_PWD").map(Secret::new);
        }
        Ok(Some(Self {
            endpoint,
            mode,
            tls,
            notes: dsn.ignored(),
            user: dsn.user.unwrap_or_else(|| "root".into()),
            password: dsn.password,
            database: dsn.database,
            may_fetch_key,
            variables,
        }))
    }

    /// Whether both have the same server, user and password.
    pub fn is_same_login(&self, other: &Self) -> bool {
        self.endpoint == other.endpoint
            && self.user == other.user
            && self.password == other.password
    }

    pub fn preview(&self) -> Preview {
        Preview {
            name: self.name(),
            notes: self.notes.clone(),
            needs: Needs::server(&self.endpoint),
        }
    }

    fn name(&self) -> String {
        database::display(&[&self.endpoint], self.database.as_deref())
    }
}

/// Finds the server as mysql does. What the call leaves open comes from the variables, and then
/// from the defaults.
fn take_endpoint(
    dsn: &mut Dsn,
    sources: &Sources,
    client: &MysqlClientArgs,
    inputs: &Inputs,
) -> Result<Endpoint, Invalid> {
    if let Some(socket) = dsn.take(&["socket", "unixsocket", "socketpath"])
        && sources.host.is_none()
    {
        dsn.set_hosts(&socket)?;
    }
    if dsn.hosts.is_empty() {
        dsn.check_default_host_is_meant()?;
        dsn.set_hosts(&inputs.server_variable("MYSQL_HOST").unwrap_or_default())?;
    }
    if dsn.ports.is_empty()
        && let Some(port) = inputs.variable("MYSQL_TCP_PORT")
    {
        dsn.set_ports(&port)
            .map_err(|problem| problem.about("MYSQL_TCP_PORT"))?;
    }
    if let Some(socket) = client.socket(dsn, inputs)? {
        dsn.hosts = vec![socket];
    } else if dsn.hosts.is_empty() && inputs.server_variable("MYSQL_HOST").is_none() {
        dsn.set_hosts("localhost")?;
    }
    dsn.endpoint(Some(DEFAULT_PORT))
}

/// A string forbids fetching the server's key by saying so, or by naming a key of its own.
fn take_may_fetch_key(dsn: &mut Dsn) -> bool {
    let own_key = dsn.take(&[
        "serverrsapublickeyfile",
        "serverpublickeypath",
        "serverpubkey",
    ]);
    let retrieval = dsn.take(&["allowpublickeyretrieval", "getserverpublickey"]);
    own_key.is_none() && !retrieval.is_some_and(|value| is_false(&value))
}

/// Refuses a string that limits the plugins for a login. The limit could not be kept, because
/// mysql_async uses whichever of its plugins the server asks for.
fn refuse_plugin_limits(dsn: &mut Dsn) -> Result<(), Invalid> {
    let unsupported = |name: &str| {
        Invalid::new(format!("{name} is not supported"))
            .hint("give the gate a connection string without it")
    };
    for name in ["disabledAuthenticationPlugins", "restrictedAuth"] {
        if dsn.take(&[&normalized(name)]).is_some() {
            return Err(unsupported(name));
        }
    }
    let allows_native = dsn.take(&["allownativepasswords"]);
    if allows_native.is_some_and(|value| is_false(&value)) {
        return Err(unsupported("allowNativePasswords=false"));
    }
    Ok(())
}
