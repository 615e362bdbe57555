//! Staying under the limit on open files, however many targets there are.

use std::sync::LazyLock;

const KEPT_FREE: usize = 32;
/// A MySQL attempt or a child process holds this many.
const FILES_PER_ATTEMPT: usize = 4;
const MAX_ATTEMPTS: usize = 256;

static USABLE: LazyLock<usize> = LazyLock::new(|| {
    let mut limit = libc::rlimit {
        rlim_cur: 1024,
        rlim_max: 0,
    };
    // SAFETY: the pointer is to a live `rlimit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) };
    (limit.rlim_cur.min(1 << 20) as usize).saturating_sub(KEPT_FREE)
});

/// How many attempts may be under way at once.
pub fn attempts() -> usize {
    ((*USABLE - watches()) / FILES_PER_ATTEMPT).clamp(1, MAX_ATTEMPTS)
}

/// How many connections may stay open to watch.
pub fn watches() -> usize {
    *USABLE / 4
}
