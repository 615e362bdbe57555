//! The verdicts on the objects that a target covers. The objects themselves are not kept.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::verdict::{Status, Verdict};
use crate::manifest::Key;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    /// Its place among the target's types.
    pub kind: usize,
    pub key: Key,
}

#[derive(Default)]
pub struct Members {
    ready: HashSet<Id>,
    /// The worst first.
    waiting: BTreeMap<(Reverse<Status>, Id), Verdict>,
    /// Pods that have stopped for good. They do not count.
    stopped: HashSet<Id>,
    /// Ready Services that also need an endpoint.
    pub services: BTreeSet<Id>,
    /// Of the member that turned ready last.
    pub last_ready: Option<Verdict>,
}

impl Members {
    pub fn put(&mut self, id: Id, verdict: Verdict) {
        self.remove(&id);
        if verdict.is_ready() {
            self.ready.insert(id);
            self.last_ready = Some(verdict);
        } else {
            self.waiting.insert((Reverse(verdict.status), id), verdict);
        }
    }

    pub fn put_stopped(&mut self, id: Id) {
        self.remove(&id);
        self.stopped.insert(id);
    }

    pub fn remove(&mut self, id: &Id) {
        self.ready.remove(id);
        self.stopped.remove(id);
        self.services.remove(id);
        for status in [
            Status::Absent,
            Status::NotYet,
            Status::Misconfigured,
            Status::Failed,
        ] {
            self.waiting.remove(&(Reverse(status), id.clone()));
        }
    }

    /// The worst first.
    pub fn waiting(&self) -> impl Iterator<Item = (&Id, &Verdict)> {
        self.waiting.iter().map(|((_, id), verdict)| (id, verdict))
    }

    pub fn ready(&self) -> impl ExactSizeIterator<Item = &Id> {
        self.ready.iter()
    }

    pub fn count_stopped(&self) -> usize {
        self.stopped.len()
    }

    pub fn count(&self) -> usize {
        self.ready.len() + self.waiting.len()
    }
}
