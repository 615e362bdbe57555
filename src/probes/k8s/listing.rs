//! The watches that follow a list.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{self, LocalBoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::time::timeout;

use super::endpoints::{Endpoints, Slice};
use super::judge::Judged;
use super::view::View;
use crate::base::verdict::Verdict;
use crate::health::Scripts;
use crate::kubernetes::{Api, ApiError, Change, Digest};

pub struct Listing<'a> {
    pub api: Api<'a>,
    /// One for each type; none if the object was not listed but got.
    pub lists: Vec<List>,
}

pub struct List {
    pub scripts: Arc<Scripts>,
    pub digest: Digest<Judged>,
    pub version: String,
}

pub enum Update {
    /// With the index of its type.
    Object(usize, Change<Judged>),
    Slice(Change<Slice>),
    Lost(ApiError),
    /// The server closed the watch, or the scripts have changed.
    Ended,
}

impl<'a> Listing<'a> {
    pub fn updates(&self, view: &View<'a>, limit: Duration) -> LocalBoxStream<'_, Update> {
        let mut all = Vec::new();
        for (kind, (list, collection)) in self.lists.iter().zip(&view.collections).enumerate() {
            let objects = self.api.watch(
                collection.clone(),
                list.version.clone(),
                limit,
                &list.digest,
            );
            let scripts = view
                .gate
                .scripts
                .changed(&self.api, list.scripts.clone(), limit);
            all.push(until_lost(objects, move |change| {
                Update::Object(kind, change)
            }));
            all.push(scripts.map(|()| Update::Ended).into_stream().boxed_local());
        }
        if let Some(Endpoints {
            collection,
            version,
            ..
        }) = &view.endpoints
        {
            let slices =
                self.api
                    .watch(collection.clone(), version.clone(), limit, &Slice::digest());
            all.push(until_lost(slices, Update::Slice));
        }
        stream::select_all(all).boxed_local()
    }

    /// `None` if it takes a new list to tell.
    pub async fn apply(
        &self,
        update: Update,
        view: &mut View<'_>,
        limit: Duration,
    ) -> Result<Option<Verdict>, ApiError> {
        match (update, &mut view.endpoints) {
            (Update::Object(kind, change), _) => view.apply(kind, change),
            (Update::Slice(change), Some(endpoints)) => endpoints.apply(change),
            (Update::Lost(error), _) => return Err(error),
            (Update::Slice(_), None) | (Update::Ended, _) => return Ok(None),
        }
        timeout(limit, view.look_for_missing(&self.api))
            .await
            .map_err(|_| Verdict::no_answer(limit))??;
        Ok((!view.lacks_endpoints()).then(|| view.conclude()))
    }
}

fn until_lost<'a, T: 'a>(
    changes: impl Stream<Item = Result<T, ApiError>> + 'a,
    update: impl Fn(T) -> Update + 'a,
) -> LocalBoxStream<'a, Update> {
    let updates = changes.map(move |change| change.map_or_else(Update::Lost, &update));
    updates.chain(stream::iter([Update::Ended])).boxed_local()
}
