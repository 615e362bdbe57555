//! The input and the output of `health` and `lint`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use crate::base::invalid::Invalid;
use crate::manifest::{self, Manifest};

/// Reads stdin if there are no files.
pub fn manifests_in(files: &[PathBuf]) -> Result<Vec<Manifest>, Invalid> {
    match files {
        [] if io::stdin().is_terminal() => Err(Invalid::new(
            "give a file or a folder, or pipe manifests in",
        )),
        [] => manifest::read("-".as_ref()),
        _ => files.iter().try_fold(Vec::new(), |mut all, file| {
            all.extend(manifest::read(file)?);
            Ok(all)
        }),
    }
}

/// A reader that has left, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Invalid> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Invalid::new(format!("cannot write to stdout: {error}")))
        }
        _ => Ok(()),
    }
}
