//! A value that targets share, and that only one of them fetches at a time.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::base::verdict::Verdict;

pub struct Cached<T>(Mutex<Option<(Instant, Result<T, Verdict>)>>);

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cached<T> {
    /// `is_current` gets the last value and its age. A result that came while this call waited for its
    /// turn is used whatever it is, so a failure is not fetched again by everyone in the queue.
    pub async fn get(
        &self,
        is_current: impl FnOnce(&T, Duration) -> bool,
        fetch: impl Future<Output = Result<T, Verdict>>,
    ) -> Result<T, Verdict> {
        let arrived = Instant::now();
        let mut last = self.0.lock().await;
        if let Some((ended, result)) = &*last
            && (*ended > arrived
                || result
                    .as_ref()
                    .is_ok_and(|value| is_current(value, ended.elapsed())))
        {
            return result.clone();
        }
        let result = fetch.await;
        *last = Some((Instant::now(), result.clone()));
        result
    }

    /// Does nothing while a newer value is being fetched.
    pub fn forget(&self) {
        if let Ok(mut last) = self.0.try_lock() {
            *last = None;
        }
    }
}
