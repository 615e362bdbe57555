//! A gate's Lua checks. Those of `--argocd-cm` can change during the wait.

use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::health::Scripts;
use crate::kubernetes::{Api, ApiResource, Cached};
use crate::system::blocking;

/// The ConfigMap is polled, because a gate needs only the right to `get` it.
const READ_EVERY: Duration = Duration::from_secs(5);

/// The scripts of one gate, from its files and from Argo CD's ConfigMap.
pub struct GateScripts {
    /// The ConfigMap's namespace and name.
    argocd_cm: Option<(String, String)>,
    /// This is replaced only by scripts that differ, so a new pointer means a change.
    latest: Mutex<Arc<Scripts>>,
    last_read: Cached<()>,
}

impl GateScripts {
    pub fn new(from_files: Scripts, argocd_cm: Option<(String, String)>) -> Self {
        Self {
            argocd_cm,
            latest: Mutex::new(Arc::new(from_files)),
            last_read: Cached::default(),
        }
    }

    /// Reads the scripts anew, and checks the syntax of the one for this type.
    pub async fn current(
        &self,
        api: Api<'_>,
        resource: &ApiResource,
    ) -> Result<Arc<Scripts>, Verdict> {
        let scripts = self.read(api, Duration::ZERO).await?;
        // Scripts from files were checked when they were loaded.
        if self.argocd_cm.is_some()
            && let Some(script) = scripts.find(&resource.group, &resource.kind).cloned()
        {
            let checked = blocking(move || script.check_syntax()).await;
            checked.map_err(|problem| Verdict::failed(Reason::Config, quote(problem)))?;
        }
        Ok(scripts)
    }

    /// Ends when the scripts differ from those that were `used`, or cannot be read. `limit` is the
    /// time for each request.
    pub async fn changed(&self, api: Api<'_>, used: Arc<Scripts>, limit: Duration) {
        if self.argocd_cm.is_none() {
            return pending().await;
        }
        loop {
            sleep(READ_EVERY).await;
            let read = timeout(limit, self.read(api, READ_EVERY / 2)).await;
            if !matches!(read, Ok(Ok(scripts)) if Arc::ptr_eq(&scripts, &used)) {
                return;
            }
        }
    }

    async fn read(&self, api: Api<'_>, max_age: Duration) -> Result<Arc<Scripts>, Verdict> {
        if let Some((namespace, name)) = &self.argocd_cm {
            let fetch = self.fetch(api, namespace, name);
            self.last_read.get(|(), age| age < max_age, fetch).await?;
        }
        Ok(self.latest().clone())
    }

    async fn fetch(&self, api: Api<'_>, namespace: &str, name: &str) -> Result<(), Verdict> {
        let old = self.latest().clone();
        let merge = move |json| old.with_config_map(&json);
        let new = api.config_map(namespace, name, merge).await??;
        let mut latest = self.latest();
        if **latest != new {
            *latest = Arc::new(new);
        }
        Ok(())
    }

    fn latest(&self) -> MutexGuard<'_, Arc<Scripts>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
