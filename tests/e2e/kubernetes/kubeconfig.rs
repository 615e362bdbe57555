//! Kubeconfigs as people have them, beside kubectl.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::both::kubectl_wait;
use crate::comparison::{Case, Difference};
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::cluster::{ADMIN_TOKEN, kubeconfig};
use crate::support::namespace::Namespace;
use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

pub const CALL: &str = "--for=jsonpath={.metadata.name}=default sa/default";

/// The administrator's, with these settings of the cluster and the user put over it.
pub fn changed(namespace: &Namespace<'_>, cluster: Value, user: Value) -> String {
    let path = namespace.kubeconfig();
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    for (pointer, settings) in [("/clusters/0/cluster", cluster), ("/users/0/user", user)] {
        config
            .pointer_mut(pointer)
            .unwrap()
            .as_object_mut()
            .unwrap()
            .extend(settings.as_object().cloned().unwrap());
    }
    fs::write(&path, config.to_string()).unwrap();
    path
}

/// With line breaks, as `base64` prints it.
fn inline(file: &str) -> String {
    fs::read(file)
        .unwrap()
        .chunks(57)
        .map(|line| BASE64_STANDARD.encode(line) + "\n")
        .collect()
}

#[test]
fn settings_that_are_empty_inline_or_old() {
    let namespace = Namespace::new();
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    namespace.grant_to_user(
        "app",
        json!({"apiGroups": [""], "resources": ["*"], "verbs": ["get", "list"]}),
    );
    let (certificate, key) = (pem("client-version-1.crt"), pem("client-version-1.key"));
    let never = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "false", "interactiveMode": "Never"});
    for (cluster, user, passes) in [
        (
            json!({"tls-server-name": "", "certificate-authority-data": "", "proxy-url": ""}),
            json!({"client-certificate-data": "", "client-key-data": "", "client-key": "", "username": "", "password": "", "tokenFile": "", "as": ""}),
            true,
        ),
        (
            json!({"certificate-authority": "", "certificate-authority-data": inline(&namespace.cluster.ca_file())}),
            json!({}),
            true,
        ),
        (
            json!({}),
            json!({"token": "", "client-certificate": certificate, "client-key": key}),
            true,
        ),
        (
            json!({}),
            json!({"token": "", "client-certificate-data": inline(&certificate), "client-key-data": inline(&key), "exec": never}),
            true,
        ),
        (json!({}), json!({"exec": never}), true),
        (
            json!({"certificate-authority": "", "insecure-skip-tls-verify": true}),
            json!({}),
            true,
        ),
        (
            json!({"tls-server-name": "kubernetes.default.svc"}),
            json!({}),
            true,
        ),
        (
            json!({"tls-server-name": "other.example"}),
            json!({}),
            false,
        ),
        (
            json!({"certificate-authority": pem("other-ca.crt")}),
            json!({}),
            false,
        ),
        (json!({"certificate-authority": ""}), json!({}), false),
        (json!({}), json!({"client-certificate": certificate}), false),
        (json!({}), json!({"as": "app"}), true),
        (json!({}), json!({"as": "nobody"}), false),
    ] {
        kubectl.compare(
            Case::works_if(passes, CALL).env("KUBECONFIG", changed(&namespace, cluster, user)),
        );
    }
}

#[test]
fn the_first_file_that_has_a_setting_wins() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    let empty = write(
        &dir,
        "a",
        "apiVersion: v1\nkind: Config\ncurrent-context: \"\"\nclusters: null\npreferences: {}",
    );
    let other = write(&dir, "b", "current-context: other");
    let list = |first: &str| format!("{first}::/none:{}", namespace.kubeconfig());
    kubectl.compare(Case::works(CALL).env("KUBECONFIG", list(&empty)));
    kubectl
        .compare(Case::fails(CALL).env("KUBECONFIG", list(&other)))
        .gate
        .says("no context named other");
}

#[test]
fn a_name_that_looks_like_a_number_keeps_its_spelling() {
    let namespace = Namespace::new();
    let kubectl = kubectl_wait(&namespace);
    for name in ["010", "no"] {
        Namespace::named(namespace.cluster, name);
        let path = namespace.cluster.kubeconfig(ADMIN_TOKEN, name);
        let text = fs::read_to_string(&path)
            .unwrap()
            .replace(&format!("\"{name}\""), &format!(" {name}"));
        fs::write(&path, format!("# é\n{text}")).unwrap();
        let case = Case::fails(CALL).env("KUBECONFIG", &path);
        kubectl.compare(case.differs(Difference::GateOpens));
    }
}

#[test]
fn flags_take_the_place_of_settings() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    namespace.grant_to_user(
        "app",
        json!({"apiGroups": [""], "resources": ["*"], "verbs": ["get", "list"]}),
    );
    let (empty, stranger) = (
        write(&dir, "empty", ""),
        namespace.cluster.kubeconfig(SECRET, &namespace.name),
    );
    let server = format!(
        "-s https://127.0.0.1:{} -n {}",
        namespace.cluster.port, namespace.name
    );
    let trusted = format!(
        "{server} --certificate-authority {}",
        namespace.cluster.ca_file()
    );
    let identity = format!(
        "--client-certificate {} --client-key {}",
        pem("client.crt"),
        pem("client.key")
    );
    for (file, flags, passes) in [
        (&empty, format!("{trusted} --token {ADMIN_TOKEN}"), true),
        (&empty, format!("{trusted} {identity}"), true),
        (
            &empty,
            format!("{trusted} {identity} --tls-server-name other.example"),
            false,
        ),
        (
            &empty,
            format!("{server} --token={ADMIN_TOKEN} --insecure-skip-tls-verify=true"),
            true,
        ),
        (
            &empty,
            format!("{server} --token={ADMIN_TOKEN} --insecure-skip-tls-verify=false"),
            false,
        ),
        (
            &stranger,
            format!("--token {ADMIN_TOKEN} --context= --cluster test --user test"),
            true,
        ),
        (
            &stranger,
            format!("--token {ADMIN_TOKEN} --user other"),
            false,
        ),
        (
            &stranger,
            format!("--token {ADMIN_TOKEN} --cluster other"),
            false,
        ),
    ] {
        kubectl
            .compare(Case::works_if(passes, format!("{CALL} {flags}")).env("KUBECONFIG", file))
            .gate
            .never_says(ADMIN_TOKEN);
    }
    let token = write(&dir, "token", format!("{ADMIN_TOKEN}\n"));
    waitfor(&format!("--once k8s {CALL} {trusted} --token file:{token}"))
        .run()
        .exits(0);
}

#[test]
fn no_credential_is_sent_in_the_clear() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    let server = Scripted::http(|_, _| response("403 Forbidden", ""));
    let config = kubeconfig(
        &format!("http://{}", server.address()),
        None,
        &json!({"token": SECRET}),
        "default",
    );
    kubectl
        .compare(Case::fails(CALL).env("KUBECONFIG", write(&dir, "config", config)))
        .gate
        .concludes("403");
    assert!(
        server
            .requests()
            .iter()
            .all(|request| request.header("authorization").is_none())
    );
}
