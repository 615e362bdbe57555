//! One attempt: find the type, list, then watch for as long as the server lets us.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_stream::stream;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use super::endpoints::{Endpoints, Slice};
use super::gate::GateContext;
use super::history::History;
use super::judge::Judged;
use super::subject::Subject;
use super::view::View;
use super::{causes, judge};
use crate::base::text::duration;
use crate::base::verdict::{Reason, Status, Verdict};
use crate::engine::{Attempt, Probe};
use crate::health::Scripts;
use crate::inputs::{Deferred, Reloaded};
use crate::kubernetes::{Api, ApiError, Change, Cluster, Digest};
use crate::system::open_files;

/// Each error is a line in the cluster's audit log, so a denied verb is not asked for at once again.
const RETRY_DENIED_AFTER: Duration = Duration::from_secs(30);
/// Each connection has its buffers.
const MAX_WATCHES: usize = 256;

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
}

/// What a watch needs of the list before it.
struct Listing<'a> {
    gate: &'a GateContext,
    api: Api<'a>,
    scripts: Arc<Scripts>,
    digest: Digest<Judged>,
    /// `None` if the object was not listed but got.
    version: Option<String>,
}

enum Update {
    Object(Change<Judged>),
    Slice(Change<Slice>),
    Lost(ApiError),
    /// The server closed the watch, or the scripts have changed.
    Ended,
}

impl Probe for Watcher {
    fn attempt(&self, Attempt { limit, .. }: Attempt) -> LocalBoxStream<'_, Verdict> {
        Box::pin(stream! {
            let (listing, mut view) = match self.list(limit).await {
                Ok(listed) => listed,
                Err(verdict) => {
                    self.history.borrow_mut().blocker = None;
                    yield verdict;
                    return;
                }
            };
            let mut last = view.conclude();
            yield last.clone();

            let (Some(version), Ok(_slot)) = (listing.version.clone(), WATCHES.try_acquire()) else { return };
            let mut updates = listing.updates(&view, version, limit);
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
                        let opens = if listing.gate.is_inverted { Status::Absent } else { Status::Ready };
                        if let Some(verdict) = self.after_loss(error, last.status == opens) {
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
            let (collection, name) = blocker.filter(|(collection, _)| causes::has_causes(collection))?;
            causes::find(&Api::new(&self.gate.get().ok()?.cluster).await.ok()?, &collection, &name).await
        }
        .boxed_local()
    }
}

impl Watcher {
    pub fn new(gate: Deferred<GateContext>, subject: Reloaded<Subject>) -> Self {
        Self {
            gate,
            subject,
            history: RefCell::default(),
            list_denied: Cell::default(),
            watch_denied: Cell::default(),
        }
    }

    /// How things stand now.
    async fn list(&self, limit: Duration) -> Result<(Listing<'_>, View<'_>), Verdict> {
        let (gate, subject) = (self.gate.get()?, self.subject.get().await?);
        self.history.borrow_mut().turn_to(&subject);
        let _turn = LISTS.acquire().await;
        let api = log_in(&gate.cluster, limit).await?;
        let resource = gate.discovery.find(&api, &subject.kind).await?;
        let scripts = gate.scripts.now(&api, &resource).await?;
        let mut view = View::new(gate, &self.history, &resource, subject.name.clone());
        let digest = judge::digest(resource, gate.criteria.clone(), scripts.clone());
        let version = self.fill(&api, &digest, &mut view).await.inspect_err(|error| {
            if error.code == Some(404) {
                gate.discovery.forget(&subject.kind);
            }
        })?;
        view.look_for_missing(&api).await?;
        if view.lacks_endpoints() {
            view.endpoints =
                Some(Endpoints::list(&api, view.collection.namespace.clone(), view.name.as_deref()).await?);
        }
        Ok((Listing { gate, api, scripts, digest, version }, view))
    }

    async fn fill(
        &self,
        api: &Api<'_>,
        digest: &Digest<Judged>,
        view: &mut View<'_>,
    ) -> Result<Option<String>, ApiError> {
        let (collection, name) = (view.collection.clone(), view.name.clone());
        if name.is_none() || !is_recent(&self.list_denied) {
            match api.list_all(&collection, digest, |judged| view.apply(Change::Put(judged))).await {
                Err(error) if error.denies_verb() && name.is_some() => {}
                listed => return listed.map(Some),
            }
        }
        if let Some(judged) = api.get(&collection, &name.unwrap_or_default(), digest).await? {
            view.apply(Change::Put(judged));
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
        let lost = Verdict { status: Status::NotYet, ..error.into() };
        (was_open || lost.retry_after.is_some() || lost.reason == Some(Reason::TooLarge)).then_some(lost)
    }
}

impl Listing<'_> {
    fn updates(&self, view: &View<'_>, version: String, limit: Duration) -> LocalBoxStream<'_, Update> {
        let objects = self.api.watch(view.collection.clone(), version, limit, &self.digest);
        let scripts = self.gate.scripts.changed(&self.api, self.scripts.clone(), limit);
        let mut all = vec![
            until_lost(objects, Update::Object),
            scripts.map(|()| Update::Ended).into_stream().boxed_local(),
        ];
        if let Some(Endpoints { collection, version, .. }) = &view.endpoints {
            let slices = self.api.watch(collection.clone(), version.clone(), limit, &Slice::digest());
            all.push(until_lost(slices, Update::Slice));
        }
        stream::select_all(all).boxed_local()
    }

    /// `None` if it takes a new list to tell.
    async fn apply(
        &self,
        update: Update,
        view: &mut View<'_>,
        limit: Duration,
    ) -> Result<Option<Verdict>, ApiError> {
        match (update, &mut view.endpoints) {
            (Update::Object(change), _) => view.apply(change),
            (Update::Slice(change), Some(endpoints)) => endpoints.apply(change),
            (Update::Lost(error), _) => return Err(error),
            (Update::Slice(_), None) | (Update::Ended, _) => return Ok(None),
        }
        timeout(limit, view.look_for_missing(&self.api)).await.map_err(|_| Verdict::no_answer(limit))??;
        Ok((!view.lacks_endpoints()).then(|| view.conclude()))
    }
}

fn until_lost<'a, T: 'a>(
    changes: impl Stream<Item = Result<T, ApiError>> + 'a,
    update: fn(T) -> Update,
) -> LocalBoxStream<'a, Update> {
    let updates = changes.map(move |change| change.map_or_else(Update::Lost, update));
    updates.chain(stream::iter([Update::Ended])).boxed_local()
}

/// Gives up on a credential plugin just before the engine would, so as to name it.
async fn log_in(cluster: &Cluster, limit: Duration) -> Result<Api<'_>, Verdict> {
    if !cluster.has_plugin() {
        return Api::new(cluster).await;
    }
    timeout(limit.mul_f64(0.95), Api::new(cluster)).await.unwrap_or_else(|_| {
        let problem = format!("the kubeconfig's credential plugin did not end within {}", duration(limit));
        Err(Verdict::not_yet(Reason::Timeout, problem).hint("if it needs longer, raise --attempt-timeout"))
    })
}

fn is_recent(denied: &Cell<Option<Instant>>) -> bool {
    denied.get().is_some_and(|at| at.elapsed() < RETRY_DENIED_AFTER)
}
