//! Reading an object whose fields may be missing, null, or of another type than they should be.

use std::fmt;

use serde_json::Value;

/// Kinds whose controller always writes `status.observedGeneration`.
const WORKLOADS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"];

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub json: &'a Value,
    pub ignores_generation: bool,
}

#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a Value);

impl<'a> Object<'a> {
    pub fn new(json: &'a Value) -> Self {
        Self { json, ignores_generation: false }
    }

    /// `path` is dotted, as in `status.phase`.
    pub fn field(self, path: &str) -> &'a Value {
        path.split('.').fold(self.json, |value, name| &value[name])
    }

    pub fn text(self, path: &str) -> &'a str {
        self.field(path).as_str().unwrap_or_default()
    }

    pub fn number(self, path: &str) -> Option<i64> {
        number(self.field(path))
    }

    pub fn count(self, path: &str) -> i64 {
        self.number(path).unwrap_or_default()
    }

    pub fn list(self, path: &str) -> &'a [Value] {
        self.field(path).as_array().map_or(&[], Vec::as_slice)
    }

    pub fn kind(self) -> &'a str {
        self.text("kind")
    }

    pub fn name(self) -> &'a str {
        self.text("metadata.name")
    }

    pub fn group(self) -> &'a str {
        match self.text("apiVersion").split_once('/') {
            Some(("extensions", _)) if WORKLOADS.contains(&self.kind()) => "apps",
            Some((group, _)) => group,
            None => "",
        }
    }

    pub fn is(self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    pub fn is_being_deleted(self) -> bool {
        !self.field("metadata.deletionTimestamp").is_null()
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.list("status.conditions").iter().map(Condition).filter(|condition| !condition.name().is_empty())
    }

    pub fn condition(self, name: &str) -> Option<Condition<'a>> {
        self.conditions().find(|condition| condition.name().eq_ignore_ascii_case(name))
    }

    pub fn true_condition(self, name: &str) -> Option<Condition<'a>> {
        self.conditions()
            .find(|condition| condition.name().eq_ignore_ascii_case(name) && condition.has_status("True"))
    }

    /// For a message about a condition that is missing.
    pub fn conditions_present(self) -> String {
        let present = crate::base::text::list(
            self.conditions().map(|condition| format!("{}={}", condition.name(), condition.status())),
            8,
            ", ",
        );
        if present.is_empty() { "it has no conditions".into() } else { format!("it has {present}") }
    }

    /// Says so if the status is about an older generation than the spec.
    pub fn staleness(self) -> Option<String> {
        let is_workload = self.group() == "apps" && WORKLOADS.contains(&self.kind());
        match self.number("status.observedGeneration") {
            None if is_workload && !self.ignores_generation => {
                Some("its controller has not seen it yet".into())
            }
            observed => self.lag("status", observed),
        }
    }

    pub fn staleness_of(self, condition: Condition<'_>) -> Option<String> {
        self.lag(&format!("{} condition", condition.name()), number(&condition.0["observedGeneration"]))
    }

    fn lag(self, what: &str, observed: Option<i64>) -> Option<String> {
        let (observed, generation) = observed.zip(self.number("metadata.generation"))?;
        (observed < generation && !self.ignores_generation).then(|| {
            format!("its {what} is from generation {observed}, and it is at generation {generation}")
        })
    }
}

impl<'a> Condition<'a> {
    pub fn name(self) -> &'a str {
        self.text("type")
    }

    pub fn reason(self) -> &'a str {
        self.text("reason")
    }

    pub fn status(self) -> &'a str {
        match self.0["status"].as_bool() {
            Some(true) => "True",
            Some(false) => "False",
            None => self.text("status"),
        }
    }

    pub fn has_status(self, status: &str) -> bool {
        self.status().eq_ignore_ascii_case(status)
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
        match self.text("message") {
            "" => Ok(()),
            message => write!(formatter, ": {message}"),
        }
    }
}

fn number(value: &Value) -> Option<i64> {
    value
        .as_i64()
        .or_else(|| value.as_f64().map(|number| number as i64))
        .or_else(|| value.as_str()?.parse().ok())
}
