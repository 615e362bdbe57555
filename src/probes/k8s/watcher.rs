//! One attempt: find the type, list, then watch for as long as the server lets us.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_stream::stream;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{FutureExt, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::causes;
use super::endpoints::Endpoints;
use super::gate::GateContext;
use super::subject::Subject;
use super::view::{History, View};
use crate::base::verdict::{Reason, Status, Verdict};
use crate::engine::{Attempt, Probe};
use crate::health::Scripts;
use crate::inputs::{Deferred, Reloaded};
use crate::kubernetes::{Api, ApiError, Change, Resource};
use crate::system::open_files;

/// Each error is a line in the cluster's audit log, so a denied verb is not asked for at once again.
const RETRY_DENIED_AFTER: Duration = Duration::from_secs(30);

/// Targets beyond these poll.
static WATCHES: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(open_files::watches()));

pub struct Watcher {
    gate: Deferred<GateContext>,
    subject: Reloaded<Subject>,
    history: RefCell<History>,
    list_denied: Cell<Option<Instant>>,
    watch_denied: Cell<Option<Instant>>,
}

enum Update {
    Object(Change),
    Slice(Change),
    Lost(Option<ApiError>),
}

impl Probe for Watcher {
    fn attempt(&self, attempt: Attempt) -> LocalBoxStream<'_, Verdict> {
        Box::pin(stream! {
            let (api, mut view, version) = match self.look().await {
                Ok(seen) => seen,
                Err(verdict) => {
                    self.history.borrow_mut().blocker = None;
                    yield verdict;
                    return;
                }
            };
            let mut last = view.conclude();
            yield last.clone();

            if is_recent(&self.watch_denied) {
                return;
            }
            let (Some(version), Ok(_slot)) = (version, WATCHES.try_acquire()) else { return };
            let follow = |collection, version, update: fn(Change) -> Update| {
                let changes = api.watch(collection, version, attempt.limit);
                let updates = changes.map(move |change| change.map_or_else(|error| Update::Lost(Some(error)), update));
                updates.chain(stream::iter([Update::Lost(None)])).boxed_local()
            };
            let slices = view.endpoints.as_ref().map(|slices| follow(slices.collection.clone(), slices.version.clone(), Update::Slice));
            let mut updates = pin!(stream::select_all(slices.into_iter().chain([follow(view.collection.clone(), version, Update::Object)])));

            while let Some(update) = updates.next().await {
                match update {
                    Update::Object(change) => view.apply(change).await,
                    Update::Slice(change) => view.apply_slice(change),
                    Update::Lost(error) => {
                        if let Some(verdict) = self.after_loss(error, &last) {
                            yield verdict;
                        }
                        return;
                    }
                }
                if view.lacks_endpoints() {
                    return;
                }
                let verdict = view.conclude();
                if verdict != last {
                    last = verdict.clone();
                    yield verdict;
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

    /// How things stand now, and the version to watch from if a list gave one.
    async fn look(&self) -> Result<(Api<'_>, View<'_>, Option<String>), Verdict> {
        let (gate, subject) = (self.gate.get()?, self.subject.get().await?);
        let api = Api::new(&gate.cluster).await?;
        let resource = gate.discovery.find(&api, &subject.kind).await?;
        let scripts = scripts_for(gate, &api, &resource).await?;
        let mut view = View::new(gate, &self.history, resource, subject.name.clone(), scripts);
        let version = match self.fill(&api, &mut view).await {
            Ok(version) => version,
            Err(error) if error.code == Some(404) => {
                gate.discovery.forget(&subject.kind).await;
                return Err(error.into());
            }
            Err(error) => return Err(error.into()),
        };
        if view.lacks_endpoints() {
            view.endpoints =
                Some(Endpoints::list(&api, view.collection.namespace.clone(), view.name.as_deref()).await?);
        }
        Ok((api, view, version))
    }

    async fn fill(&self, api: &Api<'_>, view: &mut View<'_>) -> Result<Option<String>, ApiError> {
        let (collection, name) = (view.collection.clone(), view.name.clone());
        if name.is_none() || !is_recent(&self.list_denied) {
            match api.list_all(&collection, async |page| view.add_page(page).await).await {
                Err(error) if error.denies_verb() && name.is_some() => {}
                listed => return listed.map(Some),
            }
        }
        if let Some(object) = api.get(&collection, &name.unwrap_or_default()).await? {
            view.apply(Change::Put(object)).await;
        }
        if !is_recent(&self.list_denied) {
            self.list_denied.set(Some(Instant::now()));
        }
        Ok(None)
    }

    /// The next attempt lists again. Until then a "ready" is withdrawn, and any other verdict
    /// stands, since it says more than the loss does.
    fn after_loss(&self, error: Option<ApiError>, last: &Verdict) -> Option<Verdict> {
        let error = error?;
        if error.denies_verb() {
            self.watch_denied.set(Some(Instant::now()));
            return None;
        }
        let lost = Verdict { status: Status::NotYet, ..error.into() };
        (last.is_ready() || lost.retry_after.is_some()).then_some(lost)
    }
}

async fn scripts_for(
    gate: &GateContext,
    api: &Api<'_>,
    resource: &Resource,
) -> Result<Arc<Scripts>, Verdict> {
    let Some((namespace, name)) = &gate.argocd_cm else { return Ok(gate.scripts.clone()) };
    let scripts = gate.scripts.with_config_map(&api.config_map(namespace, name).await?)?;
    let checked =
        scripts.find(&resource.group, &resource.kind).map_or(Ok(()), |script| script.check_syntax());
    checked.map_err(|problem| Verdict::failed(Reason::Config, crate::base::quote::quote(problem)))?;
    Ok(Arc::new(scripts))
}

fn is_recent(denied: &Cell<Option<Instant>>) -> bool {
    denied.get().is_some_and(|at| at.elapsed() < RETRY_DENIED_AFTER)
}
