//! Where in a value a variable stands, and how its text is escaped there.

use super::value::Kind;
use crate::base::invalid::Invalid;
use crate::base::secret::is_sensitive_name;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// Between the `://` and the `@` of a URL.
    Login,
    /// After `name=` in a URL's query.
    Query {
        is_secret: bool,
    },
    /// After `password=` in a connection string.
    Password {
        is_quoted: bool,
    },
    /// In the command line of `exec`, perhaps inside a quote.
    Command {
        quote: Option<char>,
    },
    Other,
}

impl Place {
    /// `before` and `after` are the typed text on either side of the variable.
    pub fn of(kind: Kind, before: &str, after: &str) -> Self {
        let unquoted = before.trim_end_matches(['"', '\'']);
        let key = unquoted
            .strip_suffix('=')
            .and_then(|text| text.rsplit([' ', ';', ',', '&', '?']).next());
        let is_secret = key.is_some_and(is_sensitive_name);
        let is_in_login = before
            .rsplit_once("://")
            .is_some_and(|(_, rest)| !rest.contains(['/', '@', '?']))
            && after
                .split(['/', '?'])
                .next()
                .is_some_and(|authority| authority.contains('@'));
        match kind {
            Kind::CommandLine => Self::Command {
                quote: open_quote(before),
            },
            Kind::Target | Kind::Source if is_in_login => Self::Login,
            Kind::Target if key.is_some() && before.contains('?') => Self::Query { is_secret },
            Kind::Target if is_secret => Self::Password {
                is_quoted: unquoted != before,
            },
            _ => Self::Other,
        }
    }

    /// Whether the probe expects a secret here, and so does not print it.
    pub fn is_hidden(self) -> bool {
        matches!(
            self,
            Self::Login | Self::Query { is_secret: true } | Self::Password { .. }
        )
    }

    pub fn escape(self, value: String) -> Result<String, Invalid> {
        Ok(match self {
            Self::Login => percent_encoded(value, "/?#@,;[]\\ "),
            Self::Query { .. } => percent_encoded(value, "&#+; "),
            // Each syntax of connection strings has its own escapes.
            Self::Password { is_quoted }
                if value.contains(['\'', '"', '\\'])
                    || !is_quoted && value.contains([' ', ';', ',']) =>
            {
                return Err(Invalid::new(
                    "the password has a character that is special in a connection string",
                )
                .hint("give it with --password"));
            }
            Self::Command { quote } => {
                let quote = quote.map(String::from).unwrap_or_default();
                format!("{quote}'{}'{quote}", value.replace('\'', r"'\''"))
            }
            Self::Password { .. } | Self::Other => value,
        })
    }
}

/// `%` stays, so a value that was already encoded for a shell's URL works too.
fn percent_encoded(value: String, delimiters: &str) -> String {
    delimiters.bytes().fold(value, |value, byte| {
        value.replace(char::from(byte), &format!("%{byte:02X}"))
    })
}

/// The quote that is still open at the end of a command line.
fn open_quote(line: &str) -> Option<char> {
    let is_closed_by = |end: &str| shell_words::split(&format!("{line}{end}")).is_ok();
    if is_closed_by("") {
        None
    } else if is_closed_by("'") {
        Some('\'')
    } else {
        Some('"')
    }
}
