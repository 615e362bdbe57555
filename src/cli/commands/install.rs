//! `waitfor install`, which copies the program out of an image that has no `cp`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::base::exit;
use crate::cli::failure::print_error;
use crate::system::replace_file;

/// The arguments of `waitfor install`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  waitfor install /tools")]
pub struct InstallArgs {
    /// It is created if it is missing
    dir: PathBuf,
}

impl InstallArgs {
    pub fn run(self) -> i32 {
        match self.copy() {
            Ok(()) => exit::SUCCESS,
            Err(error) => print_error(
                format!("cannot install into {}: {error}", self.dir.display()),
                exit::FAILURE,
            ),
        }
    }

    fn copy(&self) -> io::Result<()> {
        fs::create_dir_all(&self.dir)?;
        replace_file(&self.dir.join("waitfor"), |draft| {
            fs::copy(own_executable()?, draft)?;
            fs::set_permissions(draft, Permissions::from_mode(0o755))
        })
    }
}

/// The path of this program. `current_exe` would read /proc, which a chroot may lack.
#[cfg(target_os = "linux")]
fn own_executable() -> io::Result<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: the kernel sets this to the path given to execve, a C string that lives as long as we
    // do.
    let path = unsafe {
        std::ffi::CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char)
    };
    Ok(std::ffi::OsStr::from_bytes(path.to_bytes()).into())
}

#[cfg(not(target_os = "linux"))]
use std::env::current_exe as own_executable;
