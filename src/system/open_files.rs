//! Staying under the limit on open files, however many targets there are.

use std::sync::LazyLock;

/// How many files are left for everything but attempts and watches.
const KEPT_FREE: usize = 32;
/// A MySQL attempt or a child process holds this many files.
const FILES_PER_ATTEMPT: usize = 4;
const MAX_ATTEMPTS: usize = 256;
/// The limit that is assumed if the system does not tell its own.
const DEFAULT_LIMIT: libc::rlim_t = 1024;
/// A higher limit, or none at all, counts as this.
const MAX_LIMIT: libc::rlim_t = 1 << 20;

/// How many files attempts and watches may have open in all.
static USABLE: LazyLock<usize> = LazyLock::new(|| soft_limit().saturating_sub(KEPT_FREE));

/// How many attempts may be under way at once.
pub fn attempts() -> usize {
    let files = *USABLE - watches();
    (files / FILES_PER_ATTEMPT).clamp(1, MAX_ATTEMPTS)
}

/// How many connections may stay open to watch. They get a quarter of the usable files.
pub fn watches() -> usize {
    *USABLE / 4
}

fn soft_limit() -> usize {
    let mut limit = libc::rlimit {
        rlim_cur: DEFAULT_LIMIT,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
    limit.rlim_cur.min(MAX_LIMIT) as usize
}
