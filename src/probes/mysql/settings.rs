//! Where the server is and how to log in: the flags, the connection string, then mysql's own variables.

use super::client_args::MysqlClientArgs;
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::text::normalized;
use crate::dsn::{Dsn, is_false, schemes};
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, OptionalTlsArgs, Tls};
use crate::probes::shared::database::{self, Preview, Sources};
use crate::probes::shared::line_break::ClientVariables;

pub struct MysqlSettings {
    pub endpoint: Endpoint,
    pub mode: Mode,
    pub tls: Tls,
    pub user: String,
    pub password: Option<Secret>,
    pub database: Option<String>,
    /// Without TLS, a first login encrypts the password with a key that the server sends.
    pub may_fetch_key: bool,
    pub notes: Vec<String>,
    pub variables: ClientVariables,
}

impl MysqlSettings {
    pub fn new(
        sources: &Sources,
        tls: &OptionalTlsArgs,
        client: &MysqlClientArgs,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let mut dsn = sources.read(inputs)?;
        dsn.expect_scheme(&[schemes::MYSQL, &["unix"]].concat())?;
        database::check_names(&dsn)?;
        client.override_tls(&mut dsn);
        let (mode, tls) = tls.over(dsn.take_tls()?, Mode::Prefer)?;
        refuse_plugin_limits(&mut dsn)?;
        let pins_key = dsn
            .take(&[
                "serverrsapublickeyfile",
                "serverpublickeypath",
                "serverpubkey",
            ])
            .is_some();
        let forbids_fetch = dsn
            .take(&["allowpublickeyretrieval", "getserverpublickey"])
            .is_some_and(|value| is_false(&value));
        if sources.placeholder(inputs).is_some() {
            return Ok(None);
        }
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
        if let Some(socket) = client.socket(&dsn, inputs)? {
            dsn.hosts = vec![socket];
        } else if dsn.hosts.is_empty() && inputs.server_variable("MYSQL_HOST").is_none() {
            dsn.set_hosts("localhost")?;
        }
        let mut variables = ClientVariables::default();
        Ok(Some(Self {
            endpoint: dsn.endpoint(Some(3306))?,
            mode,
            tls,
            notes: dsn.ignored(),
            user: dsn.user.unwrap_or_else(|| "root".into()),
            password: dsn
                .password
                .or_else(|| variables.read(inputs, "MYSQL_PWD").map(Secret::new)),
            database: dsn.database,
            may_fetch_key: !pins_key && !forbids_fetch,
            variables,
        }))
    }

    pub fn is_same_login(&self, other: &Self) -> bool {
        (&self.endpoint, &self.user, &self.password)
            == (&other.endpoint, &other.user, &other.password)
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

/// mysql_async uses whichever of its plugins the server asks for.
fn refuse_plugin_limits(dsn: &mut Dsn) -> Result<(), Invalid> {
    let forbids_native = dsn
        .take(&["allownativepasswords"])
        .is_some_and(|value| is_false(&value));
    let list = ["disabledAuthenticationPlugins", "restrictedAuth"]
        .into_iter()
        .find(|name| dsn.take(&[&normalized(name)]).is_some());
    match list.or(forbids_native.then_some("allowNativePasswords=false")) {
        Some(name) => Err(Invalid::new(format!("{name} is not supported"))
            .hint("give the gate a connection string without it")),
        None => Ok(()),
    }
}
