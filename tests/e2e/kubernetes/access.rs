//! Credentials and RBAC.

use std::fs;

use serde_json::json;

use crate::support::cluster::ADMIN_TOKEN;
use crate::support::jail::Jail;
use crate::support::namespace::Namespace;
use crate::support::process::write;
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
    let missing = format!(
        "not allowed to get widgets.test.example in namespace {}",
        namespace.name
    );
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
    for (verbs, polls) in [
        (&["list", "watch"][..], false),
        (&["get"], true),
        (&["list"], true),
    ] {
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
            attempt(&ran.exits(0).events("ready")[0])
                > attempt(&ran.events("waiting").pop().unwrap()) + 1,
            polls,
            "{verbs:?}"
        );
    }
}

fn in_pod(jail: &Jail, namespace: &Namespace<'_>, token: &str, line: &str) -> Call {
    let mounted = jail
        .root
        .path()
        .join("var/run/secrets/kubernetes.io/serviceaccount");
    write(&mounted, "token", token);
    write(&mounted, "namespace", &namespace.name);
    write(
        &mounted,
        "ca.crt",
        fs::read(namespace.cluster.ca_file()).unwrap(),
    );
    jail.waitfor(line)
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env(
            "KUBERNETES_SERVICE_PORT",
            namespace.cluster.port.to_string(),
        )
}

#[test]
fn in_a_pod_it_uses_the_service_account_and_follows_its_token() {
    let (namespace, jail) = (Namespace::new(), Jail::with_binary());
    let token = namespace.account("gate");
    namespace.widget("a", "False");
    namespace.grant("gate", rule(&["list", "watch"]));
    let mut run = in_pod(&jail, &namespace, SECRET, "k8s widget/a").start();
    run.until_logged("rejected the credentials");
    write(
        &jail.root,
        "var/run/secrets/kubernetes.io/serviceaccount/token",
        format!("{token}\n"),
    );
    run.until_logged("Ready=False");
    namespace.set_ready("a", "True");
    run.finish().exits(0).never_says(SECRET);
}

#[test]
fn a_pod_without_a_token_is_told_so() {
    let jail = Jail::with_binary();
    let call = jail
        .waitfor("k8s pod/a")
        .env("KUBERNETES_SERVICE_HOST", "::1")
        .env("KUBERNETES_SERVICE_PORT", "1");
    call.run().exits(2).says("automountServiceAccountToken");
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
    once("https://127.0.0.1:99999", ADMIN_TOKEN)
        .exits(2)
        .says("not a URL");
    once(&address, &format!("{ADMIN_TOKEN}\n")).exits(0);
    once(&address, &format!("{SECRET}\nmore"))
        .exits(1)
        .concludes("line break")
        .never_says(SECRET);
}

#[test]
fn in_a_pod_the_flags_and_variables_apply_too() {
    let (namespace, jail) = (Namespace::new(), Jail::with_binary());
    let token = namespace.account("gate");
    namespace.widget("a", "True");
    let once = |line: &str| {
        in_pod(
            &jail,
            &namespace,
            &token,
            &format!("--once k8s widget/a {line}"),
        )
    };
    once("--token env:TOKEN")
        .env("TOKEN", ADMIN_TOKEN)
        .run()
        .exits(0)
        .never_says(ADMIN_TOKEN);
    once("")
        .env("POD_NAMESPACE", "default")
        .run()
        .exits(1)
        .concludes("in namespace default");
    let elsewhere = format!(
        "--server https://127.0.0.1:{} --insecure-skip-tls-verify",
        namespace.cluster.port
    );
    once(&elsewhere)
        .run()
        .exits(1)
        .concludes("no credentials were accepted");
    // The root has no CAs of the system.
    once(&format!(
        "{elsewhere} --token {ADMIN_TOKEN} -n {}",
        namespace.name
    ))
    .run()
    .exits(0);
}
