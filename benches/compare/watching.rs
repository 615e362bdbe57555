//! The delay after a Kubernetes object turns ready.

use std::time::Instant;

use crate::measure::{Line, median, pause, section};
use crate::support::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::namespace::Namespace;

const ROUNDS: usize = 21;
const RESTARTS: usize = 5;

pub fn measure(cluster: &mut Cluster) -> String {
    Namespace::named(cluster, "watched").widget("a", "False");
    let arguments = format!(
        "widget/a --for=condition=Ready --timeout=2m --kubeconfig {}",
        cluster.kubeconfig(ADMIN_TOKEN, "watched")
    );
    let lines = ["waitfor k8s-condition", "kubectl wait"]
        .map(|start| Line::new(&format!("{start} {arguments}")));
    let set = |cluster: &Cluster, ready| {
        Namespace {
            cluster,
            name: "watched".into(),
        }
        .set_ready("a", ready)
    };

    // Both tools watch the same change.
    let mut delays = |rounds: usize, restarts: bool| {
        let round = |_| {
            set(cluster, "False");
            let running = lines.each_ref().map(Line::start_timed);
            pause(1.5);
            if restarts {
                cluster.kill_api_server();
                cluster.start_api_server();
            }
            let changed = Instant::now();
            set(cluster, "True");
            running
                .map(|end| {
                    end.join()
                        .unwrap()
                        .map_or(f64::INFINITY, |end| (end - changed).as_secs_f64())
                })
                .into()
        };
        let (ours, theirs): (Vec<f64>, Vec<f64>) = (0..rounds).map(round).unzip();
        (
            ours.iter().copied().fold(0.0, f64::max),
            median(ours),
            median(theirs),
        )
    };
    let (_, ours, theirs) = delays(ROUNDS, false);
    let (worst, after_restart, theirs_after_restart) = delays(RESTARTS, true);
    section(
        "Delay after a Kubernetes status change",
        &["", "`waitfor`", "`kubectl wait`"],
        &[
            vec![
                "While watching".into(),
                format!("{:.1} ms", ours * 1e3),
                format!("{:.1} ms", theirs * 1e3),
            ],
            vec![
                "Just after an API server restart".into(),
                format!("{after_restart:.2} s, at worst {worst:.2} s"),
                format!("{theirs_after_restart:.2} s"),
            ],
        ],
    )
}
