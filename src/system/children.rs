//! Child processes: their environment, killing them, and reaping the orphans that PID 1 inherits.

use std::collections::BTreeSet;
use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::process::{Child, Command};

/// Settings that libraries take only from the environment.
const SETTINGS: [(&str, &str); 2] = [
    // Without it or /etc/host.conf, which the image lacks, glibc reads only a name's first line in /etc/hosts.
    ("RESOLV_MULTI", "on"),
    // Else mysql_async keeps 128 buffers at the size of the largest row.
    ("MYSQL_ASYNC_BUFFER_SIZE_CAP", "16384"),
];
const REAP_EVERY: Duration = Duration::from_millis(200);

static OWN_VARIABLES: OnceLock<Vec<(&str, &str)>> = OnceLock::new();
/// The children whose exit status someone is waiting for.
static AWAITED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// Call before any other thread exists.
pub(super) fn set_own_variables() {
    let unset = SETTINGS
        .into_iter()
        .filter(|(name, _)| std::env::var_os(name).is_none());
    for (name, value) in OWN_VARIABLES.get_or_init(|| unset.collect()) {
        // SAFETY: no other thread can be reading the environment.
        unsafe { std::env::set_var(name, value) };
    }
}

/// Gives a program the environment that this process was started with.
pub fn restore_environment(command: &mut std::process::Command) {
    for (name, _) in OWN_VARIABLES.get().into_iter().flatten() {
        command.env_remove(name);
    }
}

/// Kills a program and its children when dropped, however its attempt ends.
pub struct ProcessGroup(i32);

pub fn spawn(command: &mut Command) -> io::Result<(Child, ProcessGroup)> {
    restore_environment(command.as_std_mut());
    let mut awaited = awaited();
    let child = command.process_group(0).spawn()?;
    let id = child.id().ok_or(io::ErrorKind::NotFound)? as i32;
    awaited.insert(id);
    Ok((child, ProcessGroup(id)))
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // SAFETY: it takes plain numbers.
        unsafe { libc::kill(-self.0, libc::SIGKILL) };
        awaited().remove(&self.0);
    }
}

/// Does nothing unless this is PID 1.
pub async fn keep_reaping() -> std::convert::Infallible {
    while std::process::id() == 1 {
        reap();
        tokio::time::sleep(REAP_EVERY).await;
    }
    std::future::pending().await
}

/// Before the application takes over, which would inherit the zombies. What was just killed needs a moment
/// to die.
pub async fn reap_last() {
    for _ in 0..20 {
        if std::process::id() != 1 || !reap() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

/// Returns whether any child is left. Orphans go to the main thread, so a child that a library waits for on
/// another thread is left alone.
#[cfg(target_os = "linux")]
fn reap() -> bool {
    loop {
        // SAFETY: the pointer is to a live `siginfo_t`, for which zeroes are valid.
        let ended = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            let only_peek = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WNOTHREAD;
            (libc::waitid(libc::P_ALL, 0, &raw mut info, only_peek) == 0).then(|| info.si_pid())
        };
        match ended {
            // SAFETY: a null pointer asks for no status.
            Some(id @ 1..) if !awaited().contains(&id) => unsafe {
                libc::waitpid(id, std::ptr::null_mut(), 0)
            },
            other => return other.is_some(),
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn reap() -> bool {
    false
}

fn awaited() -> MutexGuard<'static, BTreeSet<i32>> {
    AWAITED.lock().unwrap_or_else(PoisonError::into_inner)
}
