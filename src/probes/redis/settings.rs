//! A Redis URL, with the flags and redis-cli's variables laid over it.

use super::args::RedisArgs;
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::dsn::{Dsn, schemes};
use crate::engine::Needs;
use crate::inputs::Inputs;
use crate::net::Endpoint;
use crate::net::tls::Tls;
use crate::probes::shared::database::{Preview, Sources};
use crate::probes::shared::line_break::ClientVariables;
use crate::probes::shared::list;

const DEFAULT_PORT: u16 = 6379;

/// What an attempt needs to reach one server and log in.
pub struct RedisSettings {
    pub endpoint: Endpoint,
    pub tls: Option<Tls>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub database: u32,
    pub variables: ClientVariables,
    notes: Vec<String>,
}

impl RedisSettings {
    /// Returns `None` while the URL is in a file that has not been read.
    pub fn read(
        url: &Source,
        flags: &Sources,
        args: &RedisArgs,
        inputs: &Inputs,
    ) -> Result<Option<Self>, Invalid> {
        let Some(mut dsn) = list::parse(inputs, url, Dsn::parse)? else {
            // Read the flags anyway, so that they are checked and `Reloaded` learns of their files.
            flags.lay_over(&mut Dsn::default(), inputs)?;
            return Ok(None);
        };
        dsn.expect_scheme(&[schemes::REDIS, &["unix", "tcp", "tls"]].concat())?;
        let is_secure = dsn.has_any_scheme(&["rediss", "valkeys", "tls", "falkors"]);
        let tls = args.tls.if_wanted(dsn.take_tls()?, is_secure)?;
        let mut variables = ClientVariables::default();
        if dsn.password.is_none() && args.password.is_none() {
            dsn.password = take_default_password(&mut dsn, &mut variables, inputs).map(Secret::new);
        }
        flags.lay_over(&mut dsn, inputs)?;
        let endpoint = dsn.endpoint(Some(DEFAULT_PORT))?;
        let database = match &dsn.database {
            Some(number) => number
                .parse()
                .map_err(|_| Invalid::new("the database is not a number"))?,
            None => 0,
        };
        Ok(Some(Self {
            endpoint,
            tls,
            notes: dsn.ignored(),
            user: dsn.user,
            password: dsn.password,
            database,
            variables,
        }))
    }

    pub fn preview(&self) -> Preview {
        Preview {
            name: self.endpoint.to_string(),
            notes: self.notes.clone(),
            needs: Needs::server(&self.endpoint),
        }
    }

    /// Whether there is a user, but no password to log in with.
    pub fn lacks_password(&self) -> bool {
        self.user.is_some() && self.password.is_none()
    }
}

/// The password if neither the URL nor a flag has one: that of redis-cli's variables, or else the
/// word in `redis://word@host`, which redis-cli takes for a password and not for a user.
fn take_default_password(
    dsn: &mut Dsn,
    variables: &mut ClientVariables,
    inputs: &Inputs,
) -> Option<String> {
    for name in ["REDISCLI_AUTH", "VALKEYCLI_AUTH"] {
        if let Some(password) = variables.read(inputs, name) {
            return Some(password);
        }
    }
    dsn.user.take()
}
