//! `PATH` or `PATH OP VALUE`: an assertion about a JSON document.

mod document;
mod path;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde_json::Value;

pub use self::document::{DocumentError, max_tree_bytes};
use self::path::Path;
use crate::base::pattern::Pattern;
use crate::base::quote::{excerpt, quote};
use crate::base::text::unquoted;

const MAX_BYTES: usize = 4096;

#[derive(Clone)]
pub struct Expression {
    path: Path,
    test: Test,
    /// The operator and value, for messages.
    demand: String,
    one_match_is_enough: bool,
}

#[derive(Clone)]
enum Test {
    Present,
    Equals(String),
    Differs(String),
    /// The orderings that pass.
    Compares(String, &'static [Ordering]),
    Matches(Pattern),
}

/// What stood at the path, fit to print; `None` if nothing did.
#[derive(Debug, PartialEq)]
pub struct Mismatch(Option<String>);

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!(
                "an expression may be at most {MAX_BYTES} bytes long"
            ));
        }
        let (path, demand) = text.split_at(path::end(text)?);
        let operator = ["==", "!=", ">=", "<=", "=~", "=", ">", "<"]
            .into_iter()
            .find(|operator| demand.starts_with(operator));
        let value = unquoted(&demand[operator.map_or(0, str::len)..]).to_owned();
        let operand = demand[operator.map_or(0, str::len)..].trim();
        if operand.starts_with(['=', '~']) || operator == Some("=~") && value.is_empty() {
            return Err("the operator is mistyped or lacks its value; put quotes around a value that starts with = or ~".into());
        }
        let compares = |passing| match number(&value) {
            Some(_) => Ok(Test::Compares(value.clone(), passing)),
            None => Err("after <, <=, > or >= there must be a number".to_owned()),
        };
        let test = match operator {
            None if demand.is_empty() => Test::Present,
            None => return Err("the operator must be =, !=, >=, <=, >, < or =~".into()),
            Some("=~") => Test::Matches(value.parse()?),
            Some("!=") => Test::Differs(value),
            Some(">=") => compares(&[Ordering::Greater, Ordering::Equal])?,
            Some("<=") => compares(&[Ordering::Less, Ordering::Equal])?,
            Some(">") => compares(&[Ordering::Greater])?,
            Some("<") => compares(&[Ordering::Less])?,
            Some(_) => Test::Equals(value),
        };
        Ok(Self {
            path: Path::parse(unquoted(path))?,
            test,
            demand: demand.to_owned(),
            one_match_is_enough: false,
        })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.test {
            Test::Present => write!(formatter, "{} to be set", self.path.text),
            _ => write!(formatter, "{}{}", self.path.text, self.demand),
        }
    }
}

impl Expression {
    /// For a failure: one failed item among many is one.
    pub fn for_any_match(self) -> Self {
        Self {
            one_match_is_enough: true,
            ..self
        }
    }

    pub fn path(&self) -> &str {
        &self.path.text
    }

    pub fn first_name(&self) -> Option<&str> {
        self.path.trunk.first().map(String::as_str)
    }

    /// The path's leading plain names. Nothing outside them is read.
    pub fn trunk(&self) -> &[String] {
        &self.path.trunk
    }

    pub fn check(&self, document: &Value) -> Result<(), Mismatch> {
        self.check_branch(
            self.path
                .trunk
                .iter()
                .try_fold(document, |value, name| value.get(name)),
        )
    }

    /// Builds only the part of `json` that the path leads into.
    pub fn check_text(&self, json: &[u8]) -> Result<Result<(), Mismatch>, DocumentError> {
        Ok(self.check_branch(document::branch(json, &self.path.trunk)?.as_ref()))
    }

    pub fn describe(&self, Mismatch(found): Mismatch) -> String {
        let is_sensitive = self
            .path
            .text
            .rsplit(['.', '['])
            .next()
            .is_some_and(crate::base::secret::is_sensitive_name);
        match found {
            None => format!("expected {self}, found nothing at that path"),
            Some(_) if is_sensitive => {
                format!("{} does not have the expected value", self.path.text)
            }
            Some(found) => format!("expected {self}, found {found}"),
        }
    }

    fn check_branch(&self, branch: Option<&Value>) -> Result<(), Mismatch> {
        let matches = branch
            .map(|branch| self.path.matches_in(branch))
            .unwrap_or_default();
        if self.one_match_is_enough && matches.iter().any(|found| self.test.passes(found)) {
            return Ok(());
        }
        match matches.iter().find(|found| !self.test.passes(found)) {
            Some(found) => Err(Mismatch(Some(sketch(found)))),
            None if matches.is_empty() => Err(Mismatch(None)),
            None => Ok(()),
        }
    }
}

impl Test {
    fn passes(&self, found: &Value) -> bool {
        let text = || {
            found
                .as_str()
                .map_or_else(|| found.to_string(), str::to_owned)
        };
        // A string is equal only letter for letter: version "1.10" is not "1.1".
        let equals = |wanted: &str| {
            text() == wanted
                || found.is_number() && compare(&text(), wanted) == Some(Ordering::Equal)
        };
        match self {
            Self::Present => match found {
                Value::Null | Value::Bool(false) => false,
                Value::String(text) => !text.is_empty(),
                Value::Array(items) => !items.is_empty(),
                Value::Object(members) => !members.is_empty(),
                Value::Bool(true) | Value::Number(_) => true,
            },
            Self::Equals(wanted) => equals(wanted),
            Self::Differs(unwanted) => !equals(unwanted),
            Self::Compares(bound, passing) => {
                compare(&text(), bound).is_some_and(|order| passing.contains(&order))
            }
            Self::Matches(pattern) => pattern.is_match(text().as_bytes()),
        }
    }
}

fn compare(left: &str, right: &str) -> Option<Ordering> {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A list or an object is not spelt out: it may be huge, and may hold secrets.
fn sketch(found: &Value) -> String {
    match found {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(members) => {
            format!(
                "an object of {}",
                crate::base::text::count(members.len(), "member")
            )
        }
        Value::String(text) => {
            if text.is_empty() {
                "\"\"".into()
            } else {
                excerpt(text.as_bytes())
            }
        }
        other => quote(other),
    }
}
