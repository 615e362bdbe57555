//! Many named objects under one list and one watch.

use std::fs;
use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Instant;

use serde_json::{Value, json};

use super::counting_relay::CountingRelay;
use crate::support::cluster::{ADMIN_TOKEN, kubeconfig};
use crate::support::millis;
use crate::support::namespace::{Namespace, PODS, WIDGETS};
use crate::support::process::{eventually, scratch_dir, write};
use crate::support::run::{Running, waitfor};
use crate::support::scripted::{Request, Scripted, response, stay_silent};

const CONFIG_MAPS: &str = "v1/configmaps";
const MANY: usize = 300;
/// Enough names for a gate to share its watches.
const SEVERAL: usize = 12;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("n-{number}")).collect()
}

/// The words of a gate on the first `count` names.
fn gate(type_word: &str, count: usize) -> String {
    format!("k8s {type_word} {}", names(count).join(" "))
}

/// A new namespace with ConfigMaps that have no keys.
fn with_config_maps(count: usize) -> Namespace<'static> {
    let namespace = Namespace::new();
    for name in names(count) {
        namespace.create(CONFIG_MAPS, &name, json!({}));
    }
    namespace
}

fn add_key(namespace: &Namespace, name: &str) {
    namespace.patch(CONFIG_MAPS, name, json!({"data": {"done": "yes"}}));
}

/// A new namespace with widgets that are ready, except for `n-0`.
fn with_one_unready_widget() -> Namespace<'static> {
    let namespace = Namespace::new();
    for name in names(SEVERAL) {
        namespace.widget(&name, if name == "n-0" { "False" } else { "True" });
    }
    namespace
}

fn until_logged_times(run: &mut Running, text: &str, times: usize) {
    for _ in 0..times {
        run.until_logged(text);
    }
}

/// Waits for `MANY` ConfigMaps that get their key one after the other, and the first of them last.
fn wait_for_many(namespace: &Namespace, relay: &CountingRelay) {
    let line = format!("{} --for key=done", gate("configmap", MANY));
    let mut run = relay.waitfor(&line).start();
    run.until_logged("no key done");
    relay.until_watches(1);
    run.keeps_waiting(millis(1_000));
    for name in &names(MANY)[1..] {
        add_key(namespace, name);
    }
    run.keeps_waiting(millis(1_000));
    add_key(namespace, "n-0");
    run.finish().exits(0).never_says("not allowed");
}

#[test]
fn many_names_that_are_ready_take_a_few_lists() {
    let namespace = with_config_maps(MANY);
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = format!("--once {} --for create", gate("configmap", MANY));
    relay.waitfor(&line).run().exits(0);
    let traffic = relay.traffic();
    assert!(traffic.sockets <= 4);
    assert!(traffic.whole_lists + traffic.lists_by_name <= 8);
    assert_eq!(traffic.watches, 0);
}

#[test]
fn many_names_share_a_watch_and_their_confirmations() {
    let namespace = with_config_maps(MANY);
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let started = Instant::now();
    wait_for_many(&namespace, &relay);
    let traffic = relay.traffic();
    assert!(traffic.most_sockets_at_once <= 4);
    assert!(traffic.watches <= 6);
    // Confirmations are gathered five times a second, however slowly the objects change.
    let batches = 5 * started.elapsed().as_secs() as usize + 15;
    assert!(traffic.whole_lists <= batches);
    assert_eq!(traffic.lists_by_name, 0);
}

#[test]
fn one_confirmation_does_not_list_a_large_collection_again() {
    let namespace = Namespace::new();
    for name in names(SEVERAL) {
        let padded = json!({"data": {"padding": "x".repeat(50_000)}});
        namespace.create(CONFIG_MAPS, &name, padded);
    }
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = format!("{} --for key=done", gate("configmap", SEVERAL));
    let mut run = relay.waitfor(&line).start();
    until_logged_times(&mut run, "no key done", SEVERAL);
    relay.until_watches(1);
    let before = relay.traffic();
    add_key(&namespace, "n-3");
    run.until_logged("configmap/n-3 is ready");
    let after = relay.traffic();
    assert_eq!(after.whole_lists, before.whole_lists);
    assert_eq!(after.lists_by_name, before.lists_by_name + 1);

    // The shared watch still tells that target of changes.
    namespace.delete(CONFIG_MAPS, "n-3");
    run.until_logged("configmap/n-3: not found");
}

#[test]
fn rights_by_name_cost_one_denied_request() {
    let namespace = with_config_maps(MANY);
    let token = namespace.account("gate");
    let rule = json!({
        "apiGroups": [""],
        "resources": ["configmaps"],
        "resourceNames": names(MANY),
        "verbs": ["get", "list", "watch"],
    });
    namespace.grant("gate", rule);
    let relay = CountingRelay::start(&namespace, &token);
    wait_for_many(&namespace, &relay);
    let traffic = relay.traffic();
    assert_eq!(traffic.whole_lists, 1);
    assert_eq!(traffic.denied, 1);
}

#[test]
fn without_the_right_to_watch_or_to_list_it_polls() {
    for (verb, most_denied) in [("list", 1), ("get", 1 + SEVERAL)] {
        let namespace = with_one_unready_widget();
        let token = namespace.account("gate");
        let rule = json!({"apiGroups": ["*"], "resources": ["widgets"], "verbs": [verb]});
        namespace.grant("gate", rule);
        let relay = CountingRelay::start(&namespace, &token);
        let mut run = relay.waitfor(&gate("widget", SEVERAL)).start();
        run.until_logged("Ready=False").keeps_waiting(millis(1_000));
        namespace.set_ready("n-0", "True");
        run.finish().exits(0).never_says("not allowed");
        assert!(relay.traffic().denied <= most_denied, "{verb}");
    }
}

#[test]
fn the_right_to_watch_only_by_name_is_used() {
    let namespace = with_one_unready_widget();
    let token = namespace.account("gate");
    let mut rule = json!({"apiGroups": ["test.example"], "resources": ["widgets"]});
    rule["verbs"] = json!(["list"]);
    namespace.grant("gate", rule.clone());
    rule["verbs"] = json!(["watch"]);
    rule["resourceNames"] = json!(names(SEVERAL));
    namespace.grant("gate", rule);
    let relay = CountingRelay::start(&namespace, &token);
    let mut run = relay.waitfor(&gate("widget", SEVERAL)).start();
    eventually("a watch for each name", || {
        run.keeps_waiting(millis(200));
        let traffic = relay.traffic();
        traffic.watches - traffic.denied >= SEVERAL
    });
    namespace.set_ready("n-0", "True");
    run.finish().exits(0).never_says("not allowed");
    assert_eq!(relay.traffic().denied, 1);
}

/// A version that is never renewed ends in a 410 on a busy cluster, which restarts `--stable-for`.
#[test]
fn a_watch_that_is_often_renewed_keeps_up_with_the_cluster() {
    let namespace = with_one_unready_widget();
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = format!("{} --stable-for 24s", gate("widget", SEVERAL));
    let mut run = relay.waitfor(&line).start();
    relay.until_watches(1);
    let first = relay.traffic().watched_version;
    Namespace::new().widget("elsewhere", "True");
    eventually("a newer version", || {
        run.keeps_waiting(millis(1_000));
        relay.traffic().watched_version > first
    });
    namespace.set_ready("n-0", "Unknown");
    run.until_logged("Ready=Unknown");
}

/// Serves `SEVERAL` ConfigMaps. Requests about all of them go to `handle_whole` first, which
/// returns whether it has dealt with the request.
fn scripted_config_maps(
    handle_whole: impl Fn(&str, &TcpStream) -> bool + Send + Sync + 'static,
) -> Scripted {
    Scripted::start(move |_, mut stream| {
        let Some(request) = Request::read(&stream) else {
            return;
        };
        let path = request.line.split(' ').nth(1).unwrap();
        let is_whole = path.contains("configmaps") && !path.contains("metadata.name");
        if is_whole && handle_whole(path, &stream) {
            return;
        }
        if path.contains("watch=true") {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            return stay_silent(stream);
        }
        let map = |name| json!({"metadata": {"name": name}});
        let all = list_of(names(SEVERAL).into_iter().map(map).collect());
        let body = discovery(path).unwrap_or(all);
        let _ = stream.write_all(response("200 OK", &body.to_string()).as_bytes());
    })
}

#[test]
fn a_shared_watch_that_is_given_up_restarts_stable_for() {
    let server = scripted_config_maps(|path, mut stream| {
        let is_watch = path.contains("watch=true");
        if is_watch {
            let _ = stream.write_all(response("502 Bad Gateway", "").as_bytes());
        }
        is_watch
    });
    let dir = scratch_dir();
    let config = kubeconfig(&server.address(), None, &json!({}), "default");
    let gate = gate("configmap", SEVERAL);
    waitfor(&format!("{gate} --for create --stable-for 2s"))
        .env("KUBECONFIG", write(&dir, "config", config))
        .run()
        .exits(0)
        .says("the last break: the shared watch failed");
}

#[test]
fn a_shared_list_ends_with_its_stage() {
    let dir = scratch_dir();
    let closed = dir.path().join("closed");
    let line = format!(
        "-t 20s {} --attempt-timeout 1m --skip-after 3s --then file {}",
        gate("configmap", SEVERAL),
        closed.display()
    );
    let server = scripted_config_maps(move |_, stream| {
        stay_silent(stream.try_clone().unwrap());
        fs::write(&closed, "yes").unwrap();
        true
    });
    let config = kubeconfig(&server.address(), None, &json!({}), "default");
    waitfor(&line)
        .env("KUBECONFIG", write(&dir, "config", config))
        .run()
        .exits(0);
}

#[test]
fn a_flapping_object_does_not_pass() {
    let namespace = with_one_unready_widget();
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let mut run = relay.waitfor(&gate("widget", SEVERAL)).start();
    run.until_logged("Ready=False");
    relay.until_watches(1);
    for status in ["Unknown", "False", "Unknown"] {
        run.signal(libc::SIGSTOP);
        namespace.set_ready("n-0", "True");
        namespace.set_ready("n-0", status);
        run.signal(libc::SIGCONT)
            .until_logged(&format!("Ready={status}"));
    }
    namespace.set_ready("n-0", "True");
    run.finish().exits(0);
    assert_eq!(relay.traffic().lists_by_name, 0);
}

#[test]
fn a_short_break_restarts_stable_for_even_after_a_watch_went_silent() {
    let namespace = with_one_unready_widget();
    namespace.set_ready("n-0", "True");
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = format!("{} --stable-for 6s", gate("widget", SEVERAL));
    let mut run = relay.waitfor(&line).start();
    relay.until_watches(1);
    run.keeps_waiting(millis(700));
    relay.silence_open_connections();
    relay.until_watches(2);
    run.keeps_waiting(millis(300));
    namespace.set_ready("n-5", "False");
    let mended = Instant::now();
    namespace.set_ready("n-5", "True");
    run.finish().exits(0);
    assert!(mended.elapsed() >= millis(6_000));
}

/// The server is scripted, because a real one cannot be made to hold back an answer.
#[test]
fn a_confirmation_is_not_answered_by_a_list_that_was_under_way() {
    let map = |name: &str, has_key: bool| {
        let value = if has_key { "yes" } else { "" };
        json!({"metadata": {"name": name, "resourceVersion": "1"}, "data": {"done": value}})
    };
    let lists = AtomicUsize::new(0);
    let server = Scripted::start(move |_, mut stream| {
        let Some(request) = Request::read(&stream) else {
            return;
        };
        let path = request.line.split(' ').nth(1).unwrap();
        if path.contains("watch=true") {
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
            // The event for n-1 comes while the list that confirms n-0 is under way.
            for name in ["n-0", "n-1"] {
                let event = json!({"type": "MODIFIED", "object": map(name, true)});
                let _ = writeln!(stream, "{event}");
                sleep(millis(1_000));
            }
            return stay_silent(stream);
        }
        let body = discovery(path).unwrap_or_else(|| {
            let number = lists.fetch_add(1, SeqCst);
            if number == 1 {
                sleep(millis(2_000));
            }
            let has_key = |name: &str| match name {
                "n-0" => number > 0,
                "n-1" => number == 1,
                _ => true,
            };
            let items = names(SEVERAL).into_iter();
            list_of(items.map(|name| map(&name, has_key(&name))).collect())
        });
        let _ = stream.write_all(response("200 OK", &body.to_string()).as_bytes());
    });
    let dir = scratch_dir();
    let config = kubeconfig(&server.address(), None, &json!({}), "default");
    let line = format!("-t 5s {} --for key=done", gate("configmap", SEVERAL));
    waitfor(&line)
        .env("KUBECONFIG", write(&dir, "config", config))
        .run()
        .exits(124)
        .says("configmap/n-0 is ready")
        .never_says("configmap/n-1 is ready");
}

fn discovery(path: &str) -> Option<Value> {
    match path {
        "/api" => Some(json!({"versions": ["v1"]})),
        "/api/v1" => Some(json!({"resources": [{"name": "configmaps", "kind": "ConfigMap"}]})),
        _ => None,
    }
}

fn list_of(items: Vec<Value>) -> Value {
    json!({"metadata": {"resourceVersion": "1"}, "items": items})
}

#[test]
fn every_target_notices_a_lost_or_silent_connection() {
    let namespace = with_one_unready_widget();
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = format!("{} --attempt-timeout 2s", gate("widget", SEVERAL));
    let mut run = relay.waitfor(&line).start();
    let ready = SEVERAL - 1;
    until_logged_times(&mut run, "is ready", ready);
    relay.until_watches(1);
    relay.silence_open_connections();
    until_logged_times(&mut run, "went silent", ready);

    until_logged_times(&mut run, "is ready", ready);
    run.keeps_waiting(millis(300));
    relay.cut_open_connections();
    until_logged_times(&mut run, "API server: ", ready);
    namespace.set_ready("n-0", "True");
    run.finish().exits(0);
}

#[test]
fn a_few_names_and_a_few_secrets_are_read_by_name() {
    let namespace = with_config_maps(SEVERAL);
    for name in names(3) {
        namespace.create("v1/secrets", &name, json!({}));
    }
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let few = format!("{} --for create", gate("configmap", 8));
    relay.waitfor(&few).run().exits(0);
    assert_eq!(relay.traffic().whole_lists, 0);

    let maps = names(SEVERAL).join(" configmap/");
    let mixed = format!("--once k8s secret/n-0 secret/n-1 configmap/{maps} --for create");
    relay.waitfor(&mixed).run().exits(0);
    assert_eq!(relay.traffic().lists_by_name, 8 + 2);
}

#[test]
fn the_list_of_a_crowded_namespace_is_given_up() {
    let many_small = (620, String::new());
    let a_few_large = (6, "x".repeat(900_000));
    for (count, padding) in [many_small, a_few_large] {
        let namespace = with_config_maps(SEVERAL);
        for number in 0..count {
            let other = json!({"data": {"padding": padding}});
            namespace.create(CONFIG_MAPS, &format!("other-{number}"), other);
        }
        let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
        let line = format!("{} --for create --stable-for 1s", gate("cm", SEVERAL));
        relay.waitfor(&line).run().exits(0);
        let traffic = relay.traffic();
        assert_eq!(traffic.whole_lists, 1);
        assert!(traffic.lists_by_name > SEVERAL);
    }
}

#[test]
fn an_object_too_large_to_examine_troubles_only_its_own_target() {
    let namespace = with_one_unready_widget();
    let dense = json!({"spec": {"rules": vec![json!({"a": 1}); 60_000]}});
    namespace.widget("dense", "True");
    namespace.patch(WIDGETS, "dense", dense);
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let line = |more: &str| {
        let gate = gate("widget", SEVERAL);
        format!("--once {gate} {more} --for jsonpath=spec.rules[0].a=2 --invert")
    };
    relay.waitfor(&line("")).run().exits(0);
    assert_eq!(relay.traffic().lists_by_name, 0);
    let ran = relay.waitfor(&line("dense")).run();
    ran.exits(1).concludes("over 32 MiB");
    assert_eq!(ran.events("ready").len(), SEVERAL);
}

/// A real server stores nothing so large, and sends nothing so broken.
#[test]
fn an_unrelated_object_that_cannot_be_read_does_not_break_the_gate() {
    let huge = json!({"metadata": {"name": "other"}, "data": {"a": "x".repeat(17 << 20)}});
    for whole_list in [
        response("200 OK", &list_of(vec![huge]).to_string()),
        response(
            "200 OK",
            r#"{"metadata": {}, "items": [{"metadata": nonsense}]}"#,
        ),
        response(
            "500 Internal Server Error",
            r#"{"message": "conversion failed"}"#,
        ),
    ] {
        let server = Scripted::http(move |_, request| {
            let path = request.line.split(' ').nth(1).unwrap();
            let by_name = path.split_once("metadata.name%3D").map(|(_, rest)| {
                let name = rest.split('&').next();
                list_of(vec![json!({"metadata": {"name": name}})])
            });
            match discovery(path).or(by_name) {
                Some(body) => response("200 OK", &body.to_string()),
                None => whole_list.clone(),
            }
        });
        let dir = scratch_dir();
        let config = kubeconfig(&server.address(), None, &json!({}), "default");
        let line = format!("--once {} --for create", gate("configmap", SEVERAL));
        waitfor(&line)
            .env("KUBECONFIG", write(&dir, "config", config))
            .run()
            .exits(0);
    }
}

#[test]
fn absence_and_deletion_keep_their_meaning() {
    let namespace = with_config_maps(SEVERAL - 1);
    let gate = gate("configmap", SEVERAL);
    let once = |options: &str| namespace.waitfor(&format!("--once {gate} {options}")).run();
    once("").exits(1).concludes("n-11: not found");
    once("--allow-missing").exits(0);
    once("--invert").exits(1).concludes("still there");

    let mut deleted = namespace.waitfor(&format!("{gate} --for delete")).start();
    let mut absent = namespace.waitfor(&format!("{gate} --invert")).start();
    until_logged_times(&mut deleted, "still exists", SEVERAL - 1);
    until_logged_times(&mut absent, "still there", SEVERAL - 1);
    // A replacement proves a deletion, but it is not an absence.
    namespace.delete(CONFIG_MAPS, "n-0");
    namespace.create(CONFIG_MAPS, "n-0", json!({}));
    for name in &names(SEVERAL - 1)[1..] {
        namespace.delete(CONFIG_MAPS, name);
    }
    deleted.finish().exits(0);
    absent.keeps_waiting(millis(1_000));
    namespace.delete(CONFIG_MAPS, "n-0");
    absent.finish().exits(0);
}

#[test]
fn a_success_is_seen_however_soon_the_object_is_deleted() {
    let namespace = Namespace::new();
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
    for name in names(SEVERAL) {
        namespace.create(PODS, &name, json!({"spec": spec}));
    }
    let mut run = namespace.waitfor(&gate("pod", SEVERAL)).start();
    until_logged_times(&mut run, "Pending", SEVERAL);
    for name in names(SEVERAL) {
        namespace.set_status(PODS, &name, json!({"phase": "Succeeded"}));
        namespace.delete(PODS, &name);
    }
    run.finish().exits(0);
}

#[test]
fn services_share_a_watch_on_their_endpoint_slices() {
    const SLICES: &str = "discovery.k8s.io/v1/endpointslices";
    let namespace = Namespace::new();
    let add_slice = |service: &str| {
        let slice = json!({
            "metadata": {"labels": {"kubernetes.io/service-name": service}},
            "addressType": "IPv4",
            "endpoints": [{"addresses": ["192.0.2.1"], "conditions": {"ready": true}}],
        });
        namespace.create(SLICES, &format!("{service}-own"), slice);
    };
    for name in names(SEVERAL) {
        let spec = json!({"selector": {"app": "none"}, "clusterIP": "None"});
        namespace.create("v1/services", &name, json!({"spec": spec}));
    }
    let relay = CountingRelay::start(&namespace, ADMIN_TOKEN);
    let mut run = relay.waitfor(&gate("service", SEVERAL)).start();
    until_logged_times(&mut run, "no ready endpoint", SEVERAL);
    add_slice("n-0");
    run.until_logged("service/n-0 is ready");
    namespace.delete(SLICES, "n-0-own");
    run.until_logged("service/n-0: it has no ready endpoint");
    for name in names(SEVERAL) {
        add_slice(&name);
    }
    run.finish().exits(0);
    assert!(relay.traffic().watches < SEVERAL);
}

#[test]
fn a_changed_script_and_a_changed_file_target_are_followed() {
    let namespace = with_one_unready_widget();
    namespace.create(CONFIG_MAPS, "argocd-cm", json!({}));
    let dir = scratch_dir();
    let target = write(&dir, "target", "widget/none");
    let line = format!(
        "k8s widget/{} file:{target} --argocd-cm {}/argocd-cm",
        names(SEVERAL).join(" widget/"),
        namespace.name
    );
    let mut run = namespace.waitfor(&line).start();
    run.until_logged("not found");
    write(&dir, "target", "widget/n-0");
    let key = "resource.customizations.health.test.example_Widget";
    let data = json!({"data": {key: "return {status = 'Healthy'}"}});
    namespace.patch(CONFIG_MAPS, "argocd-cm", data);
    run.finish().exits(0);
}
