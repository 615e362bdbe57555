//! Time and memory when there is nothing to wait for.

use crate::measure::{Line, median, section};
use crate::support::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::namespace::Namespace;
use crate::support::nginx::Nginx;
use crate::support::postgres::Postgres;

const ROUNDS: usize = 201;
const MEMORY_ROUNDS: usize = 11;

pub fn measure(cluster: &Cluster) -> String {
    let (postgres, web, namespace) =
        (Postgres::new().started(), Nginx::start(""), Namespace::named(cluster, "ready"));
    namespace.widget("a", "True");
    let database = format!("-h 127.0.0.1 -p {} -U app", postgres.port);
    let object =
        format!("widget/a --for=condition=Ready --kubeconfig {}", cluster.kubeconfig(ADMIN_TOKEN, "ready"));
    let row = |(probe, other, arguments): (&str, &str, String)| {
        let lines = [format!("waitfor {probe}"), other.into()]
            .map(|start| Line::new(&format!("{start} {arguments}")));
        let interleaved = |rounds, measure: fn(&Line) -> f64| {
            let (ours, theirs) = (0..rounds).map(|_| (measure(&lines[0]), measure(&lines[1]))).unzip();
            (median(ours), median(theirs))
        };
        let ((ours, theirs), (our_peak, their_peak)) =
            (interleaved(ROUNDS, Line::seconds), interleaved(MEMORY_ROUNDS, Line::peak_mib));
        vec![
            format!("`{probe}` and `{other}`"),
            format!("{:.1} and {:.1} ms: {:.2} ×", ours * 1e3, theirs * 1e3, ours / theirs),
            format!("{our_peak:.1} and {their_peak:.1} MiB"),
        ]
    };
    let rows = [
        ("postgres", "pg_isready", database),
        ("http", "curl -f", web.url("/ok")),
        ("k8s-condition", "kubectl wait", object),
    ];
    section("Already ready", &["", "Time", "Peak memory"], &rows.map(row))
}
