//! What the readers of a set and its worker share, and what they say to each other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::naming::Naming;
use crate::kubernetes::collection::Collection;
use crate::kubernetes::digest::Digest;
use crate::kubernetes::error::ApiError;
use crate::kubernetes::watch::Change;

/// Which objects a set is drawn from, and what is made of them.
pub(super) struct SetDefinition<T> {
    pub collection: Collection,
    pub naming: Naming,
    pub digest: Digest<T>,
    /// How many names are expected to be read.
    pub expected_names: usize,
    /// How long a reader waits for its answer.
    pub limit: Duration,
}

/// What a reader tells the worker.
pub(super) enum SetCommand<T> {
    /// Asks for the present state of a name, and for its changes from now on.
    Read(ReadRequest<T>, ChangeSender<T>),
    /// A reader has begun to listen for changes, so the watch is needed.
    Watch,
    /// The last reader has left. This only wakes the worker, since another may have come by then.
    Idle,
}

/// Carries the changes of one name to one reader.
pub(super) type ChangeSender<T> = mpsc::UnboundedSender<Result<Change<T>, ApiError>>;

/// A read that awaits its answer.
pub(super) struct ReadRequest<T> {
    pub name: String,
    pub reply: oneshot::Sender<ReadReply<T>>,
}

/// The worker's answer to a read.
#[derive(Clone)]
pub(super) enum ReadReply<T> {
    /// A shared list found these objects under the name.
    Listed(Vec<T>),
    /// Too few are asking for a list to be worth it. The reader reads its name by itself, and still
    /// gets the changes from the shared watch.
    ReadByName,
    /// The set cannot be shared. The reader needs a list and a watch of its own.
    NotShared,
    Failed(ApiError),
}

/// The names that have readers at this moment, and how many each has.
#[derive(Clone, Default)]
pub(super) struct WantedNames(Arc<Mutex<HashMap<String, usize>>>);

impl WantedNames {
    pub fn add_reader(&self, name: &str) {
        *self.lock().entry(name.to_owned()).or_default() += 1;
    }

    pub fn remove_reader(&self, name: &str) {
        let mut names = self.lock();
        match names.get_mut(name) {
            Some(readers) if *readers > 1 => *readers -= 1,
            _ => drop(names.remove(name)),
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.lock().contains_key(name)
    }

    /// The name that sorts first.
    pub fn first(&self) -> Option<String> {
        self.lock().keys().min().cloned()
    }

    pub fn count(&self) -> usize {
        self.lock().len()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<String, usize>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
