//! One `--for` or `--fail-on`, and whether it holds for an object.

use std::str::FromStr;

use serde_json::{Value, json};

use crate::base::quote::quote;
use crate::base::text::{list, unquoted};
use crate::base::verdict::{Reason, Status, Verdict};
use crate::health::{self, Scripts, State};
use crate::jsonpath::Expression;
use crate::manifest::{Condition, Fields, Object};

const STALE_HINT: &str =
    "is its controller running? If it never updates observedGeneration, give --ignore-generation";
const KEY_FIELDS: [&str; 2] = ["data", "binaryData"];

#[derive(Clone)]
pub enum Want {
    Healthy,
    Condition { name: String, status: String },
    JsonPath(Expression),
    Key(String),
    Create,
    Delete,
}

impl FromStr for Want {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, rest) = text.trim().split_once('=').unwrap_or((text.trim(), ""));
        let (name, status) = rest.split_once('=').unwrap_or((rest, "True"));
        match (word.to_lowercase().as_str(), unquoted(rest)) {
            ("healthy", "") => Ok(Self::Healthy),
            ("create", "") => Ok(Self::Create),
            ("delete", "") => Ok(Self::Delete),
            ("jsonpath", _) => rest.parse().map(Self::JsonPath),
            ("key", key) if !key.is_empty() && !key.contains('=') => Ok(Self::Key(key.into())),
            ("condition", _) if !name.is_empty() && !status.is_empty() => {
                Ok(Self::Condition { name: unquoted(name).into(), status: unquoted(status).into() })
            }
            _ => {
                Err("expected healthy, condition=TYPE[=STATUS], jsonpath=EXPR, key=NAME, create or delete"
                    .into())
            }
        }
    }
}

impl Want {
    pub fn parse_failure(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(want @ Self::Condition { .. }) => Ok(want),
            Ok(Self::JsonPath(expression)) => Ok(Self::JsonPath(expression.for_any_match())),
            Err(problem) if text.starts_with("jsonpath=") => Err(problem),
            _ => Err("expected condition=TYPE[=STATUS] or jsonpath=EXPR".into()),
        }
    }

    /// What holds, or why it does not.
    pub fn check(&self, object: Object<'_>, scripts: &Scripts) -> Result<Verdict, Verdict> {
        match self {
            Self::Healthy => healthy(object, scripts),
            Self::Condition { name, status } => condition(object, name, status).map(Verdict::ready),
            Self::JsonPath(expression) => json_path(object, expression).map(Verdict::ready),
            Self::Key(name) => key(object, name).map(Verdict::ready),
            Self::Create => Ok(Verdict::ready("it exists")),
            Self::Delete => Err(Verdict::not_yet(Reason::Present, still_there(object))),
        }
    }

    /// Adds what it reads beyond the fields of the health rules.
    pub fn add_fields(&self, fields: &mut Fields) {
        match self {
            Self::JsonPath(expression) => fields.add(expression.trunk()),
            Self::Key(_) => KEY_FIELDS.into_iter().for_each(|name| fields.add([name])),
            _ => {}
        }
    }

    /// No condition turns true once a Job or a Pod has finished.
    pub fn is_too_late(&self, object: Object<'_>) -> bool {
        matches!(self, Self::Condition { status, .. } if status.eq_ignore_ascii_case("True"))
            && (object.is("batch", "Job") || object.is("", "Pod"))
            && object.has_finished()
    }

    pub fn expects_failure(&self) -> bool {
        match self {
            Self::Condition { name, status } => {
                name.to_lowercase().starts_with("fail") && status.eq_ignore_ascii_case("True")
            }
            Self::JsonPath(expression) => {
                expression.first_name() == Some("status")
                    && expression.to_string().to_lowercase().contains("fail")
            }
            _ => false,
        }
    }
}

fn healthy(object: Object<'_>, scripts: &Scripts) -> Result<Verdict, Verdict> {
    let health = health::assess_for_gate(object, scripts);
    let message = if health.message.is_empty() {
        format!("{:?}", health.state)
    } else {
        quote(&health.message)
    };
    let is_current = |condition| object.staleness_of(condition).is_none();
    let rests_on_current_condition = match health.state {
        // A script may have read any field, and may not look at the generation.
        State::Healthy if scripts.find(object.group(), object.kind()).is_some() => false,
        State::Healthy => object.condition("Ready").is_some_and(is_current),
        _ => object.conditions().any(is_current),
    };
    if health.state != State::Suspended && !object.is_going_away() && !rests_on_current_condition {
        fresh(object.staleness())?;
    }
    let hint = health.hint.map(quote);
    let (status, reason) = match health.state {
        State::Healthy => {
            return Ok(Verdict {
                hint,
                ..Verdict::ready(message)
            });
        }
        State::Degraded if health.is_terminal => (Status::Failed, Reason::Failed),
        State::Degraded => (Status::Misconfigured, Reason::Degraded),
        State::Progressing => (Status::NotYet, Reason::Progressing),
        State::Suspended => (Status::NotYet, Reason::Suspended),
        State::Missing | State::Unknown => (Status::NotYet, Reason::Unknown),
    };
    Err(Verdict {
        hint,
        ..Verdict::new(status, reason, message)
    })
}

fn condition(object: Object<'_>, name: &str, status: &str) -> Result<String, Verdict> {
    alive(object)?;
    let Some(found) = object.condition(name) else {
        fresh(object.staleness())?;
        return Err(Verdict::not_yet(
            Reason::Condition,
            format!(
                "no condition {name}; {}",
                quote(object.conditions_present())
            ),
        ));
    };
    fresh(object.staleness_of(found))?;
    match object
        .true_condition("Stalled")
        .filter(|stalled| object.staleness_of(*stalled).is_none())
    {
        _ if found.has_status(status) => Ok(quote(found)),
        Some(stalled) => Err(Verdict::misconfigured(Reason::Degraded, quote(stalled))),
        None => Err(Verdict::not_yet(Reason::Condition, quote(found))),
    }
}

fn json_path(object: Object<'_>, expression: &Expression) -> Result<String, Verdict> {
    if !matches!(expression.first_name(), Some("metadata" | "spec" | "data")) {
        // A Namespace is the one kind whose status tells of its deletion.
        if !object.is("", "Namespace") {
            alive(object)?;
        }
        if let Some(stale) = object.staleness() {
            fresh((!holds_by_current_conditions(object, expression)).then_some(stale))?;
        }
        fresh(stale_condition_behind(object, expression))?;
    }
    let mismatch = |message| Verdict::absent(Reason::Mismatch, message);
    match (expression.check(object.json), object.is("", "Secret")) {
        (Ok(()), false) => Ok(format!("found {expression}")),
        (Err(found), false) => Err(mismatch(expression.describe(found))),
        // What is expected of a Secret is as secret as what it holds.
        (Ok(()), true) => Ok(format!("{} is as expected", expression.path())),
        (Err(_), true) => Err(mismatch(format!(
            "{} is not as expected",
            expression.path()
        ))),
    }
}

/// Whether it holds with nothing of the object but the conditions that are of this generation.
fn holds_by_current_conditions(object: Object<'_>, expression: &Expression) -> bool {
    let if_current = |condition: &Value| match object.staleness_of(Condition(condition)) {
        None => condition.clone(),
        Some(_) => json!({}),
    };
    let conditions: Vec<Value> = object
        .list("status.conditions")
        .iter()
        .map(if_current)
        .collect();
    object
        .conditions()
        .any(|condition| object.staleness_of(condition).is_none())
        && expression
            .check(&json!({"status": {"conditions": conditions}}))
            .is_ok()
}

/// The staleness of the conditions without which the expression would not hold.
fn stale_condition_behind(object: Object<'_>, expression: &Expression) -> Option<String> {
    let staleness = object
        .conditions()
        .find_map(|condition| object.staleness_of(condition))?;
    expression.check(object.json).ok()?;
    let mut without = object.json.clone();
    for condition in without.pointer_mut("/status/conditions")?.as_array_mut()? {
        if object.staleness_of(Condition(condition)).is_some() {
            *condition = json!({"type": condition["type"], "status": null});
        }
    }
    expression.check(&without).is_err().then_some(staleness)
}

fn key(object: Object<'_>, name: &str) -> Result<String, Verdict> {
    if !object.is("", "Secret") && !object.is("", "ConfigMap") {
        return Err(Verdict::failed(
            Reason::Config,
            "--for key= is for Secrets and ConfigMaps",
        ));
    }
    alive(object)?;
    let entries = || {
        KEY_FIELDS
            .into_iter()
            .filter_map(|field| object.field(field).as_object())
            .flatten()
    };
    let problem = match entries().find(|(key, _)| *key == name) {
        Some((_, value)) if value.as_str().is_some_and(|value| !value.is_empty()) => {
            return Ok(format!("it has the key {name}"));
        }
        Some(_) => format!("its key {name} is empty"),
        None if entries().next().is_none() => format!("no key {name}; it has no keys"),
        None => format!(
            "no key {name}; it has {}",
            quote(list(entries().map(|(key, _)| key), 10, ", "))
        ),
    };
    Err(Verdict::absent(Reason::Mismatch, problem))
}

fn still_there(object: Object<'_>) -> String {
    let finalizers = list(
        object
            .list("metadata.finalizers")
            .iter()
            .filter_map(|name| name.as_str()),
        5,
        ", ",
    );
    // A Namespace tells in its conditions what is left in it.
    let remains = object
        .conditions()
        .find(|condition| condition.has_status("True") && object.is("", "Namespace"));
    match remains {
        _ if !object.is_being_deleted() => "it still exists".into(),
        Some(remains) => format!("it is being deleted: {}", quote(remains)),
        None if finalizers.is_empty() => "it is being deleted".into(),
        None => format!(
            "it is being deleted, and waits for the finalizers {}",
            quote(finalizers)
        ),
    }
}

fn alive(object: Object<'_>) -> Result<(), Verdict> {
    if object.is_going_away() {
        Err(Verdict::not_yet(Reason::Progressing, still_there(object)))
    } else {
        Ok(())
    }
}

fn fresh(staleness: Option<String>) -> Result<(), Verdict> {
    staleness.map_or(Ok(()), |stale| {
        Err(Verdict::not_yet(Reason::Stale, quote(stale)).hint(STALE_HINT))
    })
}
