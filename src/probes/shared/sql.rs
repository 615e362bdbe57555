//! What `postgres` and `mysql` share: the checks after a login.

use std::fmt;
use std::str::FromStr;

use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::WeakensGate;

/// The ready message of a call that does not log in.
pub const NO_LOGIN: &str = "accepting connections; no login was checked";

/// Commands of psql and mysql that show only that a login passed. The empty one is a lone `;`.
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
const FALSE_WORDS: [&str; 7] = ["", "f", "false", "n", "no", "off", "null"];

/// The flags that say what to check in a SQL database.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Checks")]
pub struct SqlArgs {
    /// Log in and run a query, even with no password
    #[arg(long)]
    login: bool,

    /// Only see that the server answers, even with a password
    #[arg(long, conflicts_with_all = ["login", "table", "query", "writable"], add = WeakensGate)]
    no_login: bool,

    /// This table or view exists; repeatable
    #[arg(long, value_name = "[SCHEMA.]NAME")]
    pub table: Vec<SqlTable>,

    /// This read-only query returns a row whose first value is not false, off, zero, empty or NULL
    #[arg(
        long,
        value_name = "SQL",
        allow_hyphen_values = true,
        value_parser = clap::builder::NonEmptyStringValueParser::new()
    )]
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

/// The first value of a query's first row.
pub enum FirstValue {
    NoRow,
    Null,
    Text(String),
}

impl FirstValue {
    /// The value of a column in a row that exists, where `None` is NULL.
    pub fn of_column(value: Option<String>) -> Self {
        value.map_or(Self::Null, Self::Text)
    }
}

impl SqlArgs {
    /// Handles a pasted call whose query is a command of the client itself, such as `\q`. One that
    /// shows only that a login passed becomes `--login`, and any other is an error.
    pub fn without_client_command(self) -> Result<Self, Invalid> {
        let Some(query) = &self.query else {
            return Ok(self);
        };
        let command = query.trim().to_lowercase();
        let only_logs_in =
            !command.is_empty() && LOGIN_COMMANDS.contains(&command.trim_end_matches(';'));
        if only_logs_in && self.expect.is_none() {
            return Ok(Self {
                query: None,
                login: true,
                ..self
            });
        }
        if command.starts_with('\\') || starts_with_keyword(&command, "use") {
            let hint =
                "to wait for a table, give --table; for a database, name it and give --login";
            return Err(Invalid::new("the query is a command of the client, not SQL").hint(hint));
        }
        Ok(self)
    }

    /// Adds `--login`, for a command of mysqladmin that needs a login.
    pub fn with_login(self) -> Self {
        Self {
            login: true,
            ..self
        }
    }

    /// Whether the probe logs in, or only sees that the server answers.
    pub fn logs_in(&self, has_password: bool) -> bool {
        let has_checks = self.writable || self.query.is_some() || !self.table.is_empty();
        !self.no_login && (has_password || self.login || has_checks)
    }

    /// Judges the result of `--query`, by `--expect` if that is given.
    pub fn judge(&self, first: &FirstValue) -> Result<(), Verdict> {
        let found = match first {
            FirstValue::Text(value) if self.accepts(value) => return Ok(()),
            FirstValue::Text(value) => excerpt(value.as_bytes()),
            FirstValue::Null => "NULL".into(),
            FirstValue::NoRow => "no row".into(),
        };
        let expected = match &self.expect {
            Some(wanted) => format!("\"{wanted}\""),
            None => "a true value".into(),
        };
        let message = format!("the query returned {found}, expected {expected}");
        let verdict = Verdict::absent(Reason::Mismatch, message);
        if matches!(first, FirstValue::NoRow) && self.expect.is_none() {
            return Err(verdict.hint("if it is enough that a table exists, give --table"));
        }
        Err(verdict)
    }

    fn accepts(&self, value: &str) -> bool {
        let Some(wanted) = &self.expect else {
            return !is_false(value);
        };
        // PostgreSQL prints a boolean as one letter.
        let is_same_boolean = matches!(
            (value, wanted.to_lowercase().as_str()),
            ("t", "true") | ("f", "false")
        );
        value == wanted || is_same_boolean
    }

    /// The ready message, which lists each check that passed.
    pub fn passed(&self, user: &str) -> String {
        let mut parts = vec![format!("logged in as \"{user}\"")];
        if self.writable {
            parts.push("writable".into());
        }
        for table in &self.table {
            parts.push(format!("table {table} exists"));
        }
        if self.query.is_some() {
            parts.push("the query passed".into());
        }
        parts.join(", ")
    }
}

/// Whether `value` is one of the ways in which a server prints "no" or zero.
fn is_false(value: &str) -> bool {
    let value = value.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    let is_false_word = FALSE_WORDS
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word));
    is_false_word || is_zero(value)
}

/// Whether `value` is the zero of some type, such as `0e0`, `$0.00`, `00:00:00` or `\x00`.
fn is_zero(value: &str) -> bool {
    let digits = value.strip_prefix(r"\x").unwrap_or(value);
    let has_only_zeros =
        digits.contains('0') && digits.chars().all(|c| c == '0' || !c.is_alphanumeric());
    has_only_zeros || value.parse() == Ok(0.0)
}

/// Whether a statement's first word is `keyword`.
pub fn starts_with_keyword(statement: &str, keyword: &str) -> bool {
    statement
        .split_whitespace()
        .next()
        .is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

/// The verdict on a wrong password. `code` is the server's code for the error.
pub fn password_rejected(user: &str, code: impl fmt::Display) -> Verdict {
    Verdict::misconfigured(
        Reason::Auth,
        format!("password rejected for user \"{user}\" ({code})"),
    )
    .hint("check the password, and that the user exists")
}

/// The verdict on a server that asks for a password when the call has none.
pub fn password_wanted(user: &str) -> Verdict {
    Verdict::misconfigured(
        Reason::Auth,
        format!("the server wants a password for user \"{user}\", and none was given"),
    )
    .hint("give --password env:NAME")
}

/// The verdict on a server that offers no TLS when the call requires it.
pub fn no_tls() -> Verdict {
    Verdict::misconfigured(
        Reason::Tls,
        "TLS is required, and the server does not support TLS",
    )
    .hint("turn it on in the server, or lower sslmode")
}

/// The verdict on a `--query` that can never pass, so that waiting would not help.
pub fn not_a_query(detail: impl fmt::Display) -> Verdict {
    Verdict::failed(Reason::Query, format!("--query: {detail}"))
        .hint("it must be one statement that only reads")
}

/// The verdict on a server that answers `SELECT 1` without a row.
pub fn no_row_for_select_one() -> Verdict {
    Verdict::not_yet(Reason::Protocol, "SELECT 1 returned no row")
}

/// The verdict on a server that gives no usable answer when asked whether it is read-only.
pub fn writability_unknown() -> Verdict {
    let message = "the server did not say whether it is writable";
    Verdict::not_yet(Reason::Protocol, message)
}

/// The name of a table or a view, as `--table` gives it, without any quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct SqlTable {
    pub schema: Option<String>,
    pub name: String,
}

impl SqlTable {
    /// The name as an unquoted `CREATE TABLE` may have stored it.
    pub fn lowercased(&self) -> Self {
        Self {
            schema: self.schema.as_deref().map(str::to_lowercase),
            name: self.name.to_lowercase(),
        }
    }

    /// The name for use in a statement. `identifier` quotes one part in the server's own way.
    pub fn to_sql(&self, identifier: fn(&str) -> String) -> String {
        let name = identifier(&self.name);
        match &self.schema {
            Some(schema) => format!("{}.{name}", identifier(schema)),
            None => name,
        }
    }

    /// The verdict that this table does not exist.
    pub fn missing(&self) -> Verdict {
        Verdict::absent(Reason::NotFound, format!("table {self} does not exist"))
    }
}

impl FromStr for SqlTable {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let table = match split_schema(text) {
            Some((schema, name)) => Self {
                schema: Some(without_quotes(schema).into()),
                name: without_quotes(name).into(),
            },
            None => Self {
                schema: None,
                name: without_quotes(text).into(),
            },
        };
        if table.name.is_empty() || table.schema.as_deref() == Some("") {
            Err("expected NAME or SCHEMA.NAME")
        } else {
            Ok(table)
        }
    }
}

/// Splits `SCHEMA.NAME` at its first dot. A dot within the schema's quotes does not count.
fn split_schema(text: &str) -> Option<(&str, &str)> {
    let after_quotes = split_quoted(text).map_or(text, |(_, after)| after);
    let (_, name) = after_quotes.split_once('.')?;
    let schema = text.strip_suffix(name)?.strip_suffix('.')?;
    Some((schema, name))
}

/// If `text` starts with a quoted identifier, gives what is inside the quotes and what is after.
fn split_quoted(text: &str) -> Option<(&str, &str)> {
    ['"', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.split_once(quote))
}

fn without_quotes(identifier: &str) -> &str {
    match split_quoted(identifier) {
        Some((inside, "")) => inside,
        _ => identifier,
    }
}

impl fmt::Display for SqlTable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(schema) = &self.schema {
            write!(formatter, "{schema}.")?;
        }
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
                Ok(SqlTable {
                    schema: schema.map(Into::into),
                    name: name.into()
                })
            );
        }
        assert!(
            ["", ".", "a.", ".a"]
                .iter()
                .all(|text| text.parse::<SqlTable>().is_err())
        );
    }
}
