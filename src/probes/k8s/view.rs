//! What one list of each type, and the watches after them, have shown of a target's objects.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::endpoints::Endpoints;
use super::gate::GateContext;
use super::history::{Done, History};
use super::judge::Judged;
use super::members::{Id, Members};
use crate::base::text::non_empty;
use crate::base::verdict::{Reason, Verdict};
use crate::kubernetes::{Api, ApiError, Change, Collection, Digest, Resource};
use crate::manifest::Fields;

pub struct View<'a> {
    pub gate: &'a GateContext,
    pub history: &'a RefCell<History>,
    pub members: Members,
    /// Done objects that are missing from the selection: they were deleted, or no longer match.
    missing: BTreeSet<Id>,
    /// A verdict will change with time alone, or with something that no watch tells of.
    pub must_poll: bool,
    pub lacks_namespace: bool,
    /// One for each type.
    pub collections: Vec<Collection>,
    pub name: Option<String>,
    pub endpoints: Option<Endpoints>,
}

impl<'a> View<'a> {
    pub fn new(
        gate: &'a GateContext,
        history: &'a RefCell<History>,
        resources: &[Resource],
        name: Option<String>,
    ) -> Self {
        let collection = |resource: &Resource| Collection {
            api_version: resource.api_version(),
            plural: resource.plural.clone(),
            namespace: if resource.namespaced {
                gate.namespace.clone()
            } else {
                None
            },
            labels: gate.labels.clone(),
            fields: gate.fields.clone(),
        };
        let narrowed = |all: Collection| name.as_deref().map_or(all.clone(), |name| all.only(name));
        let collections = resources.iter().map(collection).map(narrowed).collect();
        let (members, missing, must_poll, lacks_namespace, endpoints) = Default::default();
        let mut view = Self {
            gate,
            history,
            members,
            missing,
            must_poll,
            lacks_namespace,
            collections,
            name,
            endpoints,
        };
        let done: Vec<Id> = history.borrow().done.keys().cloned().collect();
        done.into_iter().for_each(|id| view.remove(id));
        view
    }

    /// `kind` is an index of `collections`.
    pub fn apply(&mut self, kind: usize, change: Change<Judged>) {
        match change {
            Change::Put(judged) => self.put(kind, judged),
            Change::Gone(key) => self.remove(Id { kind, key }),
        }
    }

    /// Whether there is a Service that cannot be judged until its endpoints are listed.
    pub fn lacks_endpoints(&self) -> bool {
        self.endpoints.is_none() && !self.members.services.is_empty()
    }

    /// Call before concluding. A watch reports a deletion and a lost label alike, so this asks by name.
    pub async fn look_for_missing(&mut self, api: &Api<'_>) -> Result<(), ApiError> {
        while let Some(id) = self.missing.pop_first() {
            let (named, mut exists) = (self.place_of(&id).only(&id.key.name), false);
            api.list_some(&named, &Digest::new(Fields::of([]), drop), |()| {
                exists = true
            })
            .await?;
            let done = &mut self.history.borrow_mut().done;
            if exists {
                done.remove(&id);
                self.members.remove(&id);
            } else if let Some(done) = done.get_mut(&id) {
                done.is_deleted = true;
            }
        }
        Ok(())
    }

    pub fn place_of(&self, id: &Id) -> Collection {
        Collection {
            namespace: non_empty(&id.key.namespace).map(Into::into),
            ..self.collections[id.kind].clone()
        }
    }

    fn remove(&mut self, id: Id) {
        let Some(is_deleted) = self
            .history
            .borrow()
            .done
            .get(&id)
            .map(|done| done.is_deleted)
        else {
            return self.members.remove(&id);
        };
        if !is_deleted && (self.gate.labels.is_some() || self.gate.fields.is_some()) {
            self.missing.insert(id.clone());
        }
        self.members.put(id, done_earlier());
    }

    fn put(&mut self, kind: usize, judged: Judged) {
        let (id, uid) = (
            Id {
                kind,
                key: judged.key,
            },
            judged.uid,
        );
        let history = &mut *self.history.borrow_mut();
        // Some aggregated APIs ignore the field selector.
        if self.name.as_ref().is_some_and(|name| *name != id.key.name) {
            return;
        }
        if self.gate.only_latest && judged.created < history.newest {
            return;
        }
        if self.gate.only_latest && judged.created > history.newest {
            history.newest = judged.created;
            (history.done, self.members, self.missing) = Default::default();
        }
        self.missing.remove(&id);
        let was_done = history.done.remove(&id).is_some_and(|done| done.uid == uid);
        let Some(mut verdict) = judged.verdict else {
            return self.members.put_stopped(id);
        };

        if history.doubts_deadline(&id, &uid, judged.overdue_at) {
            self.must_poll = true;
            verdict = Verdict::not_yet(Reason::Progressing, verdict.message).hint(
                "that may be left from the rollout before, so it gets a few seconds to clear",
            );
        }
        if self.gate.accepts_replacement
            && *history.first_uid.get_or_insert_with(|| uid.clone()) != uid
        {
            verdict = Verdict::ready("it was deleted, and a new one has its name");
        }
        let is_cleaned_up = was_done && judged.is_being_deleted;
        if is_cleaned_up {
            verdict = done_earlier();
        }
        // Under `--invert`, what is deleted must count as absent.
        if is_cleaned_up || judged.is_done && !self.gate.is_inverted {
            history.done.insert(
                id.clone(),
                Done {
                    uid,
                    is_deleted: false,
                },
            );
        }
        self.members.put(id.clone(), verdict);
        if judged.needs_endpoint {
            self.members.services.insert(id);
        }
    }
}

fn done_earlier() -> Verdict {
    Verdict::ready("it was complete when it was last seen")
}
