//! The one watch of a set, and the readers that it passes changes to.
//!
//! The watch runs on while names are read again. If each read began a new watch, the other readers
//! would miss what happened in between, such as a Job that succeeded and was deleted.

use std::collections::HashMap;
use std::future::pending;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;

use super::listing::SetFailure;
use super::messages::{ChangeSender, SetDefinition, WantedNames};
use super::naming::NamedOutput;
use crate::kubernetes::api::Api;
use crate::kubernetes::error::{ApiError, RETRY_DENIED_AFTER};
use crate::kubernetes::limits::watch_slot;
use crate::kubernetes::watch::{Change, EventDigests, WatchEvents};

/// A watch that has said nothing for this long may be dead.
const QUIET: Duration = Duration::from_secs(1);

/// A change for the readers of one name, or `None` if the name has no readers.
type RoutedChange<T> = Option<NamedOutput<Change<T>>>;

/// The watch of a set, whether or not it is running.
pub(super) struct SharedWatch<'a, T> {
    api: Api<'a>,
    set: &'a SetDefinition<T>,
    wanted: WantedNames,
    subscribers: HashMap<String, Vec<ChangeSender<T>>>,
    /// The version up to which the subscribers have been told of every change.
    version: Option<String>,
    running: Option<RunningWatch<'a, T>>,
    /// When the watch was last denied, or the process had no room for it.
    refused_at: Option<Instant>,
}

struct RunningWatch<'a, T> {
    events: WatchEvents<'a, RoutedChange<T>>,
    last_heard: Instant,
    slot: SemaphorePermit<'static>,
}

impl<'a, T: Clone + Send + 'static> SharedWatch<'a, T> {
    pub fn new(api: Api<'a>, set: &'a SetDefinition<T>, wanted: WantedNames) -> Self {
        Self {
            api,
            set,
            wanted,
            subscribers: HashMap::new(),
            version: None,
            running: None,
            refused_at: None,
        }
    }

    /// While the watch is refused, the subscription ends at once, so that the reader polls.
    pub fn subscribe(&mut self, name: &str, subscriber: ChangeSender<T>) {
        if self.is_refused() {
            return;
        }
        let subscribers = self.subscribers.entry(name.to_owned()).or_default();
        subscribers.retain(|earlier| !earlier.is_closed());
        subscribers.push(subscriber);
    }

    /// Whether the watch lacks a version to start from, which only a list can give it.
    pub fn needs_list(&self) -> bool {
        self.version.is_none() && !self.is_refused()
    }

    pub fn note_list(&mut self, version: String) {
        if self.needs_list() && self.wanted.count() > 0 {
            self.version = Some(version);
        }
    }

    /// Starts the watch, unless it is running or has no version to start from.
    pub fn start(&mut self) {
        if self.running.is_some() || self.version.is_none() {
            return;
        }
        match watch_slot() {
            Some(slot) => self.connect(slot),
            None => self.refuse(),
        }
    }

    /// Moves a quiet watch to a new connection, without losing a change. A reader that looks again,
    /// as under `--stable-for`, does so because it cannot tell a quiet watch from a dead one.
    pub fn renew_if_quiet(&mut self) {
        let quiet = self
            .running
            .take_if(|running| running.last_heard.elapsed() > QUIET);
        if let Some(running) = quiet {
            self.connect(running.slot);
        }
    }

    /// Ends the watch and every subscription.
    pub fn stop(&mut self) {
        self.subscribers.clear();
        self.version = None;
        self.running = None;
    }

    /// Passes on changes for as long as the watch works, and handles its end. Returns only if the
    /// set cannot be shared. Dropping the future loses no change.
    pub async fn run_until_unshareable(&mut self) {
        while let Some(running) = &mut self.running {
            let event = running.events.next().await;
            running.last_heard = Instant::now();
            match event {
                Some(Ok(event)) => {
                    if event.version.is_some() {
                        self.version = event.version;
                    }
                    if let Some(change) = event.output.flatten() {
                        self.deliver(&change);
                    }
                }
                Some(Err(error)) if error.denies_verb() => self.refuse(),
                Some(Err(error)) => match error.into() {
                    SetFailure::Server(error) => self.fail(&error),
                    SetFailure::Unshareable => return,
                },
                None => self.stop(),
            }
        }
        pending().await
    }

    fn connect(&mut self, slot: SemaphorePermit<'static>) {
        let set = self.set;
        let only_wanted = |digest| {
            let wanted = self.wanted.clone();
            set.naming.filter(digest, move |name| wanted.contains(name))
        };
        let changes = EventDigests::of_changes(&set.digest);
        let digests = EventDigests {
            put: only_wanted(&changes.put),
            gone: only_wanted(&changes.gone),
        };
        let version = self.version.clone().unwrap_or_default();
        let collection = set.collection.clone();
        self.running = Some(RunningWatch {
            events: self.api.watch(collection, version, set.limit, digests),
            last_heard: Instant::now(),
            slot,
        });
    }

    fn deliver(&mut self, change: &NamedOutput<Change<T>>) {
        for subscriber in self.subscribers.get(&change.name).into_iter().flatten() {
            // A reader that has left needs no change.
            let _ = subscriber.send(Ok(change.output.clone()));
        }
    }

    fn fail(&mut self, error: &ApiError) {
        for subscriber in self.subscribers.values().flatten() {
            let _ = subscriber.send(Err(error.clone()));
        }
        self.stop();
    }

    fn refuse(&mut self) {
        self.refused_at = Some(Instant::now());
        self.stop();
    }

    fn is_refused(&self) -> bool {
        self.refused_at
            .is_some_and(|at| at.elapsed() < RETRY_DENIED_AFTER)
    }
}
