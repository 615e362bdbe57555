//! This process: the C library, open files, signals, threads and `exec`.

pub mod command;
pub mod memory;
pub mod open_files;
pub mod signals;

use std::io::Write;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use crate::base::exit;

/// Call first in `main`.
pub fn prepare() {
    // A panic's message can hold the data that caused it.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let _ = writeln!(io::stderr(), "error: internal error at {place}; please report it");
        std::process::exit(exit::FAILURE);
    }));
    use_built_in_name_services();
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

/// Runs work that may block or take long on another thread, which a time limit simply abandons.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) => std::panic::resume_unwind(Box::new(error)),
    }
}

/// Has `fill` write a draft beside `path`, then renames it, so that no reader sees half a file.
pub fn replace_file(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    // In containers that share a volume every writer may be PID 1.
    let nanos = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    let draft = path.with_added_extension(format!("{}-{nanos}.tmp", std::process::id()));
    fill(&draft).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
