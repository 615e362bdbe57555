//! Checking a document against an expression, and saying why it fails.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use super::comparison::Comparison;
use super::document::{self, DocumentError};
use super::path::JsonPath;
use super::syntax::path_end;
use crate::base::quote::{excerpt, quote};
use crate::base::secret::is_sensitive_name;
use crate::base::text::{count, unquoted};

const MAX_BYTES: usize = 4096;

/// A JSONPath with a comparison, such as `.status.replicas>=2`. It holds if the path matches
/// something, and every match passes the comparison.
#[derive(Clone)]
pub struct Expression {
    path: JsonPath,
    comparison: Comparison,
    /// The operator and the value as they were written, for messages.
    comparison_text: String,
    one_match_is_enough: bool,
}

/// The reason why an expression does not hold. [`Expression::describe`] makes a message of it.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    /// What stood at the path, fit to print; `None` if nothing did.
    found: Option<String>,
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!(
                "an expression may be at most {MAX_BYTES} bytes long"
            ));
        }
        let (path, comparison_text) = text.split_at(path_end(text)?);
        let comparison = Comparison::parse(comparison_text)?;
        Ok(Self {
            path: JsonPath::parse(unquoted(path))?,
            comparison,
            comparison_text: comparison_text.to_owned(),
            one_match_is_enough: false,
        })
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.comparison {
            Comparison::IsSet => write!(formatter, "{} to be set", self.path.text),
            _ => write!(formatter, "{}{}", self.path.text, self.comparison_text),
        }
    }
}

impl Expression {
    /// Makes it hold if any one match passes. That suits an expression that detects a failure,
    /// since one failed item among many is enough.
    pub fn for_any_match(self) -> Self {
        Self {
            one_match_is_enough: true,
            ..self
        }
    }

    /// The path, as it was written.
    pub fn path(&self) -> &str {
        &self.path.text
    }

    /// The top-level member that the path leads into, if there is only one.
    pub fn first_name(&self) -> Option<&str> {
        self.path.trunk.first().map(String::as_str)
    }

    /// The plain names that the path starts with. Nothing outside the value that they lead to is
    /// read.
    pub fn trunk(&self) -> &[String] {
        &self.path.trunk
    }

    pub fn check(&self, document: &Value) -> Result<(), Mismatch> {
        let mut names = self.trunk().iter();
        let branch = names.try_fold(document, |value, name| value.get(name));
        self.check_branch(branch)
    }

    /// As [`Self::check`], but builds only the part of `json` that the path leads into.
    pub fn check_text(&self, json: &[u8]) -> Result<Result<(), Mismatch>, DocumentError> {
        let branch = document::branch(json, self.trunk())?;
        Ok(self.check_branch(branch.as_ref()))
    }

    /// The message for a mismatch. It leaves out a value whose name suggests a secret.
    pub fn describe(&self, mismatch: Mismatch) -> String {
        let path = self.path();
        let last_name = path.rsplit(['.', '[']).next().unwrap_or_default();
        match mismatch.found {
            None => format!("expected {self}, found nothing at that path"),
            Some(_) if is_sensitive_name(last_name) => {
                format!("{path} does not have the expected value")
            }
            Some(found) => format!("expected {self}, found {found}"),
        }
    }

    /// `branch` is the value that the trunk leads to.
    fn check_branch(&self, branch: Option<&Value>) -> Result<(), Mismatch> {
        let matches = branch.map_or_else(Vec::new, |branch| self.path.matches_in(branch));
        if matches.is_empty() {
            return Err(Mismatch { found: None });
        }
        let passes = |value: &Value| self.comparison.passes(value);
        if self.one_match_is_enough && matches.iter().copied().any(passes) {
            return Ok(());
        }
        match matches.into_iter().find(|value| !passes(value)) {
            Some(failing) => Err(Mismatch {
                found: Some(sketch(failing)),
            }),
            None => Ok(()),
        }
    }
}

/// A list or an object is not spelt out: it may be huge, and may hold secrets.
fn sketch(found: &Value) -> String {
    match found {
        Value::Array(items) => format!("a list of {}", items.len()),
        Value::Object(members) => format!("an object of {}", count(members.len(), "member")),
        Value::String(text) if text.is_empty() => "\"\"".into(),
        Value::String(text) => excerpt(text.as_bytes()),
        other => quote(other),
    }
}
