//! The delay after a Kubernetes object turns ready.

use std::time::Instant;

use crate::measure::{Line, median, pause, section};
use crate::support::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::namespace::Namespace;

const ROUNDS: usize = 21;
const RESTARTS: usize = 5;

/// How long each tool took to exit after the change, in seconds, for every round.
#[derive(Default)]
struct Delays {
    ours: Vec<f64>,
    theirs: Vec<f64>,
}

pub fn measure(cluster: &mut Cluster) -> String {
    Namespace::named(cluster, "watched").widget("a", "False");
    let watching = delays(cluster, ROUNDS, |_| {});
    let restarted = delays(cluster, RESTARTS, |cluster| {
        cluster.kill_api_server();
        cluster.start_api_server();
    });
    let worst = restarted.ours.iter().copied().fold(0.0, f64::max);
    section(
        "Delay after a Kubernetes status change",
        &["", "`waitfor`", "`kubectl wait`"],
        &[
            vec![
                "While watching".into(),
                format!("{:.1} ms", median(watching.ours) * 1e3),
                format!("{:.1} ms", median(watching.theirs) * 1e3),
            ],
            vec![
                "Just after an API server restart".into(),
                format!("{:.2} s, at worst {worst:.2} s", median(restarted.ours)),
                format!("{:.2} s", median(restarted.theirs)),
            ],
        ],
    )
}

/// In each round, both tools watch the same change.
fn delays(cluster: &mut Cluster, rounds: usize, before_change: fn(&mut Cluster)) -> Delays {
    let arguments = format!(
        "widget/a --for=condition=Ready --timeout=2m --kubeconfig {}",
        cluster.kubeconfig(ADMIN_TOKEN, "watched")
    );
    let mut delays = Delays::default();
    for _ in 0..rounds {
        set_ready(cluster, "False");
        let ours = Line::new(&format!("waitfor k8s-condition {arguments}")).start_timed();
        let theirs = Line::new(&format!("kubectl wait {arguments}")).start_timed();
        pause(1.5);
        before_change(cluster);
        let changed = Instant::now();
        set_ready(cluster, "True");
        let delay = |end: Option<Instant>| match end {
            Some(end) => (end - changed).as_secs_f64(),
            None => f64::INFINITY,
        };
        delays.ours.push(delay(ours.join().unwrap()));
        delays.theirs.push(delay(theirs.join().unwrap()));
    }
    delays
}

fn set_ready(cluster: &Cluster, ready: &str) {
    let name = "watched".into();
    Namespace { cluster, name }.set_ready("a", ready);
}
