//! The task behind a set. It gathers reads into batches, answers each batch, and runs the watch.
//!
//! A batch is closed before its list starts. A read that comes later waits for the next batch, so
//! no read is ever answered from a request that is older than itself.

use std::future::pending;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use super::listing::{self, ListSize, SetFailure, SharedList};
use super::messages::{ReadReply, ReadRequest, SetCommand, SetDefinition, WantedNames};
use super::watching::SharedWatch;
use crate::kubernetes::api::Api;
use crate::kubernetes::cluster::Cluster;

/// Reads that are asked for together arrive one by one. A batch closes after a gap of this length.
const GATHER: Duration = Duration::from_millis(5);
/// Small batches are this far apart, so that objects which turn ready in a row share their reads.
const PACE: Duration = Duration::from_millis(200);
/// The pace takes at most this share of the time that a reader waits.
const PACE_SHARE_OF_LIMIT: f64 = 0.1;
/// A batch of this many reads, or of half the set, does not wait for the pace.
const LARGE_BATCH: usize = 32;
/// A failed try costs a denied request or a wasted list, so sharing is rarely tried again.
const RETRY_SHARING_AFTER: Duration = Duration::from_secs(300);

struct SetWorker<'a, T> {
    api: Api<'a>,
    set: &'a SetDefinition<T>,
    wanted: WantedNames,
    watch: SharedWatch<'a, T>,
    /// The reads of the next batch.
    queued: Vec<ReadRequest<T>>,
    last_queued_at: Instant,
    /// The reads that the list under way will answer.
    batch: Vec<ReadRequest<T>>,
    last_batch_at: Option<Instant>,
    list: Option<ListUnderWay<'a, T>>,
    /// The size of the collection when it was last listed.
    size: Option<ListSize>,
    unshareable_at: Option<Instant>,
}

type ListUnderWay<'a, T> = BoxFuture<'a, Result<SharedList<T>, SetFailure>>;

/// Serves a set until nobody can send it a command any more.
pub(super) async fn run<T: Clone + Send + 'static>(
    cluster: Cluster,
    set: SetDefinition<T>,
    wanted: WantedNames,
    mut inbox: mpsc::UnboundedReceiver<SetCommand<T>>,
) {
    let mut worker = SetWorker::new(Api { cluster: &cluster }, &set, wanted);
    loop {
        if worker.wanted.count() == 0 {
            worker.drop_all_work();
        }
        let next_batch_at = worker.next_batch_at();
        tokio::select! {
            command = inbox.recv() => match command {
                Some(command) => worker.obey(command),
                None => return,
            },
            () = wait_for(next_batch_at.map(sleep_until)) => worker.start_batch(),
            listed = wait_for(worker.list.as_mut()) => worker.finish_batch(listed),
            () = worker.watch.run_until_unshareable() => worker.stop_sharing(),
        }
    }
}

/// Waits for ever if there is no future.
async fn wait_for<F: Future>(future: Option<F>) -> F::Output {
    match future {
        Some(future) => future.await,
        None => pending().await,
    }
}

impl<'a, T: Clone + Send + 'static> SetWorker<'a, T> {
    fn new(api: Api<'a>, set: &'a SetDefinition<T>, wanted: WantedNames) -> Self {
        Self {
            api,
            set,
            watch: SharedWatch::new(api, set, wanted.clone()),
            wanted,
            queued: Vec::new(),
            last_queued_at: Instant::now(),
            batch: Vec::new(),
            last_batch_at: None,
            list: None,
            size: None,
            unshareable_at: None,
        }
    }

    fn obey(&mut self, command: SetCommand<T>) {
        match command {
            SetCommand::Read(request, _) if !self.is_shared() => {
                answer_all(vec![request], &ReadReply::NotShared);
            }
            SetCommand::Read(request, subscriber) => {
                self.watch.subscribe(&request.name, subscriber);
                self.queued.push(request);
                self.last_queued_at = Instant::now();
            }
            SetCommand::Watch => self.watch.start(),
            SetCommand::Idle => {}
        }
    }

    /// Returns `None` while there is nothing to read, or a list is under way.
    fn next_batch_at(&self) -> Option<Instant> {
        if self.queued.is_empty() || self.list.is_some() {
            return None;
        }
        let gathered_at = self.last_queued_at + GATHER;
        let is_large = self.queued.len() >= LARGE_BATCH.min(self.set_size().div_ceil(2));
        let pace = PACE.min(self.set.limit.mul_f64(PACE_SHARE_OF_LIMIT));
        match self.last_batch_at {
            Some(last) if !is_large => Some(gathered_at.max(last + pace)),
            _ => Some(gathered_at),
        }
    }

    fn start_batch(&mut self) {
        let batch = std::mem::take(&mut self.queued);
        self.last_batch_at = Some(Instant::now());
        self.watch.renew_if_quiet();
        let list_pays_off = self.size.is_none_or(|size| size.pays_off_for(batch.len()));
        if !list_pays_off && !self.watch.needs_list() {
            answer_all(batch, &ReadReply::ReadByName);
            return;
        }
        let asked = batch.iter().map(|request| request.name.clone()).collect();
        self.list = Some(listing::list(self.api, self.set, asked, self.set_size()).boxed());
        self.batch = batch;
    }

    fn finish_batch(&mut self, listed: Result<SharedList<T>, SetFailure>) {
        self.list = None;
        match listed {
            Ok(list) => {
                self.size = Some(list.size);
                self.watch.note_list(list.version);
                for request in self.batch.drain(..) {
                    let objects = list.objects.get(&request.name).cloned().unwrap_or_default();
                    // A reader that has left needs no answer.
                    let _ = request.reply.send(ReadReply::Listed(objects));
                }
            }
            Err(SetFailure::Server(error)) => {
                answer_all(std::mem::take(&mut self.batch), &ReadReply::Failed(error));
            }
            Err(SetFailure::Unshareable) => self.stop_sharing(),
        }
    }

    /// Ends every request, and so any credential plugin that one of them has started.
    fn drop_all_work(&mut self) {
        self.list = None;
        self.batch.clear();
        self.queued.clear();
        self.watch.stop();
    }

    fn stop_sharing(&mut self) {
        self.unshareable_at = Some(Instant::now());
        self.list = None;
        self.watch.stop();
        answer_all(std::mem::take(&mut self.batch), &ReadReply::NotShared);
        answer_all(std::mem::take(&mut self.queued), &ReadReply::NotShared);
    }

    fn is_shared(&self) -> bool {
        self.unshareable_at
            .is_none_or(|at| at.elapsed() > RETRY_SHARING_AFTER)
    }

    /// The number of names in the set, which grows if more are read than were expected.
    fn set_size(&self) -> usize {
        self.set.expected_names.max(self.wanted.count())
    }
}

fn answer_all<T: Clone>(requests: Vec<ReadRequest<T>>, reply: &ReadReply<T>) {
    for request in requests {
        let _ = request.reply.send(reply.clone());
    }
}
