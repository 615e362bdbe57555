//! Expanding one value, so that a variable's text stays text wherever it lands.

use super::Expansion;
use super::template::{self, Part};
use crate::base::invalid::Invalid;
use crate::base::secret::{self, is_sensitive_name};
use crate::base::variable::trimmed;
use crate::cli::typos::is_unfinished;
use crate::inputs::{Inputs, Variable};

/// What makes a value a reference to another, or marks it as none.
const PREFIXES: [&str; 4] = ["env:", "file:", "text:", "@"];
/// `AUTH_HOST` and `SECRET_NAME` say where something is.
const HARMLESS_ENDINGS: [&str; 10] =
    ["_ADDR", "_DIR", "_FILE", "_HOST", "_NAME", "_NAMESPACE", "_PATH", "_PORT", "_URL", "_USER"];

/// How the probe will read the value.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// It is in every log line.
    Printed,
    /// It may be `env:NAME` or `file:PATH`.
    Source,
    /// A user, a password, both, or a token.
    Credential,
    Header,
    /// A target of `dns`, among which dig has `@SERVER` and `+OPTION`.
    DnsName,
    /// It is split into a program's arguments.
    CommandLine,
}

impl Expansion {
    /// `None` for a credential that comes out empty.
    pub(super) fn value(
        &mut self,
        typed: &str,
        kind: Kind,
        inputs: &Inputs,
    ) -> Result<Option<String>, Invalid> {
        let parts = template::parse(typed)?;
        let outline = outline(&parts);
        let mut text = String::new();
        let mut done = 0;
        for part in &parts {
            let value = self.text_of(part, inputs)?;
            let (before, after) = outline.split_at(done);
            done += outline_of(part).len();
            text += &match part {
                Part::Text(_) => value,
                Part::Variable { .. } => {
                    let is_login = is_in_login(before, after);
                    let is_expected = is_login || kind == Kind::Credential || follows_secret_name(before);
                    self.remember(part, &value, is_expected);
                    escaped(value, kind, before, is_login)
                }
            };
        }
        if kind == Kind::Printed && parts.iter().any(names_secret) {
            return Err(Invalid::new("it is printed, so it cannot hold a secret"));
        } else if kind == Kind::DnsName && text.starts_with(['@', '+']) && outline.starts_with(VARIABLE) {
            return Err(Invalid::new("a name cannot start with @ or +").hint("for a server, write @${NAME}"));
        } else if !outline.contains(VARIABLE) {
            return Ok(Some(text));
        }
        let is_empty = match kind {
            Kind::Credential => ["", ":"].contains(&text.as_str()),
            Kind::Header => {
                is_unfinished(text.trim_end()) && text.split(':').next().is_some_and(is_sensitive_name)
            }
            _ => false,
        };
        let became_reference = has_prefix(&text) && !has_prefix(&outline);
        let prefix = if became_reference && matches!(kind, Kind::Source | Kind::DnsName | Kind::Credential) {
            "text:"
        } else {
            ""
        };
        Ok((!is_empty).then(|| format!("{prefix}{}", without_empty_login(text))))
    }

    fn text_of(&mut self, part: &Part, inputs: &Inputs) -> Result<String, Invalid> {
        let (name, default) = match part {
            Part::Text(text) => return Ok(text.clone()),
            Part::Variable { name, default } => (name, default),
        };
        let value = match inputs.raw_variable(name) {
            Variable::Unset if default.is_none() => return Err(Invalid::new(format!("{name} is not set"))),
            Variable::Unset => None,
            Variable::Set(value) if value.to_str().is_none() => {
                return Err(Invalid::new(format!("{name} is not UTF-8")));
            }
            Variable::Set(value) => trimmed(&value),
            Variable::Unknown => {
                self.met_unknown = true;
                // As the linter writes a variable.
                Some(format!("$({name})"))
            }
        };
        value.map_or_else(|| default.iter().flatten().map(|part| self.text_of(part, inputs)).collect(), Ok)
    }

    /// Where a secret is expected, the probe keeps it out of its own messages.
    fn remember(&mut self, part: &Part, value: &str, is_expected: bool) {
        if names_secret(part) {
            secret::remember(value);
            if !is_expected {
                self.secrets.add(value);
            }
        }
    }
}

/// Stands for a variable in an outline.
const VARIABLE: &str = "\0";

/// The value as it was typed, without what its variables hold.
fn outline(parts: &[Part]) -> String {
    parts.iter().map(outline_of).collect()
}

fn outline_of(part: &Part) -> &str {
    match part {
        Part::Text(text) => text,
        Part::Variable { .. } => VARIABLE,
    }
}

fn names_secret(part: &Part) -> bool {
    let Part::Variable { name, default } = part else { return false };
    is_sensitive_name(name) && !HARMLESS_ENDINGS.iter().any(|ending| name.to_uppercase().ends_with(ending))
        || default.iter().flatten().any(names_secret)
}

/// Between the `://` and the `@` of a URL.
fn is_in_login(before: &str, after: &str) -> bool {
    before.rsplit_once("://").is_some_and(|(_, rest)| !rest.contains(['/', '@', '?']))
        && after.split(['/', '?']).next().is_some_and(|authority| authority.contains('@'))
}

/// As in `password=${PASSWORD}`.
fn follows_secret_name(before: &str) -> bool {
    let name = before.trim_end_matches(['"', '\'']).strip_suffix('=');
    name.and_then(|name| name.rsplit([' ', ';', '&', '?']).next()).is_some_and(is_sensitive_name)
}

fn has_prefix(text: &str) -> bool {
    PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

fn escaped(mut value: String, kind: Kind, before: &str, is_login: bool) -> String {
    if is_login {
        // `%` stays, so a password that was encoded for a shell's URL works here too.
        for delimiter in "/?#@,[]\\ ".chars() {
            value = value.replace(delimiter, &format!("%{:02X}", delimiter as u8));
        }
    }
    match kind {
        Kind::CommandLine => {
            let open = open_quote(before).map(String::from).unwrap_or_default();
            format!("{open}'{}'{open}", value.replace('\'', r"'\''"))
        }
        Kind::Credential | Kind::Header
            if before.trim_end().ends_with(':') && !before.ends_with("text:") && has_prefix(&value) =>
        {
            format!("text:{value}")
        }
        _ => value,
    }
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

/// `redis://:@cache` and `postgres://app:@db` have no password.
fn without_empty_login(text: String) -> String {
    let Some((scheme, rest)) = text.split_once("://") else { return text };
    match rest.split_once('@').filter(|(login, _)| !login.contains(['/', '?'])) {
        Some(("" | ":", rest)) => format!("{scheme}://{rest}"),
        Some((login, rest)) => format!(
            "{scheme}://{}@{rest}",
            login.strip_suffix(':').filter(|user| !user.contains(':')).unwrap_or(login)
        ),
        None => text,
    }
}
