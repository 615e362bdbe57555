//! Following a collection from a known version.

use std::time::Duration;

use async_stream::try_stream;
use futures_util::stream::LocalBoxStream;
use futures_util::{Stream, StreamExt, TryStreamExt};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::answer::Answer;
use super::api::{Api, JSON};
use super::collection::Collection;
use super::digest::{Digest, Output, Untyped, typed};
use super::error::{ApiError, not_understood};
use crate::base::verdict::{Reason, Verdict};
use crate::manifest::{Key, Object};

const MAX_GRACE: Duration = Duration::from_secs(5);

pub enum Change<T> {
    Put(T),
    /// It was deleted, or no longer matches the selector.
    Gone(Key),
}

struct Event {
    version: Option<String>,
    /// `None` for a bookmark.
    change: Option<Change<Output>>,
}

impl Api<'_> {
    /// A dead connection looks like a quiet one. So the server is asked to end each request after
    /// twice `limit`, and one that it does not end is an error. The stream ends without an error
    /// if the server closes a request early.
    pub fn watch<T: 'static>(
        &self,
        collection: Collection,
        version: String,
        limit: Duration,
        digest: &Digest<T>,
    ) -> LocalBoxStream<'_, Result<Change<T>, ApiError>> {
        let changes = self.watch_untyped(collection, version, limit, digest.untyped.clone());
        let changes = changes.map_ok(|change| match change {
            Change::Put(output) => Change::Put(typed(output)),
            Change::Gone(key) => Change::Gone(key),
        });
        changes.boxed_local()
    }

    fn watch_untyped(
        &self,
        collection: Collection,
        mut version: String,
        limit: Duration,
        digest: Untyped,
    ) -> impl Stream<Item = Result<Change<Output>, ApiError>> {
        let seconds = (2 * limit).as_secs().clamp(2, 300);
        let period = Duration::from_secs(seconds);
        let silent =
            |_| Verdict::not_yet(Reason::Timeout, "the watch on the API server went silent");
        let action = format!("watch {collection}");
        let events = events(digest, action.clone());
        try_stream! {
            loop {
                let started = Instant::now();
                let overdue = started + period + limit.min(MAX_GRACE);
                let path = collection.query_path(&[
                    ("watch", "true"),
                    ("resourceVersion", &version),
                    ("allowWatchBookmarks", "true"),
                    ("timeoutSeconds", &seconds.to_string()),
                ]);
                let response = timeout_at(overdue, self.ask(&path, JSON, &action)).await.map_err(silent)??;
                let mut answer = Answer::new(response, &[]);
                while let Some(batch) = timeout_at(overdue, answer.next_batch()).await.map_err(silent)?? {
                    for event in batch.digest(&events.untyped).await? {
                        let event = typed::<Result<Event, ApiError>>(event)?;
                        version = event.version.unwrap_or(version);
                        if let Some(change) = event.change {
                            yield change;
                        }
                    }
                }
                if started.elapsed() < period.mul_f64(0.9) {
                    break;
                }
            }
        }
    }
}

fn events(
    Untyped {
        mut fields,
        memory,
        run,
    }: Untyped,
    action: String,
) -> Digest<Result<Event, ApiError>> {
    for path in [
        "metadata.name",
        "metadata.namespace",
        "metadata.resourceVersion",
        "code",
        "message",
    ] {
        fields.add(path.split('.'));
    }
    let mut fields = fields.under("object");
    fields.add(["type"]);
    let read = move |mut event: Value| {
        let object = event
            .get_mut("object")
            .filter(|object| object.is_object())
            .ok_or_else(not_understood)?
            .take();
        let version = object["metadata"]["resourceVersion"]
            .as_str()
            .map(Into::into);
        let change = match event["type"].as_str() {
            Some("ADDED" | "MODIFIED") => Some(Change::Put(run(object))),
            Some("DELETED") => Some(Change::Gone(Key::of(Object::new(&object)))),
            Some("BOOKMARK") => None,
            // A 410 usually comes this way, inside a 200.
            Some("ERROR") => {
                let code = object["code"]
                    .as_u64()
                    .and_then(|code| code.try_into().ok())
                    .unwrap_or(500);
                return Err(ApiError::new(code, &object, None, &action));
            }
            _ => return Err(not_understood().into()),
        };
        Ok(Event { version, change })
    };
    Digest::new(fields, read).needing(memory)
}
