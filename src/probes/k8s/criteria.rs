//! `--for` and `--fail-on`: from one object to a verdict.

use std::str::FromStr;

use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::text::{list, unquoted};
use crate::base::verdict::{Reason, Status, Verdict};
use crate::health::{self, Scripts, State};
use crate::jsonpath::Expression;
use crate::manifest::{Condition, Object};

const STALE_HINT: &str =
    "is its controller running? If it never updates observedGeneration, give --ignore-generation";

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
            Ok(want @ (Self::Condition { .. } | Self::JsonPath(_))) => Ok(want),
            Err(problem) if text.starts_with("jsonpath=") => Err(problem),
            _ => Err("expected condition=TYPE[=STATUS] or jsonpath=EXPR".into()),
        }
    }

    /// What holds, or why it does not.
    fn check(&self, object: Object<'_>, scripts: &Scripts) -> Result<String, Verdict> {
        match self {
            Self::Healthy => healthy(object, scripts),
            Self::Condition { name, status } => condition(object, name, status),
            Self::JsonPath(expression) => json_path(object, expression),
            Self::Key(name) => key(object, name),
            Self::Create => Ok("it exists".into()),
            Self::Delete => Err(Verdict::not_yet(Reason::Present, still_there(object))),
        }
    }

    fn expects_failure(&self) -> bool {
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

pub struct Criteria {
    wants: Vec<Want>,
    fail_on: Vec<Want>,
    ignores_generation: bool,
    by_selector: bool,
}

impl Criteria {
    pub fn new(
        wants: Vec<Want>,
        fail_on: Vec<Want>,
        ignores_generation: bool,
        by_selector: bool,
    ) -> Result<Self, Invalid> {
        let criteria = Self { wants, fail_on, ignores_generation, by_selector };
        if criteria.wants_deletion() && criteria.wants.len() > 1 {
            return Err(Invalid::new("--for delete does not go with another --for"));
        }
        Ok(criteria)
    }

    pub fn wants_deletion(&self) -> bool {
        self.wants.iter().any(|want| matches!(want, Want::Delete))
    }

    pub fn wants_health(&self) -> bool {
        self.wants.iter().any(|want| matches!(want, Want::Healthy))
    }

    pub fn judge(&self, json: &serde_json::Value, scripts: &Scripts) -> Verdict {
        let object = Object { json, ignores_generation: self.ignores_generation };
        if let Some(held) = self.fail_on.iter().find_map(|want| want.check(object, scripts).ok()) {
            return Verdict::failed(Reason::Failed, format!("--fail-on matched: {held}"));
        }
        let only_existence = self.wants.iter().all(|want| matches!(want, Want::Create | Want::Delete));
        if object.is("batch", "Job") && !only_existence && !self.wants.iter().any(Want::expects_failure) {
            let health = health::assess(object, &Scripts::default());
            if health.is_terminal {
                return Verdict::failed(Reason::Failed, quote(health.message));
            }
        }
        let (mut held, mut worst) = (Vec::new(), None::<Verdict>);
        for want in &self.wants {
            match want.check(object, scripts) {
                Ok(found) => held.push(found),
                Err(verdict) if worst.as_ref().is_none_or(|worst| verdict.status > worst.status) => {
                    worst = Some(verdict)
                }
                Err(_) => {}
            }
        }
        match worst {
            // Among a selector's pods, one that failed will be replaced.
            Some(verdict)
                if verdict.reason == Some(Reason::Failed) && self.by_selector && object.is("", "Pod") =>
            {
                Verdict::misconfigured(Reason::Degraded, verdict.message)
            }
            worst => worst.unwrap_or_else(|| Verdict::ready(held.join("; "))),
        }
    }
}

fn healthy(object: Object<'_>, scripts: &Scripts) -> Result<String, Verdict> {
    let health = health::assess(object, scripts);
    let message =
        if health.message.is_empty() { format!("{:?}", health.state) } else { quote(&health.message) };
    // A script may not look at the generation.
    if health.state != State::Suspended && !object.is_being_deleted() {
        fresh(object.staleness())?;
    }
    let (status, reason) = match health.state {
        State::Healthy => return Ok(message),
        State::Degraded if health.is_terminal => (Status::Failed, Reason::Failed),
        State::Degraded => (Status::Misconfigured, Reason::Degraded),
        State::Progressing => (Status::NotYet, Reason::Progressing),
        State::Suspended => (Status::NotYet, Reason::Suspended),
        State::Missing | State::Unknown => (Status::NotYet, Reason::Unknown),
    };
    Err(Verdict { hint: health.hint.map(quote), ..Verdict::new(status, reason, message) })
}

fn condition(object: Object<'_>, name: &str, status: &str) -> Result<String, Verdict> {
    alive(object)?;
    fresh(object.staleness())?;
    let Some(found) = object.condition(name) else {
        return Err(Verdict::not_yet(
            Reason::Condition,
            format!("no condition {name}; {}", quote(object.conditions_present())),
        ));
    };
    fresh(object.staleness_of(found))?;
    match object.true_condition("Stalled") {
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
        fresh(object.staleness())?;
        fresh(stale_condition_behind(object, expression))?;
    }
    let mismatch = |message| Verdict::absent(Reason::Mismatch, message);
    match (expression.check(object.json), object.is("", "Secret")) {
        (Ok(()), false) => Ok(format!("found {expression}")),
        (Err(found), false) => Err(mismatch(expression.describe(found))),
        // What is expected of a Secret is as secret as what it holds.
        (Ok(()), true) => Ok(format!("{} is as expected", expression.path())),
        (Err(_), true) => Err(mismatch(format!("{} is not as expected", expression.path()))),
    }
}

/// The staleness of a condition without which the expression would not hold.
fn stale_condition_behind(object: Object<'_>, expression: &Expression) -> Option<String> {
    object.list("status.conditions").iter().enumerate().find_map(|(index, condition)| {
        let staleness = object.staleness_of(Condition(condition))?;
        let mut without = object.json.clone();
        without["status"]["conditions"][index] =
            serde_json::json!({"type": condition["type"], "status": null});
        (expression.check(object.json).is_ok() && expression.check(&without).is_err()).then_some(staleness)
    })
}

fn key(object: Object<'_>, name: &str) -> Result<String, Verdict> {
    if !object.is("", "Secret") && !object.is("", "ConfigMap") {
        return Err(Verdict::failed(Reason::Config, "--for key= is for Secrets and ConfigMaps"));
    }
    alive(object)?;
    let entries =
        || ["data", "binaryData"].into_iter().filter_map(|field| object.field(field).as_object()).flatten();
    let problem = match entries().find(|(key, _)| *key == name) {
        Some((_, value)) if value.as_str().is_some_and(|value| !value.is_empty()) => {
            return Ok(format!("it has the key {name}"));
        }
        Some(_) => format!("its key {name} is empty"),
        None if entries().next().is_none() => format!("no key {name}; it has no keys"),
        None => format!("no key {name}; it has {}", quote(list(entries().map(|(key, _)| key), 10, ", "))),
    };
    Err(Verdict::absent(Reason::Mismatch, problem))
}

fn still_there(object: Object<'_>) -> String {
    let finalizers =
        list(object.list("metadata.finalizers").iter().filter_map(|name| name.as_str()), 5, ", ");
    match object.is_being_deleted() {
        false => "it still exists".into(),
        true if finalizers.is_empty() => "it is being deleted".into(),
        true => format!("it is being deleted, and waits for the finalizers {}", quote(finalizers)),
    }
}

fn alive(object: Object<'_>) -> Result<(), Verdict> {
    if object.is_being_deleted() {
        Err(Verdict::not_yet(Reason::Progressing, still_there(object)))
    } else {
        Ok(())
    }
}

fn fresh(staleness: Option<String>) -> Result<(), Verdict> {
    staleness.map_or(Ok(()), |stale| Err(Verdict::not_yet(Reason::Stale, quote(stale)).hint(STALE_HINT)))
}
