//! A gate's Lua checks. Those of `--argocd-cm` can change during the wait.

use std::future::pending;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{sleep, timeout};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::health::Scripts;
use crate::kubernetes::{Api, Cached, Resource};
use crate::system::blocking;

/// The ConfigMap is polled, because a gate needs only the right to `get` it.
const READ_EVERY: Duration = Duration::from_secs(5);

pub struct GateScripts {
    argocd_cm: Option<(String, String)>,
    /// Replaced only by different scripts, so that all targets share one copy.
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

    pub async fn now(&self, api: &Api<'_>, resource: &Resource) -> Result<Arc<Scripts>, Verdict> {
        let scripts = self.read(api, Duration::ZERO).await?;
        // Those from files were compiled at the start.
        if self.argocd_cm.is_some()
            && let Some(script) = scripts.find(&resource.group, &resource.kind).cloned()
        {
            let checked = blocking(move || script.check_syntax()).await;
            checked.map_err(|problem| Verdict::failed(Reason::Config, quote(problem)))?;
        }
        Ok(scripts)
    }

    /// Ends when the scripts may no longer be `used`. `limit` is for each request.
    pub async fn changed(&self, api: &Api<'_>, used: Arc<Scripts>, limit: Duration) {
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

    async fn read(&self, api: &Api<'_>, max_age: Duration) -> Result<Arc<Scripts>, Verdict> {
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((namespace, name)) = &self.argocd_cm {
            let fetch = async {
                let old = latest().clone();
                let new = api
                    .config_map(namespace, name, move |json| old.with_config_map(&json))
                    .await??;
                let mut latest = latest();
                if **latest != new {
                    *latest = Arc::new(new);
                }
                Ok(())
            };
            self.last_read.get(|(), age| age < max_age, fetch).await?;
        }
        Ok(latest().clone())
    }
}
