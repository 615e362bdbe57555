//! What one attempt has seen of a target's objects, and the verdict on them all.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::criteria::Criteria;
use super::endpoints::{self, Endpoints};
use super::gate::GateContext;
use super::members::{Key, Members};
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::health::Scripts;
use crate::kubernetes::{Change, Collection, Resource, not_understood};
use crate::manifest::Object;
use crate::system::blocking;

/// What outlasts an attempt.
#[derive(Default)]
pub struct History {
    /// Jobs seen complete, with their uids. They stay ready when their TTL removes them.
    completed: HashMap<Key, String>,
    /// The object that the last verdict blamed.
    pub blocker: Option<(Collection, String)>,
}

pub struct View<'a> {
    gate: &'a GateContext,
    history: &'a RefCell<History>,
    judge: Arc<Judge>,
    members: Members,
    pub collection: Collection,
    pub name: Option<String>,
    pub endpoints: Option<Endpoints>,
}

/// Runs on another thread: a script may take a second.
struct Judge {
    resource: Resource,
    criteria: Arc<Criteria>,
    scripts: Arc<Scripts>,
}

struct Judged {
    key: Key,
    uid: String,
    verdict: Verdict,
    is_completed_job: bool,
    is_being_deleted: bool,
    needs_endpoint: bool,
}

impl Judge {
    fn judge(&self, mut json: Value) -> Judged {
        // The items of a list come without these.
        if let Some(fields) = json.as_object_mut() {
            fields.insert("kind".into(), self.resource.kind.as_str().into());
            fields.insert("apiVersion".into(), self.resource.api_version().into());
        }
        let (object, verdict) = (Object::new(&json), self.criteria.judge(&json, &self.scripts));
        Judged {
            key: Key::of(object),
            uid: object.text("metadata.uid").into(),
            is_completed_job: verdict.is_ready()
                && object.is("batch", "Job")
                && object.true_condition("Complete").is_some(),
            is_being_deleted: object.is_being_deleted(),
            needs_endpoint: verdict.is_ready()
                && self.criteria.wants_health()
                && endpoints::are_needed_by(object),
            verdict,
        }
    }
}

impl<'a> View<'a> {
    pub fn new(
        gate: &'a GateContext,
        history: &'a RefCell<History>,
        resource: Resource,
        name: Option<String>,
        scripts: Arc<Scripts>,
    ) -> Self {
        let collection = Collection {
            api_version: resource.api_version(),
            plural: resource.plural.clone(),
            namespace: if resource.namespaced { gate.namespace.clone() } else { None },
            labels: gate.labels.clone(),
            // A Role with `resourceNames` allows list and watch only with this selector.
            fields: name.as_ref().map(|name| format!("metadata.name={name}")).or(gate.fields.clone()),
        };
        let mut members = Members::default();
        for key in
            history.borrow().completed.keys().filter(|key| name.as_ref().is_none_or(|name| *name == key.name))
        {
            members.put(key.clone(), completed_earlier());
        }
        let judge = Arc::new(Judge { resource, criteria: gate.criteria.clone(), scripts });
        Self { gate, history, judge, members, collection, name, endpoints: None }
    }

    pub async fn add_page(&mut self, page: Vec<Box<RawValue>>) -> Result<(), Verdict> {
        let judge = self.judge.clone();
        let judged = blocking(move || {
            page.into_iter()
                .map(|item| serde_json::from_str(item.get()).map(|json| judge.judge(json)))
                .collect::<Result<Vec<_>, _>>()
        });
        judged.await.map_err(|_| not_understood())?.into_iter().for_each(|judged| self.record(judged));
        Ok(())
    }

    pub async fn apply(&mut self, change: Change) {
        match change {
            Change::Put(object) => {
                let judge = self.judge.clone();
                self.record(blocking(move || judge.judge(object)).await);
            }
            Change::Gone(object) => {
                let key = Key::of(Object::new(&object));
                if !self.history.borrow().completed.contains_key(&key) {
                    self.members.remove(&key);
                }
            }
        }
    }

    pub fn apply_slice(&mut self, change: Change) {
        if let Some(endpoints) = &mut self.endpoints {
            endpoints.apply(change);
        }
    }

    /// Whether there is a Service that cannot be judged until its endpoints are listed.
    pub fn lacks_endpoints(&self) -> bool {
        self.endpoints.is_none() && !self.members.services.is_empty()
    }

    fn record(&mut self, judged: Judged) {
        let Judged { key, uid, mut verdict, .. } = judged;
        // Some aggregated APIs ignore the field selector.
        if self.name.as_ref().is_some_and(|name| *name != key.name) {
            return;
        }
        let completed = &mut self.history.borrow_mut().completed;
        if judged.is_being_deleted && completed.get(&key) == Some(&uid) {
            verdict = completed_earlier();
        } else if judged.is_completed_job && self.gate.keeps_completed_jobs {
            completed.insert(key.clone(), uid);
        } else {
            completed.remove(&key);
        }
        self.members.put(key.clone(), verdict);
        if judged.needs_endpoint {
            self.members.services.insert(key);
        }
    }

    /// The verdict on them all. The object that it blames is noted, for `find_cause`.
    pub fn conclude(&self) -> Verdict {
        let no_endpoint = Verdict::not_yet(Reason::Progressing, "it has no ready endpoint");
        let is_served =
            |service: &&Key| self.endpoints.as_ref().is_some_and(|endpoints| endpoints.serve(service));
        let unserved: Vec<&Key> =
            self.members.services.iter().filter(|service| !is_served(service)).collect();
        let worst = self.members.worst().or(unserved.first().map(|key| (*key, &no_endpoint)));
        self.history.borrow_mut().blocker = match worst {
            Some((key, _)) if !self.gate.criteria.wants_deletion() => {
                let namespace = crate::base::text::non_empty(&key.namespace).map(Into::into);
                Some((Collection { namespace, ..self.collection.clone() }, key.name.clone()))
            }
            _ => None,
        };

        let (count, place) = (self.members.count(), self.collection.place());
        let (is_named, wants_deletion) = (self.name.is_some(), self.gate.criteria.wants_deletion());
        match worst {
            Some((_, verdict)) if is_named => verdict.clone(),
            Some((key, verdict)) => {
                let name = if self.gate.namespace.is_none() && !key.namespace.is_empty() {
                    format!("{}/{}", key.namespace, key.name)
                } else {
                    key.name.clone()
                };
                let ready = self.members.count_ready() - unserved.len();
                let tally = if wants_deletion {
                    format!("{count} left")
                } else {
                    format!("{ready} of {count} ready")
                };
                verdict.clone().about(format!("{tally}; {}", quote(name)))
            }
            None if wants_deletion => {
                Verdict::ready(format!("{}{place}", if is_named { "not found" } else { "0 match" }))
            }
            None if is_named && count == 0 && self.gate.allow_missing => {
                Verdict::ready(format!("not found{place}"))
                    .hint("that passes only because of --allow-missing")
            }
            None if is_named && count == 0 => Verdict::absent(Reason::NotFound, format!("not found{place}")),
            None if is_named && !self.members.services.is_empty() => {
                Verdict::ready("it has a ready endpoint")
            }
            None if is_named => self.members.last_ready.clone().unwrap_or_else(completed_earlier),
            None if count < self.gate.min => Verdict::absent(
                Reason::NotFound,
                format!("{count} match{place}, and at least {} must", self.gate.min),
            ),
            None => Verdict::ready(format!("{count} of {count} ready")),
        }
    }
}

fn completed_earlier() -> Verdict {
    Verdict::ready("the Job was complete when it was last seen")
}
