//! Sharing what was parsed from files, so that hundreds of attempts do not each hold a copy of a CA bundle.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::verdict::Verdict;

/// Parsing judges the dates of a CA, so even an unchanged file is read again after this.
const MAX_AGE: Duration = Duration::from_secs(10);

/// A file's inode, length and time of change.
type Stamp = Option<(u64, u64, i64, i64)>;
type Slot<T> = Arc<Mutex<Option<Entry<T>>>>;

/// Each set of files has a lock of its own, so a read that stalls holds up no other.
pub struct Cache<T>(Mutex<BTreeMap<Vec<PathBuf>, Slot<T>>>);

struct Entry<T> {
    stamps: Vec<Stamp>,
    parsed: Instant,
    value: Arc<T>,
}

impl<T> Cache<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// Blocks.
    pub fn get(
        &self,
        paths: &[&Path],
        parse: impl FnOnce() -> Result<T, Verdict>,
    ) -> Result<Arc<T>, Verdict> {
        let key = paths.iter().map(PathBuf::from).collect();
        let slot = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(key)
            .or_default()
            .clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let stamps: Vec<Stamp> = paths.iter().map(|path| stamp(path)).collect();
        if let Some(entry) = slot
            .as_ref()
            .filter(|entry| entry.stamps == stamps && entry.parsed.elapsed() < MAX_AGE)
        {
            return Ok(entry.value.clone());
        }
        let value = Arc::new(parse()?);
        *slot = Some(Entry {
            stamps,
            parsed: Instant::now(),
            value: value.clone(),
        });
        Ok(value)
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata()
        .ok()
        .map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
