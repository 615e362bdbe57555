//! Finding a glob's matches.
//!
//! The glob crate's own walk is not used. It passes over a folder that it may not enter, which
//! would look like absence, and it panics on a name that is not UTF-8.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use glob::{MatchOptions, Pattern};

use crate::base::file::FileError;

/// As in a shell, `*` skips hidden files, such as the `..data` of an empty Secret volume.
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// Whether `error` proves that nothing is at the path.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Each match of `pattern`, and an error for each place that could not be searched.
pub fn expand(pattern: &str) -> impl Iterator<Item = Result<PathBuf, FileError>> {
    let mut components: Vec<&str> = pattern.split('/').collect();
    // A final `**` is any folder below, and not the one that it starts from.
    if components.last() == Some(&"**") {
        components.extend(["*", ""]);
    }
    let root = if pattern.starts_with('/') { "/" } else { "" };
    GlobWalk {
        components,
        pending: vec![PartialMatch {
            path: root.into(),
            matched: 0,
        }],
        entered: HashSet::new(),
    }
}

/// A depth-first search for the paths that match a pattern.
struct GlobWalk<'a> {
    /// The pattern, split at each `/`.
    components: Vec<&'a str>,
    /// The paths that are still to be visited. The last comes next.
    pending: Vec<PartialMatch>,
    entered: HashSet<EnteredFolder>,
}

/// A path that matches the start of the pattern.
struct PartialMatch {
    path: PathBuf,
    /// How many components of the pattern the path has matched.
    matched: usize,
}

/// A folder that a `**` has entered. It is not entered again for the same `**`, since a link may
/// lead back to a folder above it.
#[derive(PartialEq, Eq, Hash)]
struct EnteredFolder {
    device: u64,
    inode: u64,
    /// The index of the `**` in the pattern.
    component: usize,
}

impl Iterator for GlobWalk<'_> {
    type Item = Result<PathBuf, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(PartialMatch { path, matched }) = self.pending.pop() {
            let visited = match self.components.get(matched).copied() {
                Some(component) => self.descend(&path, component, matched),
                None => match path.symlink_metadata() {
                    Ok(_) => return Some(Ok(path)),
                    Err(error) => Err(error),
                },
            };
            match visited {
                Ok(()) => {}
                // A link that loops has nothing below it.
                Err(error) if is_missing(&error) || error.raw_os_error() == Some(libc::ELOOP) => {}
                Err(error) => return Some(Err(FileError::io(or_current(&path), error))),
            }
        }
        None
    }
}

impl GlobWalk<'_> {
    /// Queues what matches `component`, which is at `index` in the pattern, within `folder`.
    fn descend(&mut self, folder: &Path, component: &str, index: usize) -> io::Result<()> {
        if component == "**" {
            self.descend_any_depth(folder, index)
        } else if component.contains(['*', '?', '[']) {
            self.queue_entries(folder, component, index + 1)
        } else {
            self.queue(folder.join(component), index + 1);
            Ok(())
        }
    }

    fn descend_any_depth(&mut self, folder: &Path, index: usize) -> io::Result<()> {
        let metadata = or_current(folder).metadata()?;
        if !metadata.is_dir() {
            return Ok(());
        }
        let is_first_visit = self.entered.insert(EnteredFolder {
            device: metadata.dev(),
            inode: metadata.ino(),
            component: index,
        });
        if is_first_visit {
            // The `**` either goes on into each entry, or ends at this folder.
            self.queue_entries(folder, "*", index)?;
            self.queue(folder.into(), index + 1);
        }
        Ok(())
    }

    /// Queues the entries of `folder` that match `glob`, so that they are visited in sorted order.
    fn queue_entries(&mut self, folder: &Path, glob: &str, matched: usize) -> io::Result<()> {
        let pattern = Pattern::new(glob).map_err(io::Error::other)?;
        let mut paths = Vec::new();
        for entry in fs::read_dir(or_current(folder))? {
            let name = entry?.file_name();
            if pattern.matches_with(&name.to_string_lossy(), OPTIONS) {
                paths.push(folder.join(name));
            }
        }
        paths.sort();
        for path in paths.into_iter().rev() {
            self.queue(path, matched);
        }
        Ok(())
    }

    fn queue(&mut self, path: PathBuf, matched: usize) {
        self.pending.push(PartialMatch { path, matched });
    }
}

/// A relative pattern starts from the empty path, which the system knows only as `.`.
fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    }
}
