//! How many lists and watches the process runs at once.

use std::sync::LazyLock;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::system::open_files;

const MAX_LISTS: usize = 64;
/// Each watch keeps a connection open, with its buffers.
const MAX_WATCHES: usize = 256;

/// Waits until another list may start. Keep the result until the list has been read, and do not
/// ask for a second turn meanwhile.
pub async fn turn_to_list() -> Option<SemaphorePermit<'static>> {
    static LISTS: Semaphore = Semaphore::const_new(MAX_LISTS);
    LISTS.acquire().await.ok()
}

/// Takes the room for one more watch. If none is left, the caller has to poll.
pub(super) fn watch_slot() -> Option<SemaphorePermit<'static>> {
    static WATCHES: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(open_files::watches().min(MAX_WATCHES)));
    WATCHES.try_acquire().ok()
}
