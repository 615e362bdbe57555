//! Expanding one value.

use super::Expansion;
use super::place::Place;
use super::secrets::names_secret;
use super::template::{self, Part};
use crate::base::invalid::Invalid;
use crate::base::secret::{self, is_sensitive_name};
use crate::base::source::PREFIXES;
use crate::base::variable::trimmed;
use crate::inputs::{Inputs, Variable};
use crate::lint::STAND_IN;

/// Stands for a variable in the typed text.
const VARIABLE: &str = "\0";

/// How the probe will read the value.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Plain,
    /// It is in every log line.
    Label,
    /// It may be `env:NAME` or `file:PATH`.
    Source,
    /// A source that is an address or a connection string.
    Target,
    /// A target of `dns`, among which dig has `@SERVER` and `+OPTION`.
    DnsName,
    /// A user, a password, both, or a token.
    Credential,
    Header,
    /// It is split into a program's arguments.
    CommandLine,
}

impl Expansion {
    /// `None` for a credential that comes out empty.
    pub(super) fn value(
        &mut self,
        raw: &str,
        kind: Kind,
        inputs: &Inputs,
    ) -> Result<Option<String>, Invalid> {
        let parts = template::parse(raw)?;
        let typed: String = parts.iter().map(typed_text).collect();
        let (mut text, mut at, mut are_all_empty) = (String::new(), 0, true);
        for part in &parts {
            let value = self.text_of(part, kind, inputs)?;
            let (before, after) = typed.split_at(at);
            at += typed_text(part).len();
            let Part::Variable { name, default } = part else {
                text += &value;
                continue;
            };
            let place = Place::of(kind, before, after);
            let is_credential = kind == Kind::Credential || place.is_hidden();
            if names_secret(part) {
                secret::remember(&value);
                if !is_credential {
                    self.secrets.add(&value);
                }
            }
            are_all_empty &= value.is_empty();
            if value.is_empty() && default.is_none() {
                if typed == VARIABLE && !is_credential {
                    return Err(Invalid::new(format!("{name} is empty")));
                }
                self.warnings.push(format!(
                    "{name} is empty; write ${{{name}:-}} if that is meant"
                ));
            }
            text += &place.escape(value).map_err(|problem| problem.about(name))?;
        }
        match kind {
            _ if !typed.contains(VARIABLE) => Ok(Some(text)),
            Kind::Label if parts.iter().any(names_secret) => {
                Err(Invalid::new("it is printed, so it cannot hold a secret"))
            }
            Kind::DnsName if text.starts_with(['@', '+']) && typed.starts_with(VARIABLE) => {
                Err(Invalid::new("a name cannot start with @ or +")
                    .hint("for a server, write @${NAME}"))
            }
            Kind::Credential if ["", ":"].contains(&text.as_str()) => Ok(None),
            Kind::Header
                if are_all_empty && text.split(':').next().is_some_and(is_sensitive_name) =>
            {
                Ok(None)
            }
            Kind::Target | Kind::Source => Ok(Some(literal(&without_empty_login(text), &typed))),
            Kind::DnsName => Ok(Some(literal(&text, &typed))),
            Kind::Credential
                if !starts_with_prefix(&typed)
                    && !typed.contains(":env:")
                    && !typed.contains(":file:") =>
            {
                let is_reference = starts_with_prefix(&text)
                    || text
                        .split_once(':')
                        .is_some_and(|(_, password)| starts_with_prefix(password));
                Ok(Some(if is_reference {
                    format!("text:{text}")
                } else {
                    text
                }))
            }
            Kind::Credential | Kind::Header => Ok(Some(with_literal_last_half(text, &typed))),
            Kind::Plain | Kind::Label | Kind::CommandLine => Ok(Some(text)),
        }
    }

    fn text_of(&mut self, part: &Part, kind: Kind, inputs: &Inputs) -> Result<String, Invalid> {
        let (name, default) = match part {
            Part::Text(text) => return Ok(text.clone()),
            Part::Variable { name, default } => (name, default),
        };
        let value = match inputs.raw_variable(name) {
            Variable::Unset if default.is_none() => {
                return Err(Invalid::new(format!("{name} is not set")));
            }
            Variable::Unset => None,
            Variable::Set(value) if value.to_str().is_none() => {
                return Err(Invalid::new(format!("{name} is not UTF-8")));
            }
            Variable::Set(value) => trimmed(&value),
            Variable::Unknown => {
                self.has_unknown_variable = true;
                // The linter reads both. Only the first passes for a duration or a number.
                Some(if kind == Kind::Plain {
                    STAND_IN.into()
                } else {
                    format!("$({name})")
                })
            }
        };
        value.map_or_else(
            || {
                default
                    .iter()
                    .flatten()
                    .map(|part| self.text_of(part, kind, inputs))
                    .collect()
            },
            Ok,
        )
    }
}

fn typed_text(part: &Part) -> &str {
    match part {
        Part::Text(text) => text,
        Part::Variable { .. } => VARIABLE,
    }
}

/// curl has `@PATH` for a file.
fn starts_with_prefix(text: &str) -> bool {
    text.starts_with('@') || PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

/// Puts `text:` before a prefix that came from a variable.
fn literal(text: &str, typed: &str) -> String {
    if starts_with_prefix(text) && !starts_with_prefix(typed) {
        format!("text:{text}")
    } else {
        text.into()
    }
}

/// The same for the value in `NAME: VALUE`, and the password in `USER:PASSWORD`.
fn with_literal_last_half(text: String, typed: &str) -> String {
    match (halves(&text), halves(typed)) {
        (Some((first, last)), typed) if !text.starts_with("text:") => {
            let (value, typed) = (last.trim_start(), typed.unwrap_or_default().1.trim_start());
            format!(
                "{first}:{}{}",
                &last[..last.len() - value.len()],
                literal(value, typed)
            )
        }
        _ => text,
    }
}

/// The first half may itself be `env:NAME`.
fn halves(text: &str) -> Option<(&str, &str)> {
    let skipped = PREFIXES
        .iter()
        .find(|prefix| text.starts_with(*prefix))
        .map_or(0, |prefix| prefix.len());
    text[skipped..]
        .find(':')
        .map(|at| (&text[..skipped + at], &text[skipped + at + 1..]))
}

/// `redis://:@cache` and `postgres://app:@db` have no password.
fn without_empty_login(text: String) -> String {
    let Some((scheme, rest)) = text.split_once("://") else {
        return text;
    };
    match rest
        .split_once('@')
        .filter(|(login, _)| !login.contains(['/', '?']))
    {
        Some(("" | ":", rest)) => format!("{scheme}://{rest}"),
        Some((login, rest)) => format!(
            "{scheme}://{}@{rest}",
            login
                .strip_suffix(':')
                .filter(|user| !user.contains(':'))
                .unwrap_or(login)
        ),
        None => text,
    }
}
