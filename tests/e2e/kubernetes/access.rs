//! Credentials and RBAC.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::support::cluster::ADMIN_TOKEN;
use crate::support::jail::Jail;
use crate::support::namespace::Namespace;
use crate::support::process::{eventually, free_port, scratch_dir, write};
use crate::support::relay::tunnel;
use crate::support::run::{Call, waitfor};
use crate::support::{SECRET, millis};

fn rule(verbs: &[&str]) -> serde_json::Value {
    json!({"apiGroups": ["test.example"], "resources": ["widgets"], "resourceNames": ["a"], "verbs": verbs})
}

#[test]
fn a_403_names_what_is_missing_and_is_waited_out() {
    let namespace = Namespace::new();
    let token = namespace.account("gate");
    namespace.widget("a", "True");
    let missing = format!("not allowed to get widgets.test.example in namespace {}", namespace.name);
    namespace
        .waitfor_as(&token, "k8s widget/a --fail-fast")
        .run()
        .exits(1)
        .concludes(&missing)
        .concludes(":gate with a Role");

    let mut run = namespace.waitfor_as(&token, "k8s widget/a -v").start();
    run.until_logged("forbidden");
    namespace.grant("gate", rule(&["get", "list", "watch"]));
    run.finish().exits(0).never_says(&token);
}

#[test]
fn it_watches_one_name_where_it_may_and_else_polls() {
    for (verbs, polls) in [(&["list", "watch"][..], false), (&["get"], true), (&["list"], true)] {
        let namespace = Namespace::new();
        let token = namespace.account("gate");
        namespace.widget("a", "False");
        namespace.grant("gate", rule(verbs));
        let mut run = namespace.waitfor_as(&token, "k8s widget/a").start();
        run.until_logged("Ready=False").keeps_waiting(millis(2_000));
        namespace.set_ready("a", "True");
        let ran = run.finish();
        // What a watch saw takes one more attempt to confirm.
        let attempt = |line: &serde_json::Value| line["attempt"].as_u64().unwrap();
        assert_eq!(
            attempt(&ran.exits(0).events("ready")[0]) > attempt(&ran.events("waiting").pop().unwrap()) + 1,
            polls,
            "{verbs:?}"
        );
    }
}

fn in_pod(jail: &Jail, namespace: &Namespace<'_>, token: &str, line: &str) -> Call {
    let mounted = jail.root.path().join("var/run/secrets/kubernetes.io/serviceaccount");
    write(&mounted, "token", token);
    write(&mounted, "namespace", &namespace.name);
    write(&mounted, "ca.crt", fs::read(namespace.cluster.ca_file()).unwrap());
    jail.waitfor(line)
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("KUBERNETES_SERVICE_PORT", namespace.cluster.port.to_string())
}

#[test]
fn in_a_pod_it_uses_the_service_account_and_follows_its_token() {
    let (namespace, jail) = (Namespace::new(), Jail::with_binary());
    let token = namespace.account("gate");
    namespace.widget("a", "False");
    namespace.grant("gate", rule(&["list", "watch"]));
    let mut run = in_pod(&jail, &namespace, SECRET, "k8s widget/a").start();
    run.until_logged("rejected the credentials");
    write(&jail.root, "var/run/secrets/kubernetes.io/serviceaccount/token", format!("{token}\n"));
    run.until_logged("Ready=False");
    namespace.set_ready("a", "True");
    run.finish().exits(0).never_says(SECRET);
}

#[test]
fn a_pod_without_a_token_is_told_so() {
    let jail = Jail::with_binary();
    let call =
        jail.waitfor("k8s pod/a").env("KUBERNETES_SERVICE_HOST", "::1").env("KUBERNETES_SERVICE_PORT", "1");
    call.run().exits(2).says("automountServiceAccountToken");
}

/// `script` runs in `dir`.
fn with_plugin(namespace: &Namespace<'_>, dir: &TempDir, script: &str, line: &str) -> Call {
    let plugin = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": [write(dir, "plugin", script)], "interactiveMode": "Never"});
    let server = format!("https://127.0.0.1:{}", namespace.cluster.port);
    let kubeconfig = namespace.cluster.kubeconfig_for(&server, &json!({"exec": plugin}), "default");
    waitfor(&format!("{line} --context test --kubeconfig {kubeconfig}")).dir(dir)
}

#[test]
fn a_credential_plugin_and_its_children_end_with_the_run() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let script = "sleep 150 & echo $$ $! > draft; mv draft pids; wait";
    let mut run = with_plugin(&namespace, &dir, script, "k8s ns/default --attempt-timeout 2m").start();
    eventually("the plugin", || dir.path().join("pids").exists());
    run.signal(libc::SIGTERM).finish().exits(143);
    for pid in fs::read_to_string(dir.path().join("pids")).unwrap().split_whitespace() {
        let has_ended = || fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default().is_empty();
        eventually("the plugin to end", has_ended);
    }
    let mut slow = with_plugin(&namespace, &dir, script, "k8s ns/default --attempt-timeout 2s").start();
    slow.until_logged("credential plugin did not end within 2s").signal(libc::SIGTERM).finish();
}

#[test]
fn a_credential_plugin_runs_again_only_when_its_token_is_spent() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let credential = |token, year| json!({"status": {"token": token, "expirationTimestamp": format!("{year}-01-01T00:00:00Z")}});
    let credentials = [credential(SECRET, 2020), credential(SECRET, 2999), credential(ADMIN_TOKEN, 2999)];
    write(&dir, "credentials", credentials.map(|credential| format!("{credential}\n")).concat());
    let script = r#"echo "$KUBERNETES_EXEC_INFO" >> runs; sed -n "$(wc -l < runs)p" credentials"#;
    with_plugin(&namespace, &dir, script, "k8s ns default kube-system kube-public").run().exits(0);
    let runs = fs::read_to_string(dir.path().join("runs")).unwrap();
    assert_eq!(runs.matches(r#""interactive":false"#).count(), 3, "{runs}");
}

#[test]
fn an_odd_kubeconfig_does_not_panic() {
    let cluster = Namespace::new().cluster;
    let once = |server: &str, token: &str| {
        let kubeconfig = cluster.kubeconfig_for(server, &json!({"token": token}), "default");
        waitfor(&format!("--once k8s ns/default --kubeconfig {kubeconfig}")).run()
    };
    let address = format!("127.0.0.1:{}", cluster.port);
    once(&address, ADMIN_TOKEN).exits(0);
    once("/api", ADMIN_TOKEN).exits(2).says("not a URL");
    once(&address, &format!("{ADMIN_TOKEN}\n")).exits(0);
    once(&address, &format!("{SECRET}\nmore")).exits(1).concludes("line break").never_says(SECRET);
}

#[test]
fn a_credential_plugin_is_run_and_its_output_never_shown() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let with_plugin = |script: &str| with_plugin(&namespace, &dir, script, "--once k8s ns/default").run();
    with_plugin(&format!("echo '{}'", json!({"kind": "ExecCredential", "status": {"token": ADMIN_TOKEN}})))
        .exits(0);
    with_plugin(&format!("echo {SECRET}; exit 3"))
        .exits(1)
        .concludes("credential plugin failed")
        .never_says(SECRET);
    with_plugin(&format!("echo 'status: [{SECRET}'")).exits(1).never_says(SECRET);
    namespace.waitfor("k8s ns/default --context other").run().exits(2).says("no context named other");
}

#[test]
fn the_api_server_is_reached_through_a_proxy() {
    let namespace = Namespace::new();
    let closed = format!("127.0.0.1:{}", free_port());
    let tunnel = tunnel(&closed, namespace.cluster.port);
    let kubeconfig = namespace.cluster.kubeconfig_for(
        &format!("https://{closed}"),
        &json!({"token": ADMIN_TOKEN}),
        "default",
    );
    let call = || waitfor(&format!("--once k8s ns/default --kubeconfig {kubeconfig}"));
    call().env("HTTPS_PROXY", format!("http://{}", tunnel.address())).run().exits(0);
    call().run().exits(1).concludes("refused");
}
