//! The command after `--`, which replaces this process.

use std::ffi::{CString, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use crate::base::exit;

pub struct Application {
    pub program: OsString,
    pub arguments: Vec<OsString>,
}

pub struct CannotRun {
    pub message: String,
    pub exit_code: i32,
}

impl Application {
    /// Finds out beforehand what `exec` would refuse, so that the last line and reports can say so.
    pub fn check(&self) -> Result<(), CannotRun> {
        let places: Vec<PathBuf> = if self.program.as_bytes().contains(&b'/') {
            vec![self.program.clone().into()]
        } else {
            let path = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
            std::env::split_paths(&path)
                .map(|dir| dir.join(&self.program))
                .collect()
        };
        if places.iter().any(|place| is_executable(place)) {
            return Ok(());
        }
        let exists = places.iter().any(|place| place.exists());
        Err(self.cannot_run(&io::Error::from_raw_os_error(if exists {
            libc::EACCES
        } else {
            libc::ENOENT
        })))
    }

    /// Replaces this process, and returns only if it cannot.
    pub fn exec(&self) -> CannotRun {
        let mut command = std::process::Command::new(&self.program);
        super::children::restore_environment(&mut command);
        self.cannot_run(&command.args(&self.arguments).exec())
    }

    fn cannot_run(&self, error: &io::Error) -> CannotRun {
        // A whole command line given as one argument may hold a password.
        let program = self.program.to_string_lossy();
        let (name, hint) = match program.split_once([' ', '=']) {
            Some((first, _)) => (
                first,
                " (hint: there is no shell; give each word as its own argument)",
            ),
            None => (&*program, ""),
        };
        CannotRun {
            message: format!("cannot run {name}: {error}{hint}"),
            exit_code: if error.kind() == io::ErrorKind::NotFound {
                exit::COMMAND_NOT_FOUND
            } else {
                exit::CANNOT_EXECUTE
            },
        }
    }
}

fn is_executable(path: &Path) -> bool {
    // SAFETY: the pointer is to a live C string.
    let allowed = |path: CString| unsafe { libc::access(path.as_ptr(), libc::X_OK) == 0 };
    path.is_file() && CString::new(path.as_os_str().as_bytes()).is_ok_and(allowed)
}
