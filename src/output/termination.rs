//! The termination message, which Kubernetes and Argo CD show on a failed Pod.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use crate::base::text;

const DEFAULT_PATH: &str = "/dev/termination-log";
const LIMIT: usize = 1024;

pub fn write(path: Option<&Path>, message: &str) -> io::Result<()> {
    if path.is_none() && !Path::new(DEFAULT_PATH).exists() {
        return Ok(());
    }
    File::options()
        .write(true)
        .create(true)
        .truncate(true)
        .custom_flags(libc::O_NONBLOCK) // A pipe with no reader must not hold up the exit.
        .open(path.unwrap_or(Path::new(DEFAULT_PATH)))?
        .write_all(text::cut(&text::one_line(message), LIMIT).as_bytes())
}
