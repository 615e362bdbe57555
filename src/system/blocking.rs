//! Work that may block or take long. It runs on another thread, which a time limit can abandon but
//! cannot stop.

use std::sync::Arc;

use tokio::sync::RwLock;

tokio::task_local! {
    static OWNER: Owner;
}

/// Tracks the blocking work that one caller, such as a target, has started, so that the caller can
/// wait for work that it abandoned.
#[derive(Clone, Default)]
pub struct Owner {
    /// Each piece of work holds a read lock until it ends.
    running: Arc<RwLock<()>>,
}

impl Owner {
    /// Runs `future`, and counts all blocking work that it starts as this owner's.
    pub async fn own<T>(&self, future: impl Future<Output = T>) -> T {
        OWNER.scope(self.clone(), future).await
    }

    /// Waits until none of this owner's work is still running.
    pub async fn idle(&self) {
        drop(self.running.write().await);
    }
}

/// Runs `work` on another thread. If this future is dropped, the work still runs to its end.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let read_lock = OWNER.try_with(|owner| owner.running.clone().try_read_owned());
    let task = tokio::task::spawn_blocking(move || {
        let result = work();
        drop(read_lock);
        result
    });
    match task.await {
        Ok(result) => result,
        Err(error) => std::panic::resume_unwind(Box::new(error)),
    }
}
