//! Sharing what was parsed from files, so that hundreds of attempts do not each hold a copy of a CA
//! bundle.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::base::verdict::Verdict;

/// Even an unchanged file is read again after this time, because parsing checks the dates of a CA.
const MAX_AGE: Duration = Duration::from_secs(10);

/// Keeps the value that was parsed from each set of files, until one of the files changes.
pub struct FileCache<T> {
    slots: Mutex<BTreeMap<Vec<PathBuf>, CacheSlot<T>>>,
}

/// Each set of files has a lock of its own, so a read that stalls holds up no other.
type CacheSlot<T> = Arc<Mutex<Option<CacheEntry<T>>>>;

struct CacheEntry<T> {
    /// The state of each file just before it was read, or `None` for one that had no metadata.
    stamps: Vec<Option<FileStamp>>,
    parsed_at: Instant,
    value: Arc<T>,
}

/// The metadata that shows whether a file was changed or replaced.
#[derive(PartialEq)]
struct FileStamp {
    inode: u64,
    length: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl<T> FileCache<T> {
    pub const fn new() -> Self {
        Self {
            slots: Mutex::new(BTreeMap::new()),
        }
    }

    /// Returns the value for these files, and calls `parse` if there is no fresh one. An error is
    /// not kept. This call blocks.
    pub fn get(
        &self,
        paths: &[&Path],
        parse: impl FnOnce() -> Result<T, Verdict>,
    ) -> Result<Arc<T>, Verdict> {
        let slot = self.slot_for(paths);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let stamps: Vec<_> = paths.iter().map(|path| FileStamp::of(path)).collect();
        if let Some(entry) = &*slot
            && entry.stamps == stamps
            && entry.parsed_at.elapsed() < MAX_AGE
        {
            return Ok(entry.value.clone());
        }
        let value = Arc::new(parse()?);
        *slot = Some(CacheEntry {
            stamps,
            parsed_at: Instant::now(),
            value: value.clone(),
        });
        Ok(value)
    }

    fn slot_for(&self, paths: &[&Path]) -> CacheSlot<T> {
        let key = paths.iter().map(PathBuf::from).collect();
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.entry(key).or_default().clone()
    }
}

impl FileStamp {
    fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            inode: metadata.ino(),
            length: metadata.len(),
            changed_seconds: metadata.ctime(),
            changed_nanoseconds: metadata.ctime_nsec(),
        })
    }
}
