//! Finding a glob's matches. The glob crate's own walk passes over a folder that it may not enter, which
//! would look like absence, and panics on a name that is not UTF-8.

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

pub fn is_missing(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Each match, and each place that could not be searched.
pub fn expand(pattern: &str) -> impl Iterator<Item = Result<PathBuf, FileError>> {
    let mut parts: Vec<&str> = pattern.split('/').collect();
    // A final `**` is any folder below, and not the one that it starts from.
    if parts.last() == Some(&"**") {
        parts.extend(["*", ""]);
    }
    // Each is a path, and how many parts of the pattern it has matched.
    let mut open = vec![(
        PathBuf::from(if pattern.starts_with('/') { "/" } else { "" }),
        0,
    )];
    let mut entered = HashSet::new();
    std::iter::from_fn(move || {
        while let Some((path, depth)) = open.pop() {
            let found = match parts.get(depth) {
                None => match path.symlink_metadata() {
                    Ok(_) => return Some(Ok(path)),
                    Err(error) => Err(error),
                },
                Some(name) if !name.contains(['*', '?', '[']) => {
                    Ok(vec![(path.join(name), depth + 1)])
                }
                Some(&"**") => or_current(&path).metadata().and_then(|folder| {
                    // A link may lead back to a folder above it.
                    if !folder.is_dir() || !entered.insert((folder.dev(), folder.ino(), depth)) {
                        return Ok(Vec::new());
                    }
                    let mut below = entries(&path, "*", depth)?;
                    below.push((path.clone(), depth + 1));
                    Ok(below)
                }),
                Some(glob) => entries(&path, glob, depth + 1),
            };
            match found {
                Ok(further) => open.extend(further),
                // A link that loops has nothing below it.
                Err(error) if is_missing(&error) || error.raw_os_error() == Some(libc::ELOOP) => {}
                Err(error) => return Some(Err(FileError::io(or_current(&path), error))),
            }
        }
        None
    })
}

/// In reverse order, so that they are popped in order.
fn entries(folder: &Path, glob: &str, depth: usize) -> io::Result<Vec<(PathBuf, usize)>> {
    let (pattern, mut found) = (Pattern::new(glob).map_err(io::Error::other)?, Vec::new());
    for entry in fs::read_dir(or_current(folder))? {
        let name = entry?.file_name();
        if pattern.matches_with(&name.to_string_lossy(), OPTIONS) {
            found.push((folder.join(name), depth));
        }
    }
    found.sort_by(|one, other| other.cmp(one));
    Ok(found)
}

fn or_current(path: &Path) -> &Path {
    if path.as_os_str().is_empty() {
        Path::new(".")
    } else {
        path
    }
}
