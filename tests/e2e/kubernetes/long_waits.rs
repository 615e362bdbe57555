//! What can happen to a watch in half an hour.

use std::sync::Mutex;

use serde_json::json;

use super::api_relay::ApiRelay;
use crate::support::cluster::{ADMIN_TOKEN, Cluster, kubeconfig};
use crate::support::millis;
use crate::support::namespace::Namespace;
use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

#[test]
fn a_ready_from_before_a_restart_does_not_open_the_gate() {
    let (mut cluster, dir) = (Cluster::without_controllers(), scratch_dir());
    Namespace::named(&cluster, "shop").widget("a", "True");
    let mut run = waitfor("k8s widget/a --and file flag")
        .env("KUBECONFIG", cluster.kubeconfig(ADMIN_TOKEN, "shop"))
        .dir(&dir)
        .start();
    run.until_logged("widget/a is ready");
    cluster.kill_api_server();
    write(&dir, "flag", "");
    run.until_logged("API server: connection refused")
        .keeps_waiting(millis(1_500));
    cluster.start_api_server();
    run.finish().exits(0);
}

#[test]
fn a_connection_gone_silent_is_replaced() {
    let namespace = Namespace::new();
    namespace.widget("a", "False");
    let proxy = ApiRelay::start(&namespace);
    let mut run = waitfor("k8s widget/a --attempt-timeout 1s")
        .env("KUBECONFIG", &proxy.kubeconfig)
        .start();
    run.until_logged("Ready=False").keeps_waiting(millis(500));
    proxy.silence_open_connections();
    namespace.set_ready("a", "True");
    assert!(run.finish().exits(0).events("ready")[0]["attempt"].as_u64() > Some(1));
}

/// A server from before aggregated discovery, which answers requests for pods from a list.
#[test]
fn closes_410_and_429_are_waited_out() {
    let pod = |phase: &str| json!({"metadata": {"name": "a", "namespace": "default", "resourceVersion": "7"}, "status": {"phase": phase}});
    let list = |phase: &str| {
        response(
            "200 OK",
            &json!({"metadata": {"resourceVersion": "7"}, "items": [pod(phase)]}).to_string(),
        )
    };
    let event = |kind: &str, object| {
        response(
            "200 OK",
            &format!("{}\n", json!({"type": kind, "object": object})),
        )
    };
    let answers = Mutex::new(vec![
        list("Pending"),
        response("200 OK", ""),
        list("Pending"),
        event("ERROR", json!({"code": 410, "message": "too old"})),
        String::new(),
        response(
            "429 Too Many Requests\r\nRetry-After: 2",
            "Too many requests",
        ),
        response("503 Unavailable", "starting"),
        response("200 OK", "{}"),
        list("Pending"),
        event("MODIFIED", pod("Succeeded")),
        list("Succeeded"),
    ]);
    let server = Scripted::http(
        move |_, request| match request.line.split(' ').nth(1).unwrap() {
            "/api" => response("200 OK", r#"{"kind":"APIVersions","versions":["v1"]}"#),
            "/api/v1" => response(
                "200 OK",
                r#"{"resources":[{"name":"pods/log","kind":"Pod"},{"name":"pods","kind":"Pod","namespaced":true}]}"#,
            ),
            path if path.starts_with("/api/v1/namespaces/default/pods?") => {
                answers.lock().unwrap().remove(0)
            }
            _ => response("404 Not Found", ""),
        },
    );
    let dir = scratch_dir();
    let config = write(
        &dir,
        "config",
        kubeconfig(
            &format!("http://{}", server.address()),
            None,
            &json!({}),
            "default",
        ),
    );
    let ran = waitfor("k8s pod/a").env("KUBECONFIG", config).run();
    assert!(
        ran.exits(0)
            .waited_for("closed")
            .waited_for("throttled")
            .waited_for("protocol")
            .elapsed
            >= millis(2_000)
    );
    assert!(
        server
            .requests()
            .iter()
            .any(|request| request.line.contains("watch=true&resourceVersion=7"))
    );
}
