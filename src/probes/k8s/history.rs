//! What a target remembers from one attempt to the next.

use std::collections::HashMap;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use tokio::time::Instant;

use super::members::Id;
use super::subject::Subject;
use crate::kubernetes::{Collection, Resource};

/// After a rollback, the controller first reports the new generation with the old `ProgressDeadlineExceeded`,
/// and nothing in the status tells them apart. Its next pass replaces the condition.
const OLD_DEADLINE_LINGERS: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct History {
    subject: Option<(Subject, Vec<Resource>)>,
    /// Jobs, Pods and Workflows that were seen to succeed. They stay ready when a clean-up removes them.
    pub done: HashMap<Id, Done>,
    /// For `--latest`: when the newest member was created. It stays when that one is deleted, so that an
    /// older one's success cannot stand in for it.
    pub newest: Option<Timestamp>,
    /// The uid of the object that `--for delete` found first.
    pub first_uid: Option<String>,
    /// For each Deployment past its deadline: the uid and generation, and since when.
    overdue: HashMap<Id, ((String, i64), Instant)>,
    /// The object that the last verdict blamed.
    pub blocker: Option<(Collection, String)>,
}

pub struct Done {
    pub uid: String,
    /// It is known to be gone, and not just to have left the selection.
    pub is_deleted: bool,
}

impl History {
    /// A `file:` target can come to name something else, and a category to have other types.
    pub fn turn_to(&mut self, subject: &Subject, types: &[Resource]) {
        let is_same = |(own, known): &(Subject, Vec<Resource>)| {
            own == subject
                && known.len() == types.len()
                && known.iter().zip(types).all(|(a, b)| a.is_same_type(b))
        };
        if !self.subject.as_ref().is_some_and(is_same) {
            *self = Self {
                subject: Some((subject.clone(), types.to_vec())),
                ..Self::default()
            };
        }
    }

    /// Whether a missed deadline is still too new to be believed.
    pub fn doubts_deadline(&mut self, id: &Id, uid: &str, overdue_at: Option<i64>) -> bool {
        let earlier = self.overdue.remove(id);
        let Some(version) = overdue_at.map(|generation| (uid.to_owned(), generation)) else {
            return false;
        };
        let since = earlier
            .filter(|(seen, _)| *seen == version)
            .map_or_else(Instant::now, |(_, since)| since);
        self.overdue.insert(id.clone(), (version, since));
        since.elapsed() < OLD_DEADLINE_LINGERS
    }
}
