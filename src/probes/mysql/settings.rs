//! Where the server is and how to log in: the flags, the connection string, then mysql's own variables.

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::{Mode, OptionalTlsArgs, Tls};
use crate::probes::shared::database::{self, Sources};

pub struct Settings {
    pub endpoint: Endpoint,
    pub mode: Mode,
    pub tls: Tls,
    pub user: String,
    pub password: Option<Secret>,
    pub database: Option<String>,
    pub notes: Vec<String>,
}

impl Settings {
    pub fn new(sources: &Sources, tls: &OptionalTlsArgs, inputs: &Inputs) -> Result<Option<Self>, Invalid> {
        let mut dsn = sources.read(inputs)?;
        dsn.expect_scheme(&["mysql", "mysql2", "mariadb", "trilogy", "unix"])?;
        database::check_names(&dsn)?;
        let (mode, tls) = tls.over(dsn.take_tls()?, Mode::Prefer)?;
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
            dsn.set_hosts(&inputs.variable("MYSQL_HOST").unwrap_or_else(|| "localhost".into()))?;
        }
        Ok(Some(Self {
            endpoint: dsn.endpoint(Some(3306))?,
            mode,
            tls,
            notes: dsn.ignored(),
            user: dsn.user.unwrap_or_else(|| "root".into()),
            password: dsn.password.or_else(|| inputs.variable("MYSQL_PWD").map(Secret::new)),
            database: dsn.database,
        }))
    }

    pub fn name(&self) -> String {
        database::display(&[&self.endpoint], self.database.as_deref())
    }
}
