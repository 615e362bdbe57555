//! This process: the C library, open files, signals, threads and `exec`.

mod blocking;
pub mod children;
pub mod command;
pub mod memory;
pub mod open_files;
pub mod signals;

use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

pub use self::blocking::{Owner, blocking};

/// Call first in `main`.
pub fn prepare() {
    use_built_in_name_services();
    children::set_own_variables();
    // A heap for each helper thread only slows the start.
    // SAFETY: it takes plain numbers, and no other thread exists yet.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        // Else glibc raises it as it goes, and keeps large buffers after they are freed.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
    }
}

/// A static glibc crashes when it loads a module that nsswitch.conf names, such as `systemd`.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    unsafe extern "C" {
        fn __nss_configure_lookup(
            database: *const libc::c_char,
            services: *const libc::c_char,
        ) -> libc::c_int;
    }
    // SAFETY: the strings are static, and no other thread exists yet.
    unsafe {
        __nss_configure_lookup(c"passwd".as_ptr(), c"files".as_ptr());
        __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
    }
}

#[cfg(not(all(target_env = "gnu", target_feature = "crt-static")))]
fn use_built_in_name_services() {}

/// Has `fill` write a draft beside `path`, then renames it, so that no reader sees half a file.
pub fn replace_file(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    // In containers that share a volume every writer may be PID 1.
    let nanos = SystemTime::now()
        .duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
        .subsec_nanos();
    let draft = path.with_added_extension(format!("{}-{nanos}.tmp", std::process::id()));
    fill(&draft)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}
