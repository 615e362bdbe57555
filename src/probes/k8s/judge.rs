//! All that is kept of an object. This runs on another thread, since a script may take a second.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use serde_json::Value;

use super::criteria::Criteria;
use crate::base::verdict::{Status, Verdict};
use crate::health::{self, Scripts};
use crate::kubernetes::{Digest, Resource};
use crate::manifest::{Key, Object};

pub struct Judged {
    pub key: Key,
    pub uid: String,
    pub created: Option<Timestamp>,
    /// `None` for a Pod that no longer counts among a selector's.
    pub verdict: Option<Verdict>,
    /// It is ready, and has run to its end.
    pub is_done: bool,
    pub is_being_deleted: bool,
    pub needs_endpoint: bool,
    /// The generation of a Deployment whose missed deadline may be that of an earlier one.
    pub overdue_at: Option<i64>,
}

pub fn digest(
    resource: Resource,
    criteria: Arc<Criteria>,
    scripts: Arc<Scripts>,
) -> Digest<Judged> {
    let (mut fields, memory) =
        criteria.needs(scripts.find(&resource.group, &resource.kind).is_some());
    fields.add(["metadata", "creationTimestamp"]);
    let judge = move |mut json: Value| {
        // The items of a list come without these.
        if let Some(fields) = json.as_object_mut() {
            fields.insert("kind".into(), resource.kind.as_str().into());
            fields.insert("apiVersion".into(), resource.api_version().into());
        }
        let (object, verdict) = (Object::new(&json), criteria.judge(&json, &scripts));
        let status = verdict.as_ref().map(|verdict| verdict.status);
        let is_ready = status == Some(Status::Ready);
        let is_overdue =
            status >= Some(Status::Misconfigured) && health::missed_deadline(object).is_some();
        Judged {
            key: Key::of(object),
            uid: object.text("metadata.uid").into(),
            created: object.text("metadata.creationTimestamp").parse().ok(),
            verdict,
            is_done: is_ready && object.has_succeeded() && !health::is_stopped_server(object),
            is_being_deleted: object.is_being_deleted(),
            needs_endpoint: is_ready && criteria.wants_health() && health::needs_endpoint(object),
            overdue_at: object
                .number("metadata.generation")
                .filter(|generation| is_overdue && *generation > 1),
        }
    };
    Digest::new(fields, judge).needing(memory)
}
