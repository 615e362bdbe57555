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

/// The variable that stands in for a target, if the call names no server.
const DEFAULT_VARIABLE: &str = "DATABASE_URL";

/// Where the settings of one target come from: a connection string, and the flags that override it.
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
    /// The lines that `-v` adds, such as the parameters that are ignored.
    pub notes: Vec<String>,
    pub needs: Needs,
}

/// Splits the lists among a call's targets, as [`list::expand`] and [`list::expand_urls`] do.
type ListExpander = fn(&[Source], &Inputs) -> Result<Vec<Source>, Invalid>;

impl Sources {
    /// Pairs these flags with each of `connections`. If there is none and no server is named,
    /// `DATABASE_URL` stands in. `names_server` says that the client's own variables or flags do
    /// name one.
    pub fn per_connection(
        self,
        connections: &[Source],
        expand: ListExpander,
        names_server: bool,
        inputs: &Inputs,
    ) -> Result<Vec<Self>, Invalid> {
        if self.host.is_some() && connections.iter().any(|word| is_bare_name(word, inputs)) {
            return Err(
                Invalid::new("the host is given twice, as --host and as the target")
                    .hint("a database's name goes after -d, or after -D for mysql"),
            );
        }
        let database_names_server = inputs
            .read_option(&self.database)?
            .is_some_and(|name| Dsn::is_connection_string(&name));
        let has_host = self.host.is_some() || names_server || database_names_server;
        let connections = if !connections.is_empty() {
            expand(connections, inputs)?
        } else if has_host || matches!(inputs.raw_variable(DEFAULT_VARIABLE), Variable::Unset) {
            return Ok(vec![self]);
        } else {
            expand(&[Source::Variable(DEFAULT_VARIABLE.into())], inputs)?
        };
        if connections.len() > 1 && self.host.is_some() {
            return Err(
                Invalid::new("--host would make all the targets the same server")
                    .hint("join gates with --and"),
            );
        }
        let with_flags = |connection| Self {
            connection: Some(connection),
            ..self.clone()
        };
        Ok(connections.into_iter().map(with_flags).collect())
    }

    /// The target for these sources. There is no preview if its settings are in a file.
    pub fn target(
        &self,
        preview: Option<Preview>,
        probe: impl Probe + 'static,
        inputs: &Inputs,
    ) -> Target {
        let placeholder = self.placeholder(inputs);
        let is_server_known = placeholder.is_none();
        let mut target = Target::new(placeholder.unwrap_or_default(), probe);
        if let Some(preview) = preview {
            target.notes = preview.notes;
            if is_server_known {
                target.name = preview.name;
            }
            if is_server_known && !self.unread_database_may_name_server(inputs) {
                target.needs = preview.needs;
            }
        }
        let password_warning = line_break::password_warning(inputs, &self.password);
        target.warnings.extend(password_warning);
        if let Some(connection) = &self.connection {
            let warning = list::warning(inputs, connection).or_else(|| ping_warning(connection));
            target.warnings.extend(warning);
        }
        target
    }

    /// The database may be a whole connection string, whose host counts unless another is given.
    fn unread_database_may_name_server(&self, inputs: &Inputs) -> bool {
        let is_unread = self
            .database
            .as_ref()
            .is_some_and(|database| !inputs.knows(database));
        is_unread && self.host.is_none() && self.connection.is_none()
    }

    /// Whether the host and the port are known, and are not in a file that is yet to be read.
    pub fn knows_server(&self, inputs: &Inputs) -> bool {
        self.placeholder(inputs).is_none()
    }

    /// What to call the target if its server is not known yet.
    fn placeholder(&self, inputs: &Inputs) -> Option<String> {
        [&self.host, &self.connection, &self.port]
            .into_iter()
            .flatten()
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
            dsn.set_hosts(require_text(&hosts, "--host")?)
                .map_err(|problem| problem.about("--host"))?;
        }
        if let Some(ports) = inputs.read_option(&self.port)? {
            dsn.set_ports(require_text(&ports, "--port")?)
                .map_err(|problem| problem.about("--port"))?;
        }
        if let Some(user) = inputs.read_option(&self.user)? {
            check_name(&user, "the user")?;
            dsn.user = Some(require_text(&user, "the user")?.to_owned());
        }
        if let Some(database) = inputs.read_option(&self.database)? {
            check_name(&database, "the database")?;
            dsn.database = Some(require_text(&database, "the database")?.to_owned());
        }
        if let Some(password) = inputs.read_option(&self.password)? {
            if password.is_empty() {
                return Err(Invalid::new("--password is empty"));
            }
            dsn.password = Some(Secret::new(password));
        }
        Ok(())
    }
}

fn is_bare_name(target: &Source, inputs: &Inputs) -> bool {
    matches!(inputs.read(target), Ok(Some(text)) if is_bare_word(&text))
}

/// Whether `text` is only a name, and so could be a host or a database.
pub fn is_bare_word(text: &str) -> bool {
    !text.contains([':', '/', '='])
}

/// Returns `text` without its quotes, unless it is empty. `what` names it in the error.
fn require_text<'a>(text: &'a str, what: &str) -> Result<&'a str, Invalid> {
    non_empty(unquoted(text)).ok_or_else(|| Invalid::new(format!("{what} is empty")))
}

/// The user and the database are printed, so neither may be a misplaced connection string.
pub fn check_names(dsn: &Dsn) -> Result<(), Invalid> {
    let mut names = dsn.user.iter().chain(&dsn.database);
    if names.any(|name| Dsn::is_connection_string(name) || name.contains([';', '='])) {
        let message = "the user or the database holds a connection string, or a part of one";
        return Err(Invalid::new(message)
            .hint("a URL has ? before its first parameter, and & before the others"));
    }
    Ok(())
}

/// A target's name, such as `db:5432/todo`.
pub fn display(servers: &[impl ToString], database: Option<&str>) -> String {
    let servers: Vec<String> = servers.iter().map(ToString::to_string).collect();
    let servers = servers.join(",");
    match database {
        Some(database) => format!("{servers}/{database}"),
        None => servers,
    }
}
