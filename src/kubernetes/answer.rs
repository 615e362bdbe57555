//! Reading the objects of an answer in bounded memory.
//!
//! An answer is read a few objects at a time. The text of a large one needs one of a few slots, and the
//! objects are then built and digested on another thread, under the process's memory budget. Slots come
//! first and the budget last, so no two readers wait for each other. The text is outside the budget
//! because its length is not known in advance, and a stalled connection must not hold up other probes.

use std::sync::Arc;

use http::Response;
use http_body_util::BodyExt;
use kube::client::Body;
use serde_json::value::RawValue;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::digest::{Output, Untyped};
use super::error::{classify_transport, not_understood};
use super::splitter::Splitter;
use crate::base::verdict::{Reason, Verdict};
use crate::manifest::{Fields, FieldsError};
use crate::system::{blocking, memory};

const OBJECT_LIMIT: usize = 16 << 20;
/// Beyond each length, a text needs one of its slots.
static SLOTS: [(usize, Semaphore); 2] = [
    (32 << 10, Semaphore::const_new(4)),
    (1 << 20, Semaphore::const_new(1)),
];

pub struct Answer {
    body: Body,
    splitter: Splitter,
}

/// The text of one or more objects.
pub struct Batch {
    text: Vec<u8>,
    _slots: Vec<SemaphorePermit<'static>>,
}

impl Answer {
    /// The objects are the elements of the members `lists`; with none, the answer's own values.
    pub fn new(response: Response<Body>, lists: &'static [&'static str]) -> Self {
        Self {
            body: response.into_body(),
            splitter: Splitter::new(lists),
        }
    }

    pub async fn next_batch(&mut self) -> Result<Option<Batch>, Verdict> {
        let mut slots = Vec::new();
        while let Some(frame) = self.body.frame().await {
            let bytes = frame
                .map_err(|error| classify_transport(&error))?
                .into_data()
                .unwrap_or_default();
            self.splitter.push(&bytes).map_err(|_| not_understood())?;
            if let Some(text) = self.splitter.take_objects() {
                return Ok(Some(Batch {
                    text,
                    _slots: slots,
                }));
            }
            if self.splitter.held() > OBJECT_LIMIT {
                return Err(too_large(&format!("is over {} MiB", OBJECT_LIMIT >> 20)));
            }
            if let Some((_, free)) = SLOTS
                .get(slots.len())
                .filter(|(from, _)| self.splitter.held() > *from)
            {
                slots.extend(free.acquire().await);
            }
        }
        Ok(None)
    }

    /// Hands over what `digest` makes of each object, and returns the rest of the answer.
    pub async fn read(
        mut self,
        digest: &Untyped,
        take: &mut dyn FnMut(Output),
    ) -> Result<Vec<u8>, Verdict> {
        while let Some(batch) = self.next_batch().await? {
            batch.digest(digest).await?.into_iter().for_each(&mut *take);
        }
        self.splitter.finish().map_err(|_| not_understood())
    }
}

impl Batch {
    pub async fn digest(self, digest: &Untyped) -> Result<Vec<Output>, Verdict> {
        let reservation =
            memory::reserve(Fields::max_memory(self.text.len()) + digest.memory).await;
        // Only this future holds `run` strongly, so abandoned work ends after the object at hand.
        let awaited = Arc::new(digest.run.clone());
        let (run, fields) = (Arc::downgrade(&awaited), digest.fields.clone());
        blocking(move || {
            let (batch, _reservation) = (self, reservation);
            let mut digested = Vec::new();
            for json in serde_json::Deserializer::from_slice(&batch.text).into_iter::<&RawValue>() {
                let Some(run) = run.upgrade() else { break };
                digested.push(match fields.parse(json.map_err(|_| not_understood())?) {
                    Ok(object) => run(object),
                    Err(FieldsError::NotJson) => return Err(not_understood()),
                    Err(FieldsError::TooLarge(problem)) => return Err(too_large(&problem)),
                });
            }
            Ok(digested)
        })
        .await
    }
}

fn too_large(problem: &str) -> Verdict {
    Verdict::not_yet(
        Reason::TooLarge,
        format!("an object from the API server {problem}"),
    )
}
