mod probe_lists;
mod purity;
mod reference;
mod released;

use std::path::{Path, PathBuf};

fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}
