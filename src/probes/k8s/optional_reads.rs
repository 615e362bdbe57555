//! Reads that a gate can do without.

use std::cell::OnceCell;

use crate::kubernetes::{Api, ApiError, Collection, Digest};
use crate::manifest::rights::KindRight;

/// Makes reads whose errors are ignored, and remembers the first one that RBAC denies.
pub struct OptionalReads<'a> {
    api: Api<'a>,
    denied: OnceCell<DeniedRead>,
}

/// A read that was answered with a 403.
pub struct DeniedRead {
    verb: &'static str,
    collection: Collection,
    /// Such as `not allowed to list pods in namespace shop (403)`.
    pub message: String,
}

impl DeniedRead {
    pub fn is_allowed_by(&self, right: &KindRight) -> bool {
        self.collection.is_of(right.kind) && right.verbs.contains(&self.verb)
    }
}

impl<'a> OptionalReads<'a> {
    pub fn new(api: Api<'a>) -> Self {
        Self {
            api,
            denied: OnceCell::new(),
        }
    }

    pub fn first_denied(&self) -> Option<&DeniedRead> {
        self.denied.get()
    }

    /// Returns `None` if the read fails, and `Some(None)` if the object does not exist. The right
    /// to get it and the right to list it will each do.
    pub async fn get<T: Send + 'static>(
        &self,
        collection: &Collection,
        name: &str,
        digest: &Digest<T>,
    ) -> Option<Option<T>> {
        let got = self.api.get(collection, name, digest).await;
        if got.as_ref().is_err_and(ApiError::denies_verb) {
            let named = collection.only(name);
            let mut found = None;
            let take = |object| found = Some(object);
            if self.api.list_some(&named, digest, take).await.is_ok() {
                return Some(found);
            }
        }
        self.note_denial("get", collection, &got);
        got.ok()
    }

    /// Reads the first page of a list. Returns `None` if that fails.
    pub async fn list_some<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        take: impl FnMut(T),
    ) -> Option<()> {
        let listed = self.api.list_some(collection, digest, take).await;
        self.note_denial("list", collection, &listed);
        listed.ok()
    }

    fn note_denial<T>(
        &self,
        verb: &'static str,
        collection: &Collection,
        result: &Result<T, ApiError>,
    ) {
        if let Err(error) = result
            && error.code == Some(403)
        {
            self.denied.get_or_init(|| DeniedRead {
                verb,
                collection: collection.clone(),
                message: error.verdict.message.clone(),
            });
        }
    }
}
