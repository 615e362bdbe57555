//! Syncing an Application, and reading the result.

use std::fmt;

use serde_json::{Value, json};

use super::{Sandbox, shared};
use crate::support::helm::items;

pub const APPLICATIONS: &str = "argoproj.io/v1alpha1/applications";

pub struct Application<'a> {
    pub(super) sandbox: &'a Sandbox,
    pub name: String,
}

impl Application<'_> {
    /// Starts a sync of the last commit, with pruning and no retry, as `argocd app sync` does.
    pub fn sync(&self) -> &Self {
        self.patch(json!({"operation": self.request(), "status": {"operationState": null}}))
    }

    /// The same as `kubectl patch` does it, which leaves the last sync's result in the status.
    pub fn sync_by_patch(&self) -> &Self {
        self.patch(json!({"operation": self.request()}))
    }

    fn request(&self) -> Value {
        json!({"initiatedBy": {"username": "test"}, "sync": {"revision": self.sandbox.revision(), "prune": true}})
    }

    /// Ends the running sync, as `argocd app terminate-op` does. The controller can overwrite the
    /// request as it schedules a retry, so this asks until the sync is over.
    pub fn terminate(&self) -> &Self {
        let argocd = shared().namespace();
        let revision = |object: &Value| object["operation"]["sync"]["revision"].clone();
        let running = revision(&self.object());
        assert!(running.is_string(), "no sync is running");
        self.sandbox.until("the sync to be terminated", || {
            let object = argocd.find(APPLICATIONS, &self.name).unwrap_or_default();
            let is_over = revision(&object) != running;
            if !is_over && object["status"]["operationState"]["phase"] == "Running" {
                let patch = json!({
                    "metadata": {"resourceVersion": object["metadata"]["resourceVersion"]},
                    "status": {"operationState": {"phase": "Terminating"}},
                });
                argocd.cluster.request(
                    "PATCH",
                    &format!("{}/{}", argocd.path(APPLICATIONS), self.name),
                    &patch,
                );
            }
            is_over.then_some(())
        });
        self
    }

    pub fn patch(&self, patch: Value) -> &Self {
        shared().namespace().patch(APPLICATIONS, &self.name, patch);
        self
    }

    pub fn object(&self) -> Value {
        shared().namespace().get(APPLICATIONS, &self.name)
    }

    /// The running sync, else the last.
    pub fn operation(&self) -> Operation {
        Operation::from(&self.object()["status"]["operationState"])
    }

    /// Waits for the end of a sync of the last commit, retries included, which must be in `phase`:
    /// Succeeded or Failed.
    #[track_caller]
    pub fn ends(&self, phase: &str) -> Operation {
        let revision = self.sandbox.revision();
        let operation = self.sandbox.until("the sync to end", || {
            let object = self.object();
            let state = &object["status"]["operationState"];
            let has_ended = object["operation"].is_null() && state["finishedAt"].is_string();
            (has_ended && state["operation"]["sync"]["revision"] == revision)
                .then(|| Operation::from(state))
        });
        assert_eq!(operation.phase, phase, "{}", self.sandbox.describe());
        operation
    }

    /// Waits for the sync's message to hold `text`, such as `waiting for healthy state of apps/Deployment/api`.
    #[track_caller]
    pub fn until_message(&self, text: &str) -> Operation {
        self.sandbox.until(&format!("the message {text:?}"), || {
            Some(self.operation()).filter(|operation| operation.message.contains(text))
        })
    }

    /// Waits for the Application to be Synced and Healthy.
    #[track_caller]
    pub fn until_healthy(&self) {
        self.sandbox
            .until("the Application to be Synced and Healthy", || {
                let status = &self.object()["status"];
                (status["sync"]["status"] == "Synced" && status["health"]["status"] == "Healthy")
                    .then_some(())
            });
    }
}

/// `status.operationState`.
pub struct Operation {
    pub phase: String,
    pub message: String,
    pub retries: u64,
    /// What the last attempt applied, step by step. The objects of one kind in one wave are applied
    /// at once, so their order here means nothing.
    pub rows: Vec<Row>,
}

pub struct Row {
    /// As `Job/migrate`.
    pub object: String,
    /// PreSync, Sync or PostSync.
    pub sync_phase: String,
    /// Running, Succeeded or Failed.
    pub state: String,
    pub message: String,
}

impl Operation {
    /// The rows' objects.
    pub fn applied(&self) -> Vec<&str> {
        self.rows.iter().map(|row| row.object.as_str()).collect()
    }

    #[track_caller]
    pub fn row(&self, object: &str) -> &Row {
        self.rows
            .iter()
            .find(|row| row.object == object)
            .unwrap_or_else(|| panic!("no {object} in {self}"))
    }
}

impl From<&Value> for Operation {
    fn from(state: &Value) -> Self {
        let string = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let row = |row: &Value| Row {
            object: format!("{}/{}", string(&row["kind"]), string(&row["name"])),
            sync_phase: string(&row["syncPhase"]),
            state: string(&row["hookPhase"]),
            message: string(&row["message"]),
        };
        Self {
            phase: string(&state["phase"]),
            message: string(&state["message"]),
            retries: state["retryCount"].as_u64().unwrap_or(0),
            rows: items(&state["syncResult"]["resources"]).map(row).collect(),
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "{} after {} retries: {}",
            self.phase, self.retries, self.message
        )?;
        self.rows.iter().try_for_each(|row| {
            writeln!(
                out,
                "  {} {} {}: {}",
                row.sync_phase, row.object, row.state, row.message
            )
        })
    }
}
