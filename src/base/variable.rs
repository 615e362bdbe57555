//! Environment variables.

use std::ffi::OsStr;

use super::text::{non_empty, without_line_end};

/// A variable of this process, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    trimmed(&std::env::var_os(name)?)
}

/// Without the byte order mark and the line end of a Secret that was made from a file.
pub fn trimmed(value: &OsStr) -> Option<String> {
    non_empty(without_line_end(
        value.to_string_lossy().trim_start_matches('\u{feff}'),
    ))
    .map(Into::into)
}
