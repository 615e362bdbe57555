//! One attempt: log in, find the types, list, then watch for as long as the server lets us.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;
use std::time::Duration;

use async_stream::stream;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::LocalBoxStream;
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use super::conclusion::NO_NAMESPACE_HINT;
use super::endpoints::Endpoints;
use super::gate::{GateContext, RETRY_DENIED_AFTER};
use super::history::History;
use super::judge::Judged;
use super::listing::{List, Listing, Update};
use super::subject::Subject;
use super::view::View;
use super::{causes, judge};
use crate::base::text::duration;
use crate::base::verdict::{Reason, Status, Verdict};
use crate::engine::{Attempt, Probe};
use crate::inputs::{Deferred, Reloaded};
use crate::kubernetes::{Api, ApiError, Change, Digest, Plugin, Resource};
use crate::system::open_files;

/// Each connection has its buffers.
const MAX_WATCHES: usize = 256;
/// A credential plugin gets this long, or the attempt's limit if that is longer.
const PLUGIN_TIME: Duration = Duration::from_secs(60);
/// A step that has taken this long is named as the cause.
const SLOW: Duration = Duration::from_millis(500);

/// Targets beyond these poll.
static WATCHES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(open_files::watches().min(MAX_WATCHES)));
/// Targets beyond these queue.
static LISTS: Semaphore = Semaphore::const_new(64);

pub struct Watcher {
    gate: Deferred<GateContext>,
    subject: Reloaded<Subject>,
    history: RefCell<History>,
    list_denied: Cell<Option<Instant>>,
    watch_denied: Cell<Option<Instant>>,
    /// What has not answered, and since when. It outlasts an attempt that is cut short.
    awaited: Cell<Option<(Awaited, Instant)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    Plugin,
    Server,
}

impl Probe for Watcher {
    fn attempt(&self, Attempt { limit, .. }: Attempt) -> LocalBoxStream<'_, Verdict> {
        Box::pin(stream! {
            if let Some(plugin) = self.gate.get().ok().and_then(|gate| gate.cluster.plugin()) {
                let mut has_failed = false;
                for await verdict in self.log_in(plugin, limit) {
                    has_failed = true;
                    yield verdict;
                }
                if has_failed {
                    return;
                }
            }
            let listed = self.list().await;
            self.awaited.set(None);
            let (listing, mut view) = match listed {
                Ok(listed) => listed,
                Err(verdict) => {
                    self.history.borrow_mut().blocker = None;
                    yield verdict;
                    return;
                }
            };
            let mut last = view.conclude();
            yield last.clone();

            let watches = listing.lists.len() as u32;
            let (1.., Ok(_slots)) = (watches, WATCHES.try_acquire_many(watches)) else { return };
            let mut updates = listing.updates(&view, limit);
            while !view.must_poll && !is_recent(&self.watch_denied) {
                let update = updates.next().await.unwrap_or(Update::Ended);
                match listing.apply(update, &mut view, limit).await {
                    Ok(Some(verdict)) if verdict == last => {}
                    Ok(Some(verdict)) => {
                        last = verdict.clone();
                        yield verdict;
                    }
                    Ok(None) => return,
                    Err(error) => {
                        let opens = if view.gate.is_inverted { Status::Absent } else { Status::Ready };
                        if let Some(verdict) = self.after_loss(error, last.status == opens) {
                            self.history.borrow_mut().blocker = None;
                            yield verdict;
                        }
                        return;
                    }
                }
            }
        })
    }

    fn find_cause(&self) -> LocalBoxFuture<'_, Option<String>> {
        let blocker = self.history.borrow().blocker.clone();
        async move {
            let cluster = &self.gate.get().ok()?.cluster;
            match self
                .awaited
                .get()
                .filter(|(_, since)| since.elapsed() > SLOW)
            {
                Some((Awaited::Plugin, _)) => Some(cluster.plugin()?.describe("is still running")),
                Some((Awaited::Server, _)) => Some(format!(
                    "still waiting for the API server at {}",
                    cluster.address()
                )),
                None => {
                    let (collection, name) =
                        blocker.filter(|(collection, _)| causes::has_causes(collection))?;
                    causes::find(&Api::new(cluster).await.ok()?, &collection, &name).await
                }
            }
        }
        .boxed_local()
    }
}

impl Watcher {
    pub fn new(gate: Deferred<GateContext>, subject: Reloaded<Subject>) -> Self {
        let (history, list_denied, watch_denied, awaited) = Default::default();
        Self {
            gate,
            subject,
            history,
            list_denied,
            watch_denied,
            awaited,
        }
    }

    /// The engine drops an attempt that gives no verdict in time, which would kill a slow plugin. So this gives
    /// one just inside the limit, and lets the plugin finish for the next attempt.
    fn log_in(&self, plugin: &Plugin, limit: Duration) -> impl Stream<Item = Verdict> {
        let time = limit.max(PLUGIN_TIME);
        stream! {
            let mut login = Box::pin(plugin.credentials(time));
            self.note_awaited(Awaited::Plugin);
            let early = timeout(limit.mul_f64(0.95), &mut login).await;
            self.awaited.set(None);
            if early.is_err() {
                let problem = plugin.describe(&format!("did not end within {}", duration(limit)));
                let hint = format!("if it needs over {}, or under --once, raise --attempt-timeout", duration(time));
                yield Verdict::not_yet(Reason::Timeout, problem).hint(hint);
            }
            if let Err(verdict) = if let Ok(login) = early { login } else { login.await } {
                yield verdict;
            }
        }
    }

    fn note_awaited(&self, awaited: Awaited) {
        let since = self
            .awaited
            .get()
            .map_or_else(Instant::now, |(_, since)| since);
        self.awaited.set(Some((awaited, since)));
    }

    /// Lists the objects of each type.
    async fn list(&self) -> Result<(Listing<'_>, View<'_>), Verdict> {
        let (gate, subject) = (self.gate.get()?, self.subject.get().await?);
        let _turn = LISTS.acquire().await;
        let api = Api::new(&gate.cluster).await?;
        self.note_awaited(Awaited::Server);
        let resources = types_of(&subject, gate, &api).await?;
        self.history.borrow_mut().turn_to(&subject, &resources);
        let mut view = View::new(gate, &self.history, &resources, subject.name.clone());
        let is_namespaced = resources.iter().any(|resource| resource.namespaced);
        let mut lists = Vec::new();
        for (kind, resource) in resources.into_iter().enumerate() {
            let scripts = gate.scripts.now(&api, &resource).await?;
            let digest = judge::digest(resource, gate.criteria.clone(), scripts.clone());
            match self.fill(&api, kind, &digest, &mut view).await {
                Ok(version) => lists.extend(version.map(|version| List {
                    scripts,
                    digest,
                    version,
                })),
                // No Role can be in a namespace that does not exist.
                Err(error)
                    if error.code == Some(403)
                        && is_namespaced
                        && gate.lacks_namespace(&api).await =>
                {
                    return Err(error
                        .verdict
                        .about("the namespace does not exist")
                        .hint(NO_NAMESPACE_HINT));
                }
                Err(error) => {
                    if error.code == Some(404) {
                        subject
                            .types
                            .iter()
                            .for_each(|name| gate.cluster.discovery().forget(name));
                    }
                    return Err(error.into());
                }
            }
        }
        view.look_for_missing(&api).await?;
        if view.lacks_endpoints() {
            view.endpoints =
                Some(Endpoints::list(&api, gate.namespace.clone(), view.name.as_deref()).await?);
        }
        if is_namespaced && view.members.count() == 0 && gate.lacks_namespace(&api).await {
            (view.lacks_namespace, view.must_poll) = (true, true);
        }
        Ok((Listing { api, lists }, view))
    }

    /// Returns the version to watch from, unless the object was not listed but got.
    async fn fill(
        &self,
        api: &Api<'_>,
        kind: usize,
        digest: &Digest<Judged>,
        view: &mut View<'_>,
    ) -> Result<Option<String>, ApiError> {
        let (collection, name) = (view.collections[kind].clone(), view.name.clone());
        if name.is_none() || !is_recent(&self.list_denied) {
            match api
                .list_all(&collection, digest, |judged| {
                    view.apply(kind, Change::Put(judged))
                })
                .await
            {
                Err(error) if error.denies_verb() && name.is_some() => {}
                listed => return listed.map(Some),
            }
        }
        if let Some(judged) = api
            .get(&collection, &name.unwrap_or_default(), digest)
            .await?
        {
            view.apply(kind, Change::Put(judged));
        }
        if !is_recent(&self.list_denied) {
            self.list_denied.set(Some(Instant::now()));
        }
        Ok(None)
    }

    /// The next attempt lists again. Until then a verdict that opens the gate is withdrawn, and any
    /// other stands, since it says more than the loss does.
    fn after_loss(&self, error: ApiError, was_open: bool) -> Option<Verdict> {
        if error.denies_verb() {
            self.watch_denied.set(Some(Instant::now()));
            return None;
        }
        let lost = Verdict {
            status: Status::NotYet,
            ..error.into()
        };
        (was_open || lost.retry_after.is_some() || lost.reason == Some(Reason::TooLarge))
            .then_some(lost)
    }
}

/// Each once, however often it is named.
async fn types_of(
    subject: &Subject,
    gate: &GateContext,
    api: &Api<'_>,
) -> Result<Vec<Resource>, Verdict> {
    let mut all: Vec<Resource> = Vec::new();
    for name in &subject.types {
        for resource in gate.cluster.discovery().find(api, name).await? {
            if !all.iter().any(|known| known.is_same_type(&resource)) {
                all.push(resource);
            }
        }
    }
    if all.len() > 1 && subject.name.is_some() {
        let problem = format!(
            "{} stands for several types, so it takes no name",
            subject.types.concat()
        );
        return Err(Verdict::failed(Reason::Config, problem)
            .hint("give a selector, or the object's own type"));
    } else if all.len() > 1 && gate.only_latest {
        let problem = "--latest would check one object of all these types";
        return Err(
            Verdict::failed(Reason::Config, problem).hint("give each type a gate of its own")
        );
    }
    Ok(all)
}

fn is_recent(denied: &Cell<Option<Instant>>) -> bool {
    denied
        .get()
        .is_some_and(|at| at.elapsed() < RETRY_DENIED_AFTER)
}
