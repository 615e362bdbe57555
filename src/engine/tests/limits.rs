//! Healthy targets behind a limit on requests or connections.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;

/// A token bucket, as nginx's `limit_req` is, and a cap on connections, as `CONNECTION LIMIT` is.
#[derive(Clone, Debug)]
struct Limit {
    period: u64,
    burst: u64,
    connections: usize,
    latency: u64,
    /// When the bucket will be full again.
    full_at: Cell<u64>,
    open: Cell<usize>,
}

/// A probe whose target is behind a limit, and is absent until the millisecond `healthy_from`.
struct Limited {
    limit: Rc<Limit>,
    healthy_from: u64,
    origin: Instant,
}

impl Poller for Limited {
    async fn check(&self, _: Attempt) -> Result<crate::engine::Ready, Verdict> {
        let limit = &self.limit;
        let now = self.origin.elapsed().as_millis() as u64;
        if now < self.healthy_from {
            return Err(verdict(Absent));
        }
        let full_at = limit.full_at.get().max(now);
        if full_at - now > limit.burst * limit.period || limit.open.get() == limit.connections {
            return Err(Verdict::not_yet(Reason::Status, "503"));
        }
        limit.full_at.set(full_at + limit.period);
        limit.open.set(limit.open.get() + 1);
        tokio::time::sleep(ms(limit.latency)).await;
        limit.open.set(limit.open.get() - 1);
        Ok(crate::engine::Ready::new("up"))
    }
}

fn limits() -> impl Strategy<Value = Limit> {
    let period = prop_oneof![Just(0), 1..200_u64, 200..5_000_u64];
    (period, 0..5_u64, 1..8_usize, 0..80_u64).prop_map(|(period, burst, connections, latency)| {
        Limit {
            period,
            burst,
            connections,
            latency,
            full_at: Cell::new(0),
            open: Cell::new(0),
        }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..crate::seeded() })]

    /// Each target is behind one of the limits, and turns healthy at its own time.
    #[test]
    fn the_stage_opens_under_any_limit(
        limits in vec(limits(), 1..3),
        targets in vec((0..2_usize, 0..3_000_u64), 2..12),
    ) {
        let last_healthy = targets.iter().map(|(_, from)| *from).max().unwrap();
        let limits: Vec<Rc<Limit>> = limits.into_iter().map(Rc::new).collect();
        let (outcome, at) = run_probes(defaults(), 3_600_000, |origin| {
            let target = |&(which, healthy_from): &(usize, u64)| {
                let limit = limits[which % limits.len()].clone();
                Target::new("target", Limited { limit, healthy_from, origin })
            };
            targets.iter().map(target).collect()
        });
        prop_assert!(outcome == Outcome::Ready && at >= last_healthy, "{outcome:?} at {at}");
    }
}
