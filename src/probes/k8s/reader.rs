//! Reads that a gate can do without. It remembers the first that RBAC denies.

use std::cell::OnceCell;

use crate::kubernetes::{Api, ApiError, Collection, Digest};

pub struct Reader<'a> {
    api: &'a Api<'a>,
    denied: OnceCell<String>,
}

impl<'a> Reader<'a> {
    pub fn new(api: &'a Api<'a>) -> Self {
        Self {
            api,
            denied: OnceCell::new(),
        }
    }

    /// Such as `not allowed to list pods in namespace shop (403)`.
    pub fn denied(&self) -> Option<&String> {
        self.denied.get()
    }

    /// `Some(None)` if it does not exist. Either `get` or `list` will do.
    pub async fn get<T: 'static>(
        &self,
        collection: &Collection,
        name: &str,
        digest: &Digest<T>,
    ) -> Option<Option<T>> {
        let mut got = self.api.get(collection, name, digest).await;
        if got.as_ref().is_err_and(ApiError::denies_verb) {
            let mut found = None;
            if self
                .api
                .list_some(&collection.only(name), digest, |object| {
                    found = Some(object)
                })
                .await
                .is_ok()
            {
                got = Ok(found);
            }
        }
        self.note(got)
    }

    pub async fn list_some<T: 'static>(
        &self,
        collection: &Collection,
        digest: &Digest<T>,
        take: impl FnMut(T),
    ) -> Option<()> {
        self.note(self.api.list_some(collection, digest, take).await)
    }

    fn note<T>(&self, result: Result<T, ApiError>) -> Option<T> {
        if let Err(ApiError {
            code: Some(403),
            verdict,
            ..
        }) = &result
        {
            self.denied.get_or_init(|| verdict.message.clone());
        }
        result.ok()
    }
}
