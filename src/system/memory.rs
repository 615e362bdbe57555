//! A budget for large buffers, which keeps the whole process under 100 MiB however many targets there are.

use tokio::sync::{Semaphore, SemaphorePermit};

/// The rest is for the binary, the log's queue, and the small buffers of many attempts.
const BUDGET: usize = 40 << 20;

/// What is smaller has a queue of its own, so that a large body which stalls does not hold it up.
const SMALL: usize = 1 << 20;

static KIBIBYTES: Semaphore = Semaphore::const_new(BUDGET >> 10);
static SMALL_KIBIBYTES: Semaphore = Semaphore::const_new((4 * SMALL) >> 10);

/// Keep it for as long as the memory. Move it into blocking work, which outlives an abandoned attempt.
pub struct Reservation {
    _permit: Option<SemaphorePermit<'static>>,
}

/// Waits for its turn. More than the budget gets all of it. Never call this while holding a reservation:
/// two such callers would wait for each other.
pub async fn reserve(bytes: usize) -> Reservation {
    let kibibytes = bytes.min(BUDGET).div_ceil(1 << 10) as u32;
    let queue = if bytes < SMALL {
        &SMALL_KIBIBYTES
    } else {
        &KIBIBYTES
    };
    Reservation {
        _permit: queue.acquire_many(kibibytes).await.ok(),
    }
}
