//! The one watch of a set, and the readers that it passes changes to.
//!
//! The watch runs on while names are read again. If each read began a new watch, the other readers
//! would miss what happened in between, such as a Job that succeeded and was deleted.

use std::collections::HashMap;
use std::future::pending;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout};

use super::listing::SetFailure;
use super::messages::{ChangeSender, SetDefinition, WantedNames};
use super::naming::{NamedOutput, Naming};
use crate::base::verdict::{Reason, Verdict};
use crate::kubernetes::api::Api;
use crate::kubernetes::error::{ApiError, RETRY_DENIED_AFTER};
use crate::kubernetes::limits::watch_slot;
use crate::kubernetes::watch::{Change, EventDigests, WatchEvent};

/// A watch that has said nothing for this long may be dead.
const QUIET: Duration = Duration::from_secs(1);
/// A server keeps about 75 s of a busy type's history, and may send only one bookmark a minute. So
/// a watch that is renewed from a version older than this first gets itself a newer one.
const OLD_VERSION: Duration = Duration::from_secs(10);
/// The limit for such a watch. Its requests are short, and a bookmark comes before each one ends.
const BOOKMARK_LIMIT: Duration = Duration::from_secs(2);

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
    version_heard_at: Instant,
    running: Option<RunningWatch<'a, T>>,
    /// When the watch was last denied, or the process had no room for it.
    refused_at: Option<Instant>,
}

struct RunningWatch<'a, T> {
    events: BoxStream<'a, Result<WatchEvent<RoutedChange<T>>, WatchLoss>>,
    purpose: WatchPurpose,
    last_heard: Instant,
    slot: SemaphorePermit<'static>,
}

#[derive(Clone, Copy, PartialEq)]
enum WatchPurpose {
    Follow,
    /// It follows too, but in short requests, until it has heard a newer version.
    GetBookmark,
}

/// Why a shared watch has failed.
enum WatchLoss {
    /// The names may not be watched one by one either.
    Denied,
    Failed(SetFailure),
}

impl<'a, T: Clone + Send + 'static> SharedWatch<'a, T> {
    pub fn new(api: Api<'a>, set: &'a SetDefinition<T>, wanted: WantedNames) -> Self {
        Self {
            api,
            set,
            wanted,
            subscribers: HashMap::new(),
            version: None,
            version_heard_at: Instant::now(),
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
            self.note_version(version);
        }
    }

    /// Starts the watch, unless it is running or has no version to start from.
    pub fn start(&mut self) {
        if self.running.is_some() || self.version.is_none() {
            return;
        }
        match watch_slot() {
            Some(slot) => self.connect(slot, WatchPurpose::Follow),
            None => self.refuse(),
        }
    }

    /// Moves a quiet watch to a new connection, without losing a change. A reader that looks again,
    /// as under `--stable-for`, does so because it cannot tell a quiet watch from a dead one.
    pub fn renew_if_quiet(&mut self) {
        let is_quiet = |running: &mut RunningWatch<'_, T>| {
            running.purpose == WatchPurpose::Follow && running.last_heard.elapsed() > QUIET
        };
        let Some(running) = self.running.take_if(is_quiet) else {
            return;
        };
        let purpose = if self.version_heard_at.elapsed() > OLD_VERSION {
            WatchPurpose::GetBookmark
        } else {
            WatchPurpose::Follow
        };
        self.connect(running.slot, purpose);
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
                Some(Ok(event)) => self.handle(event),
                Some(Err(WatchLoss::Denied)) => self.refuse(),
                Some(Err(WatchLoss::Failed(SetFailure::Server(error)))) => self.fail(&error),
                Some(Err(WatchLoss::Failed(SetFailure::Unshareable))) => {
                    // Changes are missed until the readers have watches of their own. The error
                    // itself is not passed on, since it may be about somebody else's object.
                    let problem = "the shared watch failed, so each name gets its own";
                    self.fail(&Verdict::not_yet(Reason::Closed, problem).into());
                    return;
                }
                None => self.stop(),
            }
        }
        pending().await
    }

    fn handle(&mut self, event: WatchEvent<RoutedChange<T>>) {
        if let Some(version) = event.version {
            self.note_version(version);
        }
        if let Some(change) = event.output.flatten() {
            self.deliver(&change);
        }
        let has_served =
            |running: &mut RunningWatch<'_, T>| running.purpose == WatchPurpose::GetBookmark;
        if let Some(running) = self.running.take_if(has_served) {
            self.connect(running.slot, WatchPurpose::Follow);
        }
    }

    fn note_version(&mut self, version: String) {
        self.version = Some(version);
        self.version_heard_at = Instant::now();
    }

    fn connect(&mut self, slot: SemaphorePermit<'static>, purpose: WatchPurpose) {
        let api = self.api;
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
        let limit = match purpose {
            WatchPurpose::Follow => set.limit,
            WatchPurpose::GetBookmark => BOOKMARK_LIMIT,
        };
        let wanted = self.wanted.clone();
        let events = api
            .watch(set.collection.clone(), version, limit, digests)
            .or_else(move |error| {
                let name = wanted.first();
                async move { Err(loss_from(error, api, set, name).await) }
            });
        self.running = Some(RunningWatch {
            events: events.boxed(),
            purpose,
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

/// A Role may let each name be watched, and not the whole collection. `name` stands for them all.
async fn loss_from<T>(
    error: ApiError,
    api: Api<'_>,
    set: &SetDefinition<T>,
    name: Option<String>,
) -> WatchLoss {
    if !error.denies_verb() {
        return WatchLoss::Failed(error.into());
    }
    let (Some(403), Naming::OwnName, Some(name)) = (error.code, set.naming, name) else {
        return WatchLoss::Denied;
    };
    match timeout(set.limit, api.may_watch(&set.collection, &name)).await {
        Ok(Ok(false)) => WatchLoss::Denied,
        // If the server does not tell, each reader finds out by trying.
        _ => WatchLoss::Failed(SetFailure::Unshareable),
    }
}
