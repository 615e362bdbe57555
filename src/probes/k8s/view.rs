//! What one list, and the watch after it, have shown of a target's objects; and the verdict on them all.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::endpoints::Endpoints;
use super::gate::GateContext;
use super::history::{Done, History};
use super::judge::Judged;
use super::members::Members;
use crate::base::quote::quote;
use crate::base::text::{count, non_empty};
use crate::base::verdict::{Reason, Verdict};
use crate::kubernetes::{Api, ApiError, Change, Collection, Digest, Resource};
use crate::manifest::{Fields, Key};

pub struct View<'a> {
    gate: &'a GateContext,
    history: &'a RefCell<History>,
    members: Members,
    /// Done objects that are missing from the selection: they were deleted, or no longer match.
    missing: BTreeSet<Key>,
    /// A verdict will change with time alone, which no watch tells of.
    pub must_poll: bool,
    pub collection: Collection,
    pub name: Option<String>,
    pub endpoints: Option<Endpoints>,
}

impl<'a> View<'a> {
    pub fn new(
        gate: &'a GateContext,
        history: &'a RefCell<History>,
        resource: &Resource,
        name: Option<String>,
    ) -> Self {
        let collection = Collection {
            api_version: resource.api_version(),
            plural: resource.plural.clone(),
            namespace: if resource.namespaced { gate.namespace.clone() } else { None },
            labels: gate.labels.clone(),
            // A Role with `resourceNames` allows list and watch only with this selector.
            fields: name.as_deref().map(by_name).or(gate.fields.clone()),
        };
        let (members, missing) = Default::default();
        let mut view =
            Self { gate, history, members, missing, must_poll: false, collection, name, endpoints: None };
        let done: Vec<Key> = history.borrow().done.keys().cloned().collect();
        done.into_iter().for_each(|key| view.remove(key));
        view
    }

    pub fn apply(&mut self, change: Change<Judged>) {
        match change {
            Change::Put(judged) => self.put(judged),
            Change::Gone(key) => self.remove(key),
        }
    }

    /// Whether there is a Service that cannot be judged until its endpoints are listed.
    pub fn lacks_endpoints(&self) -> bool {
        self.endpoints.is_none() && !self.members.services.is_empty()
    }

    /// Call before [`Self::conclude`]. A watch reports a deletion and a lost label alike, so this asks by name.
    pub async fn look_for_missing(&mut self, api: &Api<'_>) -> Result<(), ApiError> {
        while let Some(key) = self.missing.pop_first() {
            let named = Collection { labels: None, fields: Some(by_name(&key.name)), ..self.place_of(&key) };
            let mut exists = false;
            api.list_some(&named, &Digest::new(Fields::of([]), drop), |()| exists = true).await?;
            let done = &mut self.history.borrow_mut().done;
            if exists {
                done.remove(&key);
                self.members.remove(&key);
            } else if let Some(done) = done.get_mut(&key) {
                done.is_deleted = true;
            }
        }
        Ok(())
    }

    fn remove(&mut self, key: Key) {
        let Some(is_deleted) = self.history.borrow().done.get(&key).map(|done| done.is_deleted) else {
            return self.members.remove(&key);
        };
        if !is_deleted && (self.gate.labels.is_some() || self.gate.fields.is_some()) {
            self.missing.insert(key.clone());
        }
        self.members.put(key, done_earlier());
    }

    fn put(&mut self, judged: Judged) {
        let Judged { key, uid, .. } = judged;
        // Some aggregated APIs ignore the field selector.
        if self.name.as_ref().is_some_and(|name| *name != key.name) {
            return;
        }
        self.missing.remove(&key);
        let history = &mut *self.history.borrow_mut();
        let was_done = history.done.remove(&key).is_some_and(|done| done.uid == uid);
        let Some(mut verdict) = judged.verdict else { return self.members.put_stopped(key) };

        if history.doubts_deadline(&key, &uid, judged.overdue_at) {
            self.must_poll = true;
            verdict = Verdict::not_yet(Reason::Progressing, verdict.message)
                .hint("that may be left from the rollout before, so it gets a few seconds to clear");
        }
        if self.gate.accepts_replacement && *history.first_uid.get_or_insert_with(|| uid.clone()) != uid {
            verdict = Verdict::ready("it was deleted, and a new one has its name");
        }
        let is_cleaned_up = was_done && judged.is_being_deleted;
        if is_cleaned_up {
            verdict = done_earlier();
        }
        // Under `--invert`, what is deleted must count as absent.
        if is_cleaned_up || judged.is_done && !self.gate.is_inverted {
            history.done.insert(key.clone(), Done { uid, is_deleted: false });
        }
        self.members.put(key.clone(), verdict);
        if judged.needs_endpoint {
            self.members.services.insert(key);
        }
    }

    fn place_of(&self, key: &Key) -> Collection {
        Collection { namespace: non_empty(&key.namespace).map(Into::into), ..self.collection.clone() }
    }

    /// The verdict on them all. The object that it blames is noted, for `find_cause`.
    pub fn conclude(&self) -> Verdict {
        let no_endpoint = Verdict::not_yet(Reason::Progressing, "it has no ready endpoint");
        let is_served =
            |service: &&Key| self.endpoints.as_ref().is_some_and(|endpoints| endpoints.serve(service));
        let unserved: Vec<&Key> =
            self.members.services.iter().filter(|service| !is_served(service)).collect();
        let worst = self.members.worst().or(unserved.first().map(|key| (*key, &no_endpoint)));
        let wants_deletion = self.gate.criteria.wants_deletion();
        self.history.borrow_mut().blocker =
            worst.filter(|_| !wants_deletion).map(|(key, _)| (self.place_of(key), key.name.clone()));

        match worst {
            Some((_, verdict)) if self.name.is_some() => verdict.clone(),
            None if self.name.is_some() => self.about_name(),
            Some((key, verdict)) => {
                let name = if self.gate.namespace.is_none() && !key.namespace.is_empty() {
                    format!("{}/{}", key.namespace, key.name)
                } else {
                    key.name.clone()
                };
                let (all, ready) = (self.members.count(), self.members.count_ready() - unserved.len());
                let tally =
                    if wants_deletion { format!("{all} left") } else { format!("{ready} of {all} ready") };
                verdict.clone().about(format!("{tally}; {}", quote(name)))
            }
            None => self.about_selection(),
        }
    }

    /// When the object is ready or is not there.
    fn about_name(&self) -> Verdict {
        let not_found = format!("not found{}", self.collection.place());
        match self.members.last_ready.as_ref().filter(|_| self.members.count() > 0) {
            Some(_) if !self.members.services.is_empty() => Verdict::ready("it has a ready endpoint"),
            Some(ready) => ready.clone(),
            None if self.gate.criteria.wants_deletion() => Verdict::ready(not_found),
            None if self.gate.allow_missing => {
                Verdict::ready(not_found).hint("that passes only because of --allow-missing")
            }
            None => Verdict::absent(Reason::NotFound, not_found),
        }
    }

    /// When every member is ready.
    fn about_selection(&self) -> Verdict {
        let (all, min, place) = (self.members.count(), self.gate.min, self.collection.place());
        let too_few = format!("{all} match{place}, and at least {min} must");
        match self.members.count_stopped() {
            _ if self.gate.criteria.wants_deletion() => Verdict::ready(format!("0 match{place}")),
            _ if all >= min => Verdict::ready(format!("{all} of {all} ready")),
            0 => Verdict::absent(Reason::NotFound, too_few),
            stopped => Verdict::not_yet(
                Reason::Progressing,
                format!("{too_few}, not counting {}", count(stopped, "stopped pod")),
            ),
        }
    }
}

fn by_name(name: &str) -> String {
    format!("metadata.name={name}")
}

fn done_earlier() -> Verdict {
    Verdict::ready("it was complete when it was last seen")
}
