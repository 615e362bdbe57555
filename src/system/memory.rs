//! A budget for large buffers, which keeps the whole process under 100 MiB however many targets
//! there are.

use tokio::sync::{Semaphore, SemaphorePermit};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// What large reservations share. The rest of the 100 MiB is for the binary, the log's queue, and
/// the small buffers of many attempts.
const LARGE_BUDGET: usize = 40 * MIB;
/// What small reservations share. They queue apart, so that a large body which stalls does not hold
/// them up.
const SMALL_BUDGET: usize = 4 * MIB;
/// A reservation of this size or more is a large one.
const MIN_LARGE: usize = MIB;

// Each permit stands for one KiB.
static LARGE_QUEUE: Semaphore = Semaphore::const_new(LARGE_BUDGET / KIB);
static SMALL_QUEUE: Semaphore = Semaphore::const_new(SMALL_BUDGET / KIB);

/// A share of the budget, which is given back when this is dropped.
///
/// Keep it for as long as the memory is in use. If blocking work uses the memory, move the
/// reservation into that work, because the work outlives an abandoned attempt.
pub struct Reservation {
    _permit: Option<SemaphorePermit<'static>>,
}

/// Waits until `bytes` of the budget are free. A request for more than the budget gets all of it.
///
/// Never call this while holding a reservation: two such callers would wait for each other.
pub async fn reserve(bytes: usize) -> Reservation {
    let permits = bytes.min(LARGE_BUDGET).div_ceil(KIB) as u32;
    let queue = if bytes < MIN_LARGE {
        &SMALL_QUEUE
    } else {
        &LARGE_QUEUE
    };
    Reservation {
        _permit: queue.acquire_many(permits).await.ok(),
    }
}
