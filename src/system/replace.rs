//! Replacing a file atomically.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io, process};

/// Has `fill` write a draft beside `path`, then renames it, so that no reader sees half a file.
pub fn replace_file(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = draft_path(path);
    let result = fill(&draft).and_then(|()| fs::rename(&draft, path));
    if result.is_err() {
        let _ = fs::remove_file(&draft);
    }
    result
}

/// The process id alone would not make the name unique: in containers that share a volume, every
/// writer may be PID 1. So the name holds the clock's nanoseconds too.
fn draft_path(path: &Path) -> PathBuf {
    let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    let nanos = since_epoch.unwrap_or_default().subsec_nanos();
    path.with_added_extension(format!("{}-{nanos}.tmp", process::id()))
}
