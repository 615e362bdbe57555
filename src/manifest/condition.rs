//! Reading one of an object's conditions.

use std::fmt;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::scalars::integer;

/// An item of `status.conditions`. A field that is missing reads as empty.
#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a Value);

/// How new a condition is. The generation counts before the time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Recency {
    generation: Option<i64>,
    time: Option<Timestamp>,
}

impl<'a> Condition<'a> {
    /// Its `type`, such as `Ready`.
    pub fn name(self) -> &'a str {
        self.text("type")
    }

    pub fn reason(self) -> &'a str {
        self.text("reason")
    }

    pub fn message(self) -> &'a str {
        self.text("message")
    }

    /// Some controllers write a boolean, which reads as `True` or `False`.
    pub fn status(self) -> &'a str {
        match self.0["status"].as_bool() {
            Some(true) => "True",
            Some(false) => "False",
            None => self.text("status"),
        }
    }

    /// Compares without regard to case, as `kubectl wait` does.
    pub fn has_status(self, status: &str) -> bool {
        self.status().eq_ignore_ascii_case(status)
    }

    /// The generation of the object that this condition is about, if it says.
    pub(super) fn generation(self) -> Option<i64> {
        integer(&self.0["observedGeneration"])
    }

    pub(super) fn recency(self) -> Recency {
        let time = |field| self.text(field).parse::<Timestamp>().ok();
        Recency {
            generation: self.generation(),
            time: time("lastTransitionTime").max(time("lastUpdateTime")),
        }
    }

    fn text(self, field: &str) -> &'a str {
        self.0[field].as_str().unwrap_or_default()
    }
}

/// `Ready=False (Reason): message`.
impl fmt::Display for Condition<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.name(), self.status())?;
        if !self.reason().is_empty() {
            write!(formatter, " ({})", self.reason())?;
        }
        match self.message() {
            "" => Ok(()),
            message => write!(formatter, ": {message}"),
        }
    }
}
