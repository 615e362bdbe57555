//! A cache for the whole process: one value for each key.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::invalid::Invalid;

/// Keeps what is made for each key until the process ends.
pub(super) struct ProcessCache<T>(Mutex<BTreeMap<String, Arc<T>>>);

impl<T> ProcessCache<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Returns the value for `key`, which `make` makes if there is none yet. Blocks.
    pub fn get(
        &self,
        key: String,
        make: impl FnOnce() -> Result<T, Invalid>,
    ) -> Result<Arc<T>, Invalid> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = all.get(&key) {
            return Ok(found.clone());
        }
        let made = Arc::new(make()?);
        all.insert(key, made.clone());
        Ok(made)
    }
}
