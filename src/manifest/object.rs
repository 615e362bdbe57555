//! Reading an object whose fields may be missing, null, or of another type than they should be.

use std::fmt;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::kinds::Kind;

/// Kinds whose controller always writes `status.observedGeneration`.
const WORKLOADS: [&str; 4] = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"];
/// Argo CD keeps a hook with this until it has read the result.
const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub json: &'a Value,
    pub ignores_generation: bool,
}

#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a Value);

impl<'a> Object<'a> {
    pub fn new(json: &'a Value) -> Self {
        Self {
            json,
            ignores_generation: false,
        }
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

    /// The object's kind together with its group.
    pub fn group_kind(self) -> Kind<'a> {
        Kind::new(self.group(), self.kind())
    }

    /// The annotation's value, read as [`scalar`] reads it.
    pub fn annotation(self, key: &str) -> Option<String> {
        self.field("metadata.annotations").get(key).map(scalar)
    }

    pub fn is(self, group: &str, kind: &str) -> bool {
        self.kind() == kind && self.group() == group
    }

    pub fn is_being_deleted(self) -> bool {
        !self.field("metadata.deletionTimestamp").is_null()
    }

    /// It is being deleted, and is not a finished hook that is only kept for its result.
    pub fn is_going_away(self) -> bool {
        self.is_being_deleted()
            && !(self.has_finished() && self.list("metadata.finalizers") == [HOOK_FINALIZER])
    }

    /// It is a Job, a Pod or a Workflow that has run to its end.
    pub fn has_finished(self) -> bool {
        self.has_ended_with("Failed", &["Failed", "Error"]) || self.has_succeeded()
    }

    pub fn has_succeeded(self) -> bool {
        self.has_ended_with("Complete", &["Succeeded"])
    }

    fn has_ended_with(self, job_condition: &str, phases: &[&str]) -> bool {
        match (self.group(), self.kind()) {
            ("batch", "Job") => self.true_condition(job_condition).is_some(),
            ("", "Pod") | ("argoproj.io", "Workflow") => {
                phases.contains(&self.text("status.phase"))
            }
            _ => false,
        }
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.list("status.conditions")
            .iter()
            .map(Condition)
            .filter(|condition| !condition.name().is_empty())
    }

    /// The newest of that type. Of several that are equally new, one that is not `True`.
    pub fn condition(self, name: &str) -> Option<Condition<'a>> {
        self.newest(name)
            .min_by_key(|condition| condition.has_status("True"))
    }

    pub fn true_condition(self, name: &str) -> Option<Condition<'a>> {
        self.newest(name)
            .find(|condition| condition.has_status("True"))
    }

    /// Some controllers add a condition in place of changing the one that is there.
    fn newest(self, name: &str) -> impl Iterator<Item = Condition<'a>> {
        let named = move || {
            self.conditions()
                .filter(move |condition| condition.name().eq_ignore_ascii_case(name))
        };
        let newest = named().map(Condition::recency).max();
        named().filter(move |condition| Some(condition.recency()) == newest)
    }

    /// For a message about a condition that is missing.
    pub fn conditions_present(self) -> String {
        let present = crate::base::text::list(
            self.conditions()
                .map(|condition| format!("{}={}", condition.name(), condition.status())),
            8,
            ", ",
        );
        if present.is_empty() {
            "it has no conditions".into()
        } else {
            format!("it has {present}")
        }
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

    /// A condition's own generation outranks that of the status, as in `kubectl wait`.
    pub fn staleness_of(self, condition: Condition<'_>) -> Option<String> {
        match condition.generation() {
            None => self.staleness(),
            observed => self.lag(&format!("{} condition", condition.name()), observed),
        }
    }

    fn lag(self, what: &str, observed: Option<i64>) -> Option<String> {
        let (observed, generation) = observed.zip(self.number("metadata.generation"))?;
        (observed < generation && !self.ignores_generation).then(|| {
            format!(
                "its {what} is from generation {observed}, and it is at generation {generation}"
            )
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

    fn generation(self) -> Option<i64> {
        number(&self.0["observedGeneration"])
    }

    fn recency(self) -> (Option<i64>, Option<Timestamp>) {
        let times =
            ["lastTransitionTime", "lastUpdateTime"].map(|field| self.text(field).parse().ok());
        (self.generation(), times.into_iter().flatten().max())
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

/// The text of a string, or of a number or a boolean that was meant as one and lacks its quotes.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}
