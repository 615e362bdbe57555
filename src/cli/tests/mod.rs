mod dialects;
mod flags;
mod probe_lists;
mod purity;
mod reference;
mod released;

use std::path::{Path, PathBuf};

fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// Fails unless the file holds `text`. With `UPDATE_DOCS` set, it is written first.
#[track_caller]
fn assert_generated(relative: &str, text: &str) {
    let path = project_path(relative);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap() == text;
    assert!(
        is_current,
        "{relative} is out of date; run: UPDATE_DOCS=1 cargo test --lib"
    );
}
