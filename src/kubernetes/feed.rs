//! Where the changes after a read come from: a watch of the reader's own, or a shared one.

use std::time::Duration;

use async_stream::try_stream;
use futures_util::StreamExt;
use futures_util::stream::LocalBoxStream;

use super::api::Api;
use super::collection::Collection;
use super::digest::Digest;
use super::error::ApiError;
use super::limits::watch_slot;
use super::sets::Subscription;
use super::watch::{Change, EventDigests};

/// The means to follow objects that have just been read.
pub enum Feed<T> {
    /// A watch of its own, from the version that a list returned.
    Own {
        collection: Collection,
        version: String,
        digest: Digest<T>,
    },
    Shared(Subscription<T>),
}

impl<T: Send + 'static> Feed<T> {
    /// Returns the changes, or `None` if the process has no room for another watch. The stream ends
    /// after an error, or without one when only a new read can tell what happens next.
    pub fn changes<'a>(
        self,
        api: Api<'a>,
        limit: Duration,
    ) -> Option<LocalBoxStream<'a, Result<Change<T>, ApiError>>> {
        match self {
            Self::Shared(subscription) => Some(subscription.changes().boxed_local()),
            Self::Own {
                collection,
                version,
                digest,
            } => {
                let slot = watch_slot()?;
                let digests = EventDigests::of_changes(&digest);
                let changes = try_stream! {
                    let _slot = slot;
                    for await event in api.watch(collection, version, limit, digests) {
                        if let Some(change) = event?.output {
                            yield change;
                        }
                    }
                };
                Some(changes.boxed_local())
            }
        }
    }
}
