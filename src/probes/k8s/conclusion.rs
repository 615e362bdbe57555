//! From the verdicts on a target's objects to the verdict on the target.
//!
//! A selector needs all of its members, or a quorum of them. Its verdict is that of the worst member that it
//! needs.

use super::members::Id;
use super::view::View;
use crate::base::quote::quote;
use crate::base::text::count;
use crate::base::verdict::{Reason, Status, Verdict};
use crate::kubernetes::Collection;

pub const NO_NAMESPACE_HINT: &str = "is the namespace spelt right?";

impl View<'_> {
    /// The object that it blames is noted, for `find_cause`.
    pub fn conclude(&self) -> Verdict {
        let (gate, all) = (self.gate, self.members.count());
        let no_endpoint = Verdict::not_yet(Reason::Progressing, "it has no ready endpoint");
        let is_served = |id: &&Id| {
            self.endpoints
                .as_ref()
                .is_some_and(|endpoints| endpoints.serve(&id.key))
        };
        let unserved: Vec<&Id> = self
            .members
            .services
            .iter()
            .filter(|id| !is_served(id))
            .collect();
        let ready = self.members.ready().len() - unserved.len();
        let spare = gate.quorum.map_or(0, |quorum| all.saturating_sub(quorum));
        let blocker = self
            .members
            .waiting()
            .chain(unserved.iter().map(|id| (*id, &no_endpoint)))
            .nth(spare);
        self.history.borrow_mut().blocker = blocker
            .filter(|_| !gate.criteria.wants_deletion())
            .map(|(id, _)| (self.place_of(id), id.key.name.clone()));

        let verdict = match blocker {
            Some((_, verdict)) if self.name.is_some() => verdict.clone(),
            None if self.name.is_some() => self.about_name(),
            Some((id, verdict)) => self.about_blocker(id, verdict.clone(), ready),
            None => self.about_selection(ready),
        };
        if self.lacks_namespace {
            verdict.hint(NO_NAMESPACE_HINT)
        } else {
            verdict
        }
    }

    /// When the object is ready or is not there.
    fn about_name(&self) -> Verdict {
        let not_found = format!("not found{}", self.place());
        match self
            .members
            .last_ready
            .as_ref()
            .filter(|_| self.members.count() > 0)
        {
            Some(_) if !self.members.services.is_empty() => {
                Verdict::ready("it has a ready endpoint")
            }
            Some(ready) => ready.clone(),
            None if self.gate.criteria.wants_deletion() => Verdict::ready(not_found),
            None if self.gate.allow_missing => {
                Verdict::ready(not_found).hint("that passes only because of --allow-missing")
            }
            None => Verdict::absent(Reason::NotFound, not_found),
        }
    }

    fn about_blocker(&self, id: &Id, mut verdict: Verdict, ready: usize) -> Verdict {
        let (gate, all, name) = (self.gate, self.members.count(), self.name_of(id));
        // The members that are yet to come may make the quorum.
        if gate.quorum.is_some() && all < self.min() {
            verdict.status = Status::NotYet;
        }
        verdict.about(match gate.quorum {
            _ if gate.only_latest && all == 1 => format!("the newest is {name}"),
            _ if gate.only_latest => {
                format!("the {all} newest were made in the same second, so all count; {name}")
            }
            _ if gate.criteria.wants_deletion() => format!("{all} left; {name}"),
            Some(quorum) => format!("{ready} of {all} ready, and {quorum} must be; {name}"),
            None => format!("{ready} of {all} ready; {name}"),
        })
    }

    /// When no member stands in the way.
    fn about_selection(&self, ready: usize) -> Verdict {
        let (all, min, place) = (self.members.count(), self.min(), self.place());
        let has_newest = self.history.borrow().newest.is_some();
        let too_few = format!("{all} match{place}, and at least {min} must");
        match (self.members.count_stopped(), self.members.ready().next()) {
            _ if self.gate.criteria.wants_deletion() && has_newest => {
                Verdict::ready("the newest is gone")
            }
            _ if self.gate.criteria.wants_deletion() => Verdict::ready(format!("0 match{place}")),
            (_, Some(id)) if has_newest && all == 1 => {
                Verdict::ready(format!("the newest is {}", self.name_of(id)))
            }
            _ if all >= min => Verdict::ready(format!("{ready} of {all} ready")),
            (0, _) if has_newest => Verdict::absent(
                Reason::NotFound,
                "the newest is gone, and no older one counts",
            ),
            (0, _) => Verdict::absent(Reason::NotFound, too_few),
            (stopped, _) => Verdict::not_yet(
                Reason::Progressing,
                format!("{too_few}, not counting {}", count(stopped, "stopped pod")),
            ),
        }
    }

    fn min(&self) -> usize {
        self.gate.min.max(self.gate.quorum.unwrap_or_default())
    }

    fn place(&self) -> String {
        let place = self
            .collections
            .iter()
            .map(Collection::place)
            .max()
            .unwrap_or_default();
        if self.lacks_namespace {
            format!("{place}, which does not exist")
        } else {
            place
        }
    }

    /// With its type and its namespace, where the target has several.
    fn name_of(&self, Id { kind, key }: &Id) -> String {
        let mut parts = Vec::new();
        if self.gate.namespace.is_none() && !key.namespace.is_empty() {
            parts.push(key.namespace.as_str());
        }
        if self.collections.len() > 1 {
            parts.push(&self.collections[*kind].plural);
        }
        parts.push(&key.name);
        quote(parts.join("/"))
    }
}
