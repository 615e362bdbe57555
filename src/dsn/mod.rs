//! Connection strings, in the dialects that applications' drivers use. No error repeats any part
//! of one: until it is read, any part may be the password.

mod hosts;
mod keywords;
mod names;
pub mod schemes;
mod split;
#[cfg(test)]
mod tests;
mod tls;
mod url;

pub use self::names::check_name;
pub use self::split::{after_hosts, for_each_host, starts_with_scheme};
pub use self::tls::is_false;
use crate::base::invalid::Invalid;
use crate::base::secret::{self, Secret};
use crate::base::text::{non_empty, normalized, unquoted};
use crate::net::Endpoint;

const HOST_KEYS: [&str; 5] = ["host", "server", "datasource", "address", "servername"];
const PORT_KEYS: [&str; 2] = ["port", "portnumber"];
const USER_KEYS: [&str; 4] = ["user", "username", "userid", "uid"];
const PASSWORD_KEYS: [&str; 4] = ["password", "pwd", "passwd", "psw"];
const DATABASE_KEYS: [&str; 6] = [
    "dbname",
    "database",
    "db",
    "initialcatalog",
    "databasename",
    "defaultdatabase",
];

#[derive(Default)]
pub struct Dsn {
    /// The words of `jdbc:postgresql` or `mysql+pymysql`, in lower case.
    pub scheme: Vec<String>,
    pub hosts: Vec<String>,
    /// One for all hosts, or one for each.
    pub ports: Vec<Option<u16>>,
    pub user: Option<String>,
    pub password: Option<Secret>,
    pub database: Option<String>,
    parameters: Vec<Parameter>,
    /// Only its host and port will be used, and it may be any kind of URL.
    is_address: bool,
}

struct Parameter {
    key: String,
    value: String,
    /// What follows a password may be the rest of it, badly quoted.
    may_be_named: bool,
}

impl Dsn {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        Self::fill(Self::default(), text)
    }

    /// For a probe that takes any URL. Only in a database's URL can a parameter name the host or the port.
    pub fn parse_address(text: &str) -> Result<Self, Invalid> {
        Self::fill(
            Self {
                is_address: true,
                ..Self::default()
            },
            text,
        )
    }

    fn fill(mut dsn: Self, text: &str) -> Result<Self, Invalid> {
        let text = unquoted(text);
        if text.is_empty() {
            return Err(Invalid::new("the connection string is empty"));
        } else if text.contains('\0') {
            return Err(Invalid::new("the connection string holds a NUL character"));
        } else if text.starts_with('/') {
            dsn.set_hosts(text)?;
        } else if let Some(pairs) = keywords::parse(text) {
            pairs?
                .into_iter()
                .try_for_each(|(key, value)| dsn.set(&key, value))?;
        } else {
            url::parse(text, &mut dsn)?;
        }
        Ok(dsn)
    }

    /// Whether it is more than a bare name.
    pub fn is_connection_string(text: &str) -> bool {
        text.contains("://") || keywords::parse(unquoted(text)).is_some()
    }

    pub fn expect_scheme(&self, known: &[&str]) -> Result<(), Invalid> {
        if self.scheme.is_empty() || self.has_any_scheme(known) {
            return Ok(());
        }
        Err(Invalid::new(format!(
            "the URL is for another kind of server; expected {}://",
            known[0]
        )))
    }

    pub fn has_scheme(&self, word: &str) -> bool {
        self.scheme.iter().any(|own| own == word)
    }

    pub fn has_any_scheme(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.has_scheme(word))
    }

    /// Gives a parameter the value of a client's variable, unless the string has its own.
    pub fn set_default(&mut self, key: &str, value: String) {
        self.parameters.insert(
            0,
            Parameter {
                key: key.into(),
                value,
                may_be_named: true,
            },
        );
    }

    /// Gives a parameter the value of a flag, whatever the string has.
    pub fn set_override(&mut self, key: &str, value: String) {
        self.parameters.push(Parameter {
            key: key.into(),
            value,
            may_be_named: true,
        });
    }

    /// Removes the parameters of these names, and returns the last value that is not empty.
    pub fn take(&mut self, keys: &[&str]) -> Option<String> {
        let taken = self
            .parameters
            .extract_if(.., |parameter| keys.contains(&parameter.key.as_str()));
        taken
            .map(|parameter| parameter.value)
            .filter(|value| !value.is_empty())
            .last()
    }

    /// A line for each parameter that nothing took.
    pub fn ignored(&self) -> Vec<String> {
        let note = |parameter: &Parameter| match parameter {
            Parameter {
                key, may_be_named, ..
            } if *may_be_named || is_known(key) => {
                format!("ignored the parameter {key}")
            }
            _ => "ignored an unknown parameter".into(),
        };
        self.parameters.iter().map(note).collect()
    }

    /// A mistyped `host` must not send the check to the default host.
    pub fn check_default_host_is_meant(&self) -> Result<(), Invalid> {
        if self.hosts.is_empty()
            && self
                .parameters
                .iter()
                .any(|parameter| !is_known(&parameter.key))
        {
            return Err(Invalid::new(
                "the connection string names no host, and has a key that is not known",
            ));
        }
        Ok(())
    }

    /// The one server that it names.
    pub fn endpoint(&self, default_port: Option<u16>) -> Result<Endpoint, Invalid> {
        match self.servers(default_port)?.as_slice() {
            [(host, port)] => Ok(Endpoint::new(host, *port)),
            [] => Err(Invalid::new("no host is given")),
            _ if self.has_any_scheme(schemes::POSTGRES) => {
                Err(Invalid::new("several hosts are given")
                    .hint("the postgres probe tries them in order, as libpq does"))
            }
            _ => Err(Invalid::new("several hosts are given")
                .hint("give each as a target, with --any if one is enough")),
        }
    }

    fn set(&mut self, key: &str, value: String) -> Result<(), Invalid> {
        let key = normalized(key);
        let is = |keys: &[&str]| keys.contains(&key.as_str());
        let given = non_empty(&value).map(str::to_owned);
        if value.contains('\0') {
            return Err(Invalid::new("the connection string holds a NUL character"));
        } else if is(&HOST_KEYS) {
            self.set_hosts(&value)?;
        } else if is(&PORT_KEYS) {
            self.set_ports(&value)?;
        } else if is(&USER_KEYS) {
            self.check_name(&value, "the user")?;
            self.user = given;
        } else if is(&PASSWORD_KEYS) {
            self.password = given.map(Secret::new);
        } else if is(&DATABASE_KEYS) {
            self.check_name(&value, "the database")?;
            self.database = given;
        } else {
            if secret::is_sensitive_name(&key) {
                secret::remember(&value);
            }
            let may_be_named = self.password.is_none()
                && key.len() <= 40
                && key.chars().all(|c| c.is_ascii_alphanumeric());
            self.parameters.push(Parameter {
                key,
                value,
                may_be_named,
            });
        }
        Ok(())
    }

    fn check_name(&self, name: &str, what: &str) -> Result<(), Invalid> {
        if self.is_address {
            Ok(())
        } else {
            check_name(name, what)
        }
    }
}

fn is_known(key: &str) -> bool {
    const OTHERS: [&str; 32] = [
        "allowpublickeyretrieval",
        "applicationname",
        "appname",
        "authmechanismproperties",
        "authsource",
        "channelbinding",
        "charset",
        "clientencoding",
        "commandtimeout",
        "connectionlimit",
        "connecttimeout",
        "currentschema",
        "gssencmode",
        "hostaddr",
        "keepalives",
        "maxpoolsize",
        "minpoolsize",
        "options",
        "parsetime",
        "passfile",
        "pgbouncer",
        "pooling",
        "pooltimeout",
        "requireauth",
        "requirepeer",
        "schema",
        "searchpath",
        "servertimezone",
        "socket",
        "targetsessionattrs",
        "timeout",
        "timezone",
    ];
    let groups: [&[&str]; 6] = [
        &HOST_KEYS,
        &PORT_KEYS,
        &USER_KEYS,
        &PASSWORD_KEYS,
        &DATABASE_KEYS,
        &OTHERS,
    ];
    groups.iter().any(|keys| keys.contains(&key)) || tls::is_known(key)
}
