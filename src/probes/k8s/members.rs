//! The verdicts on the objects that a target covers. The objects themselves are not kept.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::verdict::{Status, Verdict};
use crate::manifest::Key;

#[derive(Default)]
pub struct Members {
    ready: HashSet<Key>,
    /// The worst first.
    waiting: BTreeMap<(Reverse<Status>, Key), Verdict>,
    /// Pods that have stopped for good. They do not count.
    stopped: HashSet<Key>,
    /// Ready Services that also need an endpoint.
    pub services: BTreeSet<Key>,
    /// Of the member that turned ready last.
    pub last_ready: Option<Verdict>,
}

impl Members {
    pub fn put(&mut self, key: Key, verdict: Verdict) {
        self.remove(&key);
        if verdict.is_ready() {
            self.ready.insert(key);
            self.last_ready = Some(verdict);
        } else {
            self.waiting.insert((Reverse(verdict.status), key), verdict);
        }
    }

    pub fn put_stopped(&mut self, key: Key) {
        self.remove(&key);
        self.stopped.insert(key);
    }

    pub fn remove(&mut self, key: &Key) {
        self.ready.remove(key);
        self.stopped.remove(key);
        self.services.remove(key);
        for status in [Status::Absent, Status::NotYet, Status::Misconfigured, Status::Failed] {
            self.waiting.remove(&(Reverse(status), key.clone()));
        }
    }

    pub fn worst(&self) -> Option<(&Key, &Verdict)> {
        self.waiting.first_key_value().map(|((_, key), verdict)| (key, verdict))
    }

    pub fn count_ready(&self) -> usize {
        self.ready.len()
    }

    pub fn count_stopped(&self) -> usize {
        self.stopped.len()
    }

    pub fn count(&self) -> usize {
        self.ready.len() + self.waiting.len()
    }
}
