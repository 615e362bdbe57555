//! From a Kubernetes object to its health, in Argo CD's words. Touches no network.

mod built_in;
mod custom;
mod lua;
mod pod;
mod scripts;
mod serving;
mod table;
#[cfg(test)]
mod tests;
mod workloads;

pub use self::lua::SCRIPT_MEMORY;
pub use self::pod::{container_trouble, is_stopped_server};
pub use self::scripts::{ScriptArgs, Scripts};
pub use self::serving::{has_address, needs_endpoint, slice_serves};
pub use self::workloads::missed_deadline;
use crate::manifest::{Fields, Object};

/// All that the rules read, by the path that leads there. A gate builds no more of an object.
const FIELDS: [(&str, &str); 6] = [
    ("", "apiVersion kind endpoints subsets operation.sync"),
    (
        "metadata.",
        "name namespace uid generation annotations deletionTimestamp finalizers ownerReferences",
    ),
    (
        "spec.",
        "replicas minReadySeconds updateStrategy paused suspend suspended restartPolicy selector type",
    ),
    (
        "status.",
        "observedGeneration conditions phase state status message loadBalancer",
    ),
    (
        "status.",
        "replicas updatedReplicas readyReplicas availableReplicas currentRevision updateRevision active \
         succeeded failed desiredNumberScheduled updatedNumberScheduled numberAvailable containerStatuses \
         initContainerStatuses",
    ),
    (
        "status.",
        "health.status sync.status operationState.phase operationState.message",
    ),
];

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
    /// On Healthy, a warning.
    pub hint: Option<String>,
    /// It will not recover unless it is replaced.
    pub is_terminal: bool,
}

impl State {
    fn because(self, message: impl Into<String>) -> Health {
        Health {
            state: self,
            message: message.into(),
            hint: None,
            is_terminal: false,
        }
    }
}

impl Health {
    fn terminal(self) -> Self {
        Self {
            is_terminal: true,
            ..self
        }
    }

    fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}

/// May take up to a second if a script matches.
pub fn assess(object: Object<'_>, scripts: &Scripts) -> Health {
    match scripts.find(object.group(), object.kind()) {
        Some(script) => by_script(object, script),
        None if object.is_going_away() => being_deleted(),
        None => built_in::assess(object).unwrap_or_else(|| custom::assess(object)),
    }
}

/// As [`assess`], but stricter where no script decides.
pub fn assess_for_gate(object: Object<'_>, scripts: &Scripts) -> Health {
    let health = assess(object, scripts);
    if scripts.find(object.group(), object.kind()).is_some() || object.is_going_away() {
        return health;
    }
    serving::tighten(object, health)
}

/// What is read of an object that no script matches.
pub fn fields() -> Fields {
    let mut fields = Fields::of([]);
    for (parent, names) in FIELDS {
        names
            .split(' ')
            .for_each(|name| fields.add(format!("{parent}{name}").split('.')));
    }
    fields
}

fn by_script(object: Object<'_>, script: &lua::Script) -> Health {
    let health = script.run(object.json);
    match health.state {
        // A script may say what the deletion waits for, but cannot overrule it.
        state
            if object.is_going_away()
                && (state != State::Progressing || health.message.is_empty()) =>
        {
            being_deleted()
        }
        // Its message or its error could spell out the data.
        state if object.is("", "Secret") => {
            state.because(format!("the health script says {state:?}"))
        }
        _ => health,
    }
}

fn being_deleted() -> Health {
    State::Progressing.because("Pending deletion")
}
