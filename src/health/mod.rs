//! From a Kubernetes object to its health, in Argo CD's words. Touches no network.

mod built_in;
mod custom;
mod lua;
mod pod;
mod scripts;
#[cfg(test)]
mod tests;
mod workloads;

pub use self::pod::container_trouble;
pub use self::scripts::{ScriptArgs, Scripts};
use crate::manifest::Object;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum State {
    Healthy,
    Progressing,
    Degraded,
    Suspended,
    Missing,
    Unknown,
}

#[derive(Debug, PartialEq)]
pub struct Health {
    pub state: State,
    pub message: String,
    pub hint: Option<String>,
    /// It will not recover unless it is replaced.
    pub is_terminal: bool,
}

impl State {
    fn because(self, message: impl Into<String>) -> Health {
        Health { state: self, message: message.into(), hint: None, is_terminal: false }
    }
}

impl Health {
    fn terminal(self) -> Self {
        Self { is_terminal: true, ..self }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

/// May take up to a second if a script matches.
pub fn assess(object: Object<'_>, scripts: &Scripts) -> Health {
    match scripts.find(object.group(), object.kind()) {
        Some(script) => by_script(object, script),
        None if object.is_being_deleted() => being_deleted(),
        None => built_in::assess(object).unwrap_or_else(|| custom::assess(object)),
    }
}

fn by_script(object: Object<'_>, script: &lua::Script) -> Health {
    let health = script.run(object.json);
    match health.state {
        // A script may say what the deletion waits for, but cannot overrule it.
        state if object.is_being_deleted() && (state != State::Progressing || health.message.is_empty()) => {
            being_deleted()
        }
        // Its message or its error could spell out the data.
        state if object.is("", "Secret") => state.because(format!("the health script says {state:?}")),
        _ => health,
    }
}

fn being_deleted() -> Health {
    State::Progressing.because("Pending deletion")
}
