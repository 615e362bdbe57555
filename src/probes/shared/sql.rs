//! What `postgres` and `mysql` share: the checks after a login.

use std::fmt;
use std::str::FromStr;

use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::verdict::{Reason, Verdict};

pub const NO_LOGIN: &str = "accepting connections; no login was checked";

const LOGIN_COMMANDS: [&str; 8] = [
    "",
    r"\q",
    r"\quit",
    r"\conninfo",
    r"\s",
    "quit",
    "exit",
    "status",
];

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Checks")]
pub struct SqlArgs {
    /// Log in and run a query, even with no password
    #[arg(long)]
    login: bool,

    /// Only see that the server answers, even with a password
    #[arg(long, conflicts_with_all = ["login", "table", "query", "writable"])]
    no_login: bool,

    /// This table or view exists; repeatable
    #[arg(long, value_name = "[SCHEMA.]NAME")]
    pub table: Vec<Table>,

    /// This read-only query returns a row whose first value is not false, off, zero, empty or NULL
    #[arg(long, value_name = "SQL", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub query: Option<String>,

    /// The query's first value is this text
    #[arg(
        long,
        value_name = "TEXT",
        requires = "query",
        allow_hyphen_values = true
    )]
    expect: Option<String>,

    /// The server is neither a standby nor read-only
    #[arg(long)]
    pub writable: bool,
}

impl SqlArgs {
    /// A pasted call may have a command of the client itself for its query. Some show only that a login passed.
    pub fn without_client_command(self) -> Result<Self, Invalid> {
        let Some(query) = &self.query else {
            return Ok(self);
        };
        let command = query.trim().to_lowercase();
        if !command.is_empty()
            && LOGIN_COMMANDS.contains(&command.trim_end_matches(';'))
            && self.expect.is_none()
        {
            return Ok(Self {
                query: None,
                login: true,
                ..self
            });
        } else if command.starts_with('\\') || starts_with(&command, "use") {
            return Err(
                Invalid::new("the query is a command of the client, not SQL").hint(
                    "to wait for a table, give --table; for a database, name it and give --login",
                ),
            );
        }
        Ok(self)
    }

    /// For a command of mysqladmin that needs a login.
    pub fn with_login(self) -> Self {
        Self {
            login: true,
            ..self
        }
    }

    pub fn logs_in(&self, has_password: bool) -> bool {
        !self.no_login
            && (has_password
                || self.login
                || self.writable
                || self.query.is_some()
                || !self.table.is_empty())
    }

    /// `first` is the first value of the first row: `None` for no row, `Some(None)` for NULL.
    pub fn judge(&self, first: Option<Option<&str>>) -> Result<(), Verdict> {
        let passes = match (first.flatten(), self.expect.as_deref()) {
            (None, _) => false,
            (Some(value), None) => !is_false(value),
            (Some(value), Some(wanted)) => {
                value == wanted
                    || matches!(
                        (value, wanted.to_lowercase().as_str()),
                        ("t", "true") | ("f", "false")
                    )
            }
        };
        let found = match first {
            _ if passes => return Ok(()),
            None => "no row".into(),
            Some(None) => "NULL".into(),
            Some(Some(value)) => excerpt(value.as_bytes()),
        };
        let expected = self
            .expect
            .as_ref()
            .map_or("a true value".into(), |wanted| format!("\"{wanted}\""));
        let verdict = Verdict::absent(
            Reason::Mismatch,
            format!("the query returned {found}, expected {expected}"),
        );
        if first.is_none() && self.expect.is_none() {
            return Err(verdict.hint("if it is enough that a table exists, give --table"));
        }
        Err(verdict)
    }

    pub fn passed(&self, user: &str) -> String {
        let mut parts = vec![format!("logged in as \"{user}\"")];
        parts.extend(self.writable.then(|| "writable".into()));
        parts.extend(
            self.table
                .iter()
                .map(|table| format!("table {table} exists")),
        );
        parts.extend(self.query.as_ref().map(|_| "the query passed".into()));
        parts.join(", ")
    }
}

/// The ways in which a server prints "no", or zero of some type: `$0.00`, `00:00:00`, `\x00`.
fn is_false(value: &str) -> bool {
    let value = value.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let digits = value.strip_prefix(r"\x").unwrap_or(value);
    let is_zero = digits.contains('0') && digits.chars().all(|c| c == '0' || !c.is_alphanumeric());
    is_zero
        || value.parse() == Ok(0.0)
        || ["", "f", "false", "n", "no", "off", "null"]
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether a statement's first word is `keyword`.
pub fn starts_with(statement: &str, keyword: &str) -> bool {
    statement
        .split_whitespace()
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

pub fn password_rejected(user: &str, code: impl fmt::Display) -> Verdict {
    Verdict::misconfigured(
        Reason::Auth,
        format!("password rejected for user \"{user}\" ({code})"),
    )
    .hint("check the password, and that the user exists")
}

pub fn password_wanted(user: &str) -> Verdict {
    Verdict::misconfigured(
        Reason::Auth,
        format!("the server wants a password for user \"{user}\", and none was given"),
    )
    .hint("give --password env:NAME")
}

pub fn no_tls() -> Verdict {
    Verdict::misconfigured(
        Reason::Tls,
        "TLS is required, and the server does not support TLS",
    )
    .hint("turn it on in the server, or lower sslmode")
}

pub fn not_a_query(detail: impl fmt::Display) -> Verdict {
    Verdict::failed(Reason::Query, format!("--query: {detail}"))
        .hint("it must be one statement that only reads")
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub schema: Option<String>,
    pub name: String,
}

impl Table {
    /// As typed, and as an unquoted `CREATE TABLE` would have stored it.
    pub fn spellings(&self) -> [Self; 2] {
        let lower = Self {
            schema: self.schema.as_deref().map(str::to_lowercase),
            name: self.name.to_lowercase(),
        };
        [self.clone(), lower]
    }

    pub fn missing(&self) -> Verdict {
        Verdict::absent(Reason::NotFound, format!("table {self} does not exist"))
    }
}

impl FromStr for Table {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        fn quoted(text: &str) -> Option<(&str, &str)> {
            ['"', '`']
                .iter()
                .find_map(|&quote| text.strip_prefix(quote)?.split_once(quote))
        }
        let unquoted = |part: &str| {
            quoted(part)
                .filter(|(_, rest)| rest.is_empty())
                .map_or(part, |(inner, _)| inner)
                .to_owned()
        };
        let text = text.trim();
        let first_end = quoted(text).map_or(0, |(_, rest)| text.len() - rest.len());
        let table = match text[first_end..]
            .find('.')
            .map(|at| text.split_at(first_end + at))
        {
            Some((schema, name)) => Self {
                schema: Some(unquoted(schema)),
                name: unquoted(&name[1..]),
            },
            None => Self {
                schema: None,
                name: unquoted(text),
            },
        };
        if table.name.is_empty() || table.schema.as_deref() == Some("") {
            Err("expected NAME or SCHEMA.NAME")
        } else {
            Ok(table)
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema
            .iter()
            .try_for_each(|schema| write!(formatter, "{schema}."))?;
        formatter.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_false_from_true() {
        for value in [
            "", " ", "f", "False", "OFF", "no", "N", "null", "-0.0", "0e0", "$0.00", "0,00 €",
            "00:00:00", r"\x00", "\0\0",
        ] {
            assert!(is_false(value), "{value:?}");
        }
        for value in [
            "t", "on", "YES", "10", "0.01", "$0.10", "v0", "node-0", "-", r"\x01", "offline", "零0",
        ] {
            assert!(!is_false(value), "{value:?}");
        }
    }

    #[test]
    fn reads_table_names() {
        for (text, schema, name) in [
            ("todos", None, "todos"),
            ("app.Todos", Some("app"), "Todos"),
            (r#""a.b""#, None, "a.b"),
            (r#""a.b"."C d""#, Some("a.b"), "C d"),
            ("`app`.`t`", Some("app"), "t"),
            (r#"x"; drop table y"#, None, r#"x"; drop table y"#),
        ] {
            assert_eq!(
                text.parse(),
                Ok(Table {
                    schema: schema.map(Into::into),
                    name: name.into()
                })
            );
        }
        assert!(
            ["", ".", "a.", ".a"]
                .iter()
                .all(|text| text.parse::<Table>().is_err())
        );
    }
}
