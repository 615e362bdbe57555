//! Environment variables.

use std::ffi::OsStr;

use super::text::{non_empty, without_line_end};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Returns the [`trimmed`] value of a variable of this process, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    trimmed(&std::env::var_os(name)?)
}

/// Drops the byte order mark and the line end that a Secret has if it was made from a file. Returns
/// `None` if nothing is left.
pub fn trimmed(value: &OsStr) -> Option<String> {
    let value = value.to_string_lossy();
    let value = without_line_end(value.trim_start_matches(BYTE_ORDER_MARK));
    non_empty(value).map(str::to_owned)
}
