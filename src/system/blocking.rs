//! Work that may block or take long. It runs on another thread, which a time limit abandons but cannot stop.

use std::sync::Arc;

use tokio::sync::RwLock;

tokio::task_local! {
    static OWNER: Owner;
}

/// Whoever starts blocking work, such as a target. Each piece holds a read lock until it ends.
#[derive(Clone, Default)]
pub struct Owner(Arc<RwLock<()>>);

impl Owner {
    /// Whatever blocking work `future` starts is this owner's.
    pub async fn own<T>(&self, future: impl Future<Output = T>) -> T {
        OWNER.scope(self.clone(), future).await
    }

    /// Waits until none of its work is still running.
    pub async fn idle(&self) {
        drop(self.0.write().await);
    }
}

pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let running = OWNER.try_with(|owner| owner.0.clone().try_read_owned());
    match tokio::task::spawn_blocking(move || (work(), running).0).await {
        Ok(result) => result,
        Err(error) => std::panic::resume_unwind(Box::new(error)),
    }
}
