//! A connection string with flags laid over it.

use super::client::ping_warning;
use super::{line_break, list};
use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::source::Source;
use crate::base::text::{non_empty, unquoted};
use crate::dsn::{Dsn, check_name};
use crate::engine::{Needs, Probe, Target};
use crate::inputs::{Inputs, Variable};

#[derive(Clone)]
pub struct Sources {
    pub connection: Option<Source>,
    pub host: Option<Source>,
    pub port: Option<Source>,
    pub user: Option<Source>,
    pub database: Option<Source>,
    pub password: Option<Source>,
}

/// What a target's settings say of it, as far as they are known without reading a file.
pub struct Preview {
    pub name: String,
    /// For `-v`.
    pub notes: Vec<String>,
    pub needs: Needs,
}

impl Sources {
    /// One for each connection string. With none, `DATABASE_URL` stands in unless a host is known,
    /// as it is if a variable or another flag of the client `names_server`.
    pub fn for_each(
        self,
        connections: &[Source],
        expand: fn(&[Source], &Inputs) -> Result<Vec<Source>, Invalid>,
        names_server: bool,
        inputs: &Inputs,
    ) -> Result<Vec<Self>, Invalid> {
        let is_bare = |target: &Source| matches!(inputs.read(target), Ok(Some(text)) if !text.contains([':', '/', '=']));
        if self.host.is_some() && connections.iter().any(is_bare) {
            return Err(
                Invalid::new("the host is given twice, as --host and as the target")
                    .hint("a database's name goes after -d, or after -D for mysql"),
            );
        }
        let database_names_server = inputs
            .read_option(&self.database)?
            .is_some_and(|name| Dsn::is_connection_string(&name));
        let has_host = self.host.is_some() || names_server || database_names_server;
        let connections = match connections {
            [] if !has_host && !matches!(inputs.raw_variable("DATABASE_URL"), Variable::Unset) => {
                expand(&[Source::Variable("DATABASE_URL".into())], inputs)?
            }
            [] => return Ok(vec![self]),
            _ => expand(connections, inputs)?,
        };
        if connections.len() > 1 && self.host.is_some() {
            return Err(
                Invalid::new("--host would make all the targets the same server")
                    .hint("join gates with --and"),
            );
        }
        Ok(connections
            .into_iter()
            .map(|connection| Self {
                connection: Some(connection),
                ..self.clone()
            })
            .collect())
    }

    /// The target for these sources. There is no preview if its settings are in a file.
    pub fn target(
        &self,
        preview: Option<Preview>,
        probe: impl Probe + 'static,
        inputs: &Inputs,
    ) -> Target {
        let mut target = match (self.placeholder(inputs), preview) {
            (None, Some(preview)) => Target {
                notes: preview.notes,
                needs: preview.needs,
                ..Target::new(preview.name, probe)
            },
            (placeholder, preview) => Target {
                notes: preview.map(|preview| preview.notes).unwrap_or_default(),
                ..Target::new(placeholder.unwrap_or_default(), probe)
            },
        };
        target
            .warnings
            .extend(line_break::password_warning(inputs, &self.password));
        if let Some(connection) = &self.connection {
            let warning = list::warning(inputs, connection).or_else(|| ping_warning(connection));
            target.warnings.extend(warning);
        }
        target
    }

    /// What to call the target if its server is not known yet.
    pub fn placeholder(&self, inputs: &Inputs) -> Option<String> {
        let mut of_server = [&self.host, &self.connection, &self.port]
            .into_iter()
            .flatten();
        of_server
            .find(|source| !inputs.knows(source))
            .map(Source::placeholder)
    }

    /// The connection string, with the flags laid over it. What is not known yet is left out.
    pub fn read(&self, inputs: &Inputs) -> Result<Dsn, Invalid> {
        let mut connection = inputs.read_option(&self.connection)?;
        let mut flags = self.clone();
        // psql and pg_isready take a whole connection string for the database.
        let database = inputs.read_option(&self.database)?;
        if database.as_deref().is_some_and(Dsn::is_connection_string) {
            if self.connection.is_some() {
                return Err(Invalid::new(
                    "the database is a connection string, and so is the target",
                ));
            }
            connection = database;
            flags.database = None;
        }
        let mut dsn = Dsn::default();
        if let Some(connection) = connection {
            list::check_one_url(&connection)?;
            dsn = Dsn::parse(&connection)?;
        }
        flags.lay_over(&mut dsn, inputs)?;
        Ok(dsn)
    }

    /// Lets each flag that is given take the place of that part of a connection string.
    pub fn lay_over(&self, dsn: &mut Dsn, inputs: &Inputs) -> Result<(), Invalid> {
        if let Some(hosts) = inputs.read_option(&self.host)? {
            dsn.set_hosts(filled(&hosts, "--host")?)
                .map_err(|problem| problem.about("--host"))?;
        }
        if let Some(ports) = inputs.read_option(&self.port)? {
            dsn.set_ports(filled(&ports, "--port")?)
                .map_err(|problem| problem.about("--port"))?;
        }
        if let Some(user) = inputs.read_option(&self.user)? {
            check_name(&user, "the user")?;
            dsn.user = Some(filled(&user, "the user")?.to_owned());
        }
        if let Some(database) = inputs.read_option(&self.database)? {
            check_name(&database, "the database")?;
            dsn.database = Some(filled(&database, "the database")?.to_owned());
        }
        match inputs.read_option(&self.password)? {
            Some(password) if password.is_empty() => {
                return Err(Invalid::new("--password is empty"));
            }
            Some(password) => dsn.password = Some(Secret::new(password)),
            None => {}
        }
        Ok(())
    }
}

fn filled<'a>(text: &'a str, what: &str) -> Result<&'a str, Invalid> {
    non_empty(unquoted(text)).ok_or_else(|| Invalid::new(format!("{what} is empty")))
}

/// The user and the database are printed, so neither may be a misplaced connection string.
pub fn check_names(dsn: &Dsn) -> Result<(), Invalid> {
    if [&dsn.user, &dsn.database]
        .into_iter()
        .flatten()
        .any(|name| Dsn::is_connection_string(name) || name.contains([';', '=']))
    {
        return Err(Invalid::new(
            "the user or the database holds a connection string, or a part of one",
        )
        .hint("a URL has ? before its first parameter, and & before the others"));
    }
    Ok(())
}

/// `db:5432/todo`.
pub fn display(servers: &[impl ToString], database: Option<&str>) -> String {
    let servers = servers
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(",");
    database.map_or(servers.clone(), |database| format!("{servers}/{database}"))
}
