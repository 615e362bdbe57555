//! Credential plugins.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::cluster::ADMIN_TOKEN;
use crate::support::millis;
use crate::support::namespace::Namespace;
use crate::support::process::{eventually, scratch_dir, write};
use crate::support::run::{Call, waitfor};

/// `script` runs in `dir`.
fn with_plugin(namespace: &Namespace<'_>, dir: &TempDir, script: &str, line: &str) -> Call {
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": [write(dir, "plugin", script)], "interactiveMode": "IfAvailable"});
    let server = format!("https://127.0.0.1:{}", namespace.cluster.port);
    let kubeconfig = namespace
        .cluster
        .kubeconfig_for(&server, &json!({"exec": plugin}), "default");
    waitfor(&format!("{line} --context test"))
        .env("KUBECONFIG", kubeconfig)
        .dir(dir)
}

#[test]
fn a_credential_plugin_and_its_children_end_with_the_run() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let script = "sleep 150 & echo $$ $! > draft; mv draft pids; wait";
    let mut run = with_plugin(
        &namespace,
        &dir,
        script,
        "k8s ns/default --attempt-timeout 2m",
    )
    .start();
    eventually("the plugin", || dir.path().join("pids").exists());
    run.signal(libc::SIGTERM).finish().stops_on(libc::SIGTERM);
    for pid in fs::read_to_string(dir.path().join("pids"))
        .unwrap()
        .split_whitespace()
    {
        let has_ended = || {
            fs::read(format!("/proc/{pid}/cmdline"))
                .unwrap_or_default()
                .is_empty()
        };
        eventually("the plugin to end", has_ended);
    }
    let mut slow = with_plugin(
        &namespace,
        &dir,
        script,
        "k8s ns/default --attempt-timeout 2s",
    )
    .start();
    slow.until_logged("credential plugin did not end within 2s")
        .signal(libc::SIGTERM)
        .finish();
}

#[test]
fn a_plugin_that_a_shared_watch_started_does_not_outlive_the_exec() {
    let namespace = Namespace::new();
    let dir = scratch_dir();
    let spent = json!({"token": ADMIN_TOKEN, "expirationTimestamp": "2020-01-01T00:00:00Z"});
    write(&dir, "answer", json!({"status": spent}).to_string());
    let script = "if [ -e hang ]; then echo $$ > pid; exec sleep 150; fi; cat answer";
    let names = "a b c d e f g h i";
    // The watch's second request starts after 6 s, and may then take 9 s.
    let line = format!("k8s configmap {names} --attempt-timeout 3s --skip-after 12s");
    let call = with_plugin(&namespace, &dir, script, &line);
    let mut run = call.arg("--").arg("true").start();
    for _ in names.split(' ') {
        run.until_logged("not found");
    }
    run.keeps_waiting(millis(2_000));
    write(&dir, "hang", "");
    run.finish().exits(0);
    let pid = fs::read_to_string(dir.path().join("pid")).unwrap();
    let command_line = format!("/proc/{}/cmdline", pid.trim());
    eventually("the plugin to end", || {
        fs::read(&command_line).unwrap_or_default().is_empty()
    });
}

#[test]
fn a_credential_plugin_runs_again_only_when_its_token_is_spent() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let credential = |token, year| json!({"status": {"token": token, "expirationTimestamp": format!("{year}-01-01T00:00:00Z")}});
    let credentials = [
        credential(SECRET, 2020),
        credential(SECRET, 2999),
        credential(ADMIN_TOKEN, 2999),
    ];
    write(
        &dir,
        "credentials",
        credentials
            .map(|credential| format!("{credential}\n"))
            .concat(),
    );
    let script = r#"echo "$KUBERNETES_EXEC_INFO" >> runs; sed -n "$(wc -l < runs)p" credentials"#;
    with_plugin(
        &namespace,
        &dir,
        script,
        "k8s ns default kube-system kube-public",
    )
    .run()
    .exits(0);
    let runs = fs::read_to_string(dir.path().join("runs")).unwrap();
    assert_eq!(runs.matches(r#""interactive":false"#).count(), 3, "{runs}");
}

#[test]
fn a_credential_plugin_is_run_and_its_output_never_shown() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let with_plugin =
        |script: &str| with_plugin(&namespace, &dir, script, "--once k8s ns/default").run();
    with_plugin(&format!(
        "echo '{}'",
        json!({"kind": "ExecCredential", "status": {"token": ADMIN_TOKEN}})
    ))
    .exits(0);
    with_plugin(&format!("echo {SECRET}; exit 3"))
        .exits(1)
        .concludes("credential plugin failed")
        .never_says(SECRET);
    with_plugin(&format!("echo 'status: [{SECRET}'"))
        .exits(1)
        .never_says(SECRET);
    namespace
        .waitfor("k8s ns/default --context other")
        .run()
        .exits(2)
        .says("no context named other");
}

#[test]
fn one_slow_run_serves_all_targets_gates_and_events() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    write(
        &dir,
        "answer",
        json!({"status": {"token": ADMIN_TOKEN}}).to_string(),
    );
    let script =
        "echo >> runs; echo open the browser >&2; until [ -e go ]; do sleep 0.1; done; cat answer";
    let line = "--k8s-events --attempt-timeout 2s k8s ns default kube-system --and k8s sa/default -n default \
                --then k8s ns/kube-public --as root --as-group system:masters";
    let call = with_plugin(&namespace, &dir, script, line);
    let mut run = call
        .env("POD_NAME", "gate")
        .env("POD_NAMESPACE", &namespace.name)
        .start();
    run.until_logged("did not end within 2s");
    write(&dir, "go", "");
    run.finish().exits(0);
    assert_eq!(fs::read_to_string(dir.path().join("runs")).unwrap(), "\n");
    assert_eq!(
        namespace.list("v1/events", "").pop().unwrap()["reason"],
        "Ready"
    );
}

#[test]
fn the_last_line_has_what_a_plugin_said() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let run = |script: &str, line: &str| with_plugin(&namespace, &dir, script, line).run();
    run(
        "echo the session has expired >&2; exit 1",
        "--once k8s ns/default",
    )
    .exits(1)
    .concludes("plugin failed (exit status: 1): \"the session has expired\"");
    run(
        "echo open the browser >&2; sleep 60",
        "k8s ns/default -t 4s",
    )
    .times_out_after(millis(4_000))
    .concludes("plugin is still running: \"open the browser\"");

    let plugin =
        json!({"exec": {"command": "no-such-login", "installHint": "get it from the wiki"}});
    let server = format!("https://127.0.0.1:{}", namespace.cluster.port);
    waitfor("--once k8s ns/default")
        .env(
            "KUBECONFIG",
            namespace
                .cluster
                .kubeconfig_for(&server, &plugin, "default"),
        )
        .run()
        .concludes("plugin no-such-login")
        .concludes("get it from the wiki");
}

#[test]
fn a_plugin_may_answer_with_a_certificate() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let [certificate, key] =
        ["crt", "key"].map(|end| fs::read_to_string(pem(&format!("client.{end}"))).unwrap());
    write(
        &dir,
        "answer",
        json!({"status": {"clientCertificateData": certificate, "clientKeyData": key}}).to_string(),
    );
    with_plugin(&namespace, &dir, "cat answer", "--once k8s ns/default")
        .run()
        .concludes("grant it to app with a");
}
