//! Large objects. The benchmark measures their memory.

use serde_json::json;

use crate::support::cluster::kubeconfig;
use crate::support::namespace::{Namespace, WIDGETS};
use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

#[test]
fn only_what_a_check_reads_counts_against_the_limit() {
    let namespace = Namespace::new();
    namespace.widget("a", "True");
    namespace.patch(
        WIDGETS,
        "a",
        json!({"spec": {"size": 2, "rules": vec![json!({"a": 1}); 60_000]}}),
    );
    let once = |want: &str| {
        namespace
            .waitfor(&format!("--once k8s widget/a --attempt-timeout 1m {want}"))
            .run()
    };
    once("--for healthy --for jsonpath=spec.size=2").exits(0);
    once("--for jsonpath=spec.rules[0].a=2 --invert")
        .exits(1)
        .waited_for("too_large")
        .concludes("over 32 MiB");
}

/// A real server stores nothing so large.
#[test]
fn an_object_over_the_limit_names_the_limit() {
    let pod = |length| json!({"metadata": {"name": "a"}, "padding": "x".repeat(length)});
    let list = move |length| json!({"metadata": {"resourceVersion": "1"}, "items": [pod(length)]});
    for in_list in [true, false] {
        let server = Scripted::http(move |_, request| {
            let body = match request.line.split(' ').nth(1).unwrap() {
                "/api" => json!({"versions": ["v1"]}),
                "/api/v1" => json!({"resources": [{"name": "pods", "kind": "Pod"}]}),
                path if path.contains("watch=true") => {
                    json!({"type": "MODIFIED", "object": pod(17 << 20)})
                }
                _ => list(if in_list { 17 << 20 } else { 0 }),
            };
            response("200 OK", &format!("{body}\n"))
        });
        // With no scheme and no credentials, this is plain HTTP.
        let dir = scratch_dir();
        let config = write(
            &dir,
            "config",
            kubeconfig(&server.address(), None, &json!({}), "default"),
        );
        let mut run = waitfor("k8s pod/a -t 1m --attempt-timeout 1m")
            .env("KUBECONFIG", config)
            .start();
        run.until_logged("an object from the API server is over 16 MiB");
    }
}
