//! Following a collection from a known version.

use std::time::Duration;

use async_stream::try_stream;
use futures_util::Stream;
use http::Request;
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use tokio_util::codec::{Decoder, LinesCodec};

use super::api::{Api, not_understood};
use super::collection::Collection;
use super::error::{ApiError, classify_transport};
use crate::base::verdict::{Reason, Verdict};

const MAX_GRACE: Duration = Duration::from_secs(5);
const EVENT_LIMIT: usize = 16 << 20;

pub enum Change {
    Put(Value),
    Gone(Value),
}

impl Api<'_> {
    /// A dead connection looks like a quiet one. So the server is asked to end each request after
    /// twice `limit`, and one that it does not end is an error. The stream ends without an error
    /// if the server closes a request early.
    pub fn watch(
        &self,
        collection: Collection,
        mut version: String,
        limit: Duration,
    ) -> impl Stream<Item = Result<Change, ApiError>> {
        let seconds = (2 * limit).as_secs().clamp(2, 300);
        let period = Duration::from_secs(seconds);
        let silent = |_| Verdict::not_yet(Reason::Timeout, "the watch on the API server went silent");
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
                let request = self.send(Request::get(path), Vec::new(), format!("watch {collection}"));
                let mut body = timeout_at(overdue, request).await.map_err(silent)??.into_body();
                let (mut lines, mut buffer) = (LinesCodec::new_with_max_length(EVENT_LIMIT), bytes::BytesMut::new());
                while let Some(frame) = timeout_at(overdue, body.frame()).await.map_err(silent)? {
                    buffer.extend_from_slice(&frame.map_err(|error| classify_transport(&error))?.into_data().unwrap_or_default());
                    while let Some(line) = lines.decode(&mut buffer).map_err(|_| not_understood())? {
                        if let Some(change) = read_event(&line, &mut version, &collection)? {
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

fn read_event(line: &str, version: &mut String, collection: &Collection) -> Result<Option<Change>, ApiError> {
    let mut event: Value = serde_json::from_str(line).map_err(|_| not_understood())?;
    let object =
        event.get_mut("object").filter(|object| object.is_object()).ok_or_else(not_understood)?.take();
    if let Some(newer) = object["metadata"]["resourceVersion"].as_str() {
        newer.clone_into(version);
    }
    match event["type"].as_str() {
        Some("ADDED" | "MODIFIED") => Ok(Some(Change::Put(object))),
        Some("DELETED") => Ok(Some(Change::Gone(object))),
        Some("BOOKMARK") => Ok(None),
        // A 410 usually comes this way, inside a 200.
        Some("ERROR") => {
            let code = object["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500);
            Err(ApiError::new(code, &object, None, format!("watch {collection}")))
        }
        _ => Err(not_understood().into()),
    }
}
