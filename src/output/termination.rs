//! The termination message, which Kubernetes and Argo CD show on a failed Pod.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::base::text;

/// The file that the kubelet mounts in every container.
const DEFAULT_PATH: &str = "/dev/termination-log";
const MAX_BYTES: usize = 1024;

/// Writes the message to `path`. With no path, it writes to the kubelet's file, if there is one.
pub fn write(path: Option<&Path>, message: &str) -> io::Result<()> {
    let default_path = Path::new(DEFAULT_PATH);
    if path.is_none() && !default_path.exists() {
        return Ok(());
    }
    let mut file = File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .custom_flags(libc::O_NONBLOCK) // A pipe with no reader must not hold up the exit.
        .open(path.unwrap_or(default_path))?;
    let line = text::cut(&text::one_line(message), MAX_BYTES);
    file.write_all(line.as_bytes())
}
