//! The reports that the chart turns on.

use serde_json::json;

use super::helm::{Release, restricted_namespace, text};
use super::pod::{Pod, SECRETS};
use crate::support::SECRET;
use crate::support::scripted::{Scripted, response};

const TIMES_OUT: &str =
    "jobs: {gate: {hook: none, wave: 2, timeout: 500ms, gates: [{file: /never}]}}";

#[test]
fn events_are_recorded_on_the_pod_with_the_charts_rbac() {
    let namespace = restricted_namespace();
    let all = Release::with(TIMES_OUT)
        .values("defaults: {events: true}")
        .apply(&namespace);
    assert_eq!(
        all.only("Role")["rules"],
        json!([{"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}])
    );
    let pod = Pod::of(&namespace, all.only("Job"));
    pod.start().finish().exits(124);

    let events = namespace.list("v1/events", "");
    let on_pod = events
        .iter()
        .find(|event| event["involvedObject"]["uid"] == pod.object["metadata"]["uid"]);
    let event = on_pod.expect("an Event on the Pod");
    assert_eq!(event["reason"], "TimedOut");
    assert!(text(&event["message"]).contains("/never"), "{event}");
}

#[test]
fn a_pod_name_from_the_user_is_not_listed_twice() {
    let own = "{name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}";
    let release =
        Release::with(TIMES_OUT).values(&format!("defaults: {{events: true, env: [{own}]}}"));
    assert_eq!(release.render("prod").yaml.matches("POD_NAME\n").count(), 1);
}

#[test]
fn a_webhook_and_a_pushgateway_are_told_the_release_job_and_wave() {
    let namespace = restricted_namespace();
    let [webhook, gateway] = [(); 2].map(|()| Scripted::http(|_, _| response("200 OK", "")));
    let url = format!("http://{}/{SECRET}", webhook.address());
    namespace.create(SECRETS, "webhook", json!({"stringData": {"url": url}}));
    let reports = json!({
        "notify": {"url": {"secretKeyRef": {"name": "webhook", "key": "url"}}},
        "pushgateway": {"url": format!("http://{}", gateway.address())},
    });
    let all = Release::with(TIMES_OUT)
        .values(&json!({"defaults": reports}).to_string())
        .apply(&namespace);
    let pod = Pod::of(&namespace, all.only("Job"));
    assert!(!pod.has_token());
    pod.start().finish().exits(124).never_says(SECRET);

    let notification = &webhook.requests()[0];
    assert!(notification.line.contains(SECRET));
    assert!(
        notification
            .body
            .contains(text(&pod.object["metadata"]["name"])),
        "{notification:?}"
    );
    // The Job's name without its hash, so that a changed Job replaces the old one's metrics.
    let group = format!(
        "/metrics/job/gate/namespace/{}/release/shop/wave/2",
        namespace.name
    );
    assert_eq!(gateway.requests()[0].line, format!("PUT {group} HTTP/1.1"));
}
