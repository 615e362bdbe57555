//! Time and memory when there is nothing to wait for.

use crate::measure::{section, side_by_side};
use crate::support::cluster::{ADMIN_TOKEN, Cluster};
use crate::support::namespace::Namespace;
use crate::support::nginx::Nginx;
use crate::support::postgres::Postgres;

pub fn measure(cluster: &Cluster) -> String {
    let (postgres, web, namespace) = (
        Postgres::new().started(),
        Nginx::start(""),
        Namespace::named(cluster, "ready"),
    );
    namespace.widget("a", "True");
    let database = format!("-h 127.0.0.1 -p {} -U app", postgres.port);
    let object = format!(
        "widget/a --for=condition=Ready --kubeconfig {}",
        cluster.kubeconfig(ADMIN_TOKEN, "ready")
    );
    let row = |(probe, other, arguments): (&str, &str, String)| {
        let [time, memory] = side_by_side(
            &format!("waitfor {probe} {arguments}"),
            &format!("{other} {arguments}"),
        );
        vec![format!("`{probe}` and `{other}`"), time, memory]
    };
    let rows = [
        ("postgres", "pg_isready", database),
        ("http", "curl -f", web.url("/ok")),
        ("k8s-condition", "kubectl wait", object),
    ];
    section(
        "Already ready",
        &["", "Time", "Peak memory"],
        &rows.map(row),
    )
}
