//! The chart's Jobs under the real Job controller, and under Helm's own hooks.

use std::thread;

use serde_json::json;

use super::helm::{Release, items, restricted_namespace, text};
use super::pod::{Pod, SECRETS};
use crate::support::namespace::{JOBS, PODS};
use crate::support::process::{eventually, stdout_of};

const JOB: &str = "jobs: {gate: {podLabels: {app: gate}, gates: [{k8s-condition: {resource: secrets, name: tls}}]}}";

#[test]
fn an_evicted_pod_is_replaced_and_a_timeout_fails_the_job_with_its_code() {
    let namespace = restricted_namespace();
    Release::with(JOB).apply(&namespace);
    let fail = |code: i32, conditions| {
        let state = json!({"terminated": {"exitCode": code}});
        let containers = json!([{"name": "waitfor", "state": state}]);
        let status =
            json!({"phase": "Failed", "conditions": conditions, "containerStatuses": containers});
        namespace.set_status(PODS, &namespace.new_pod("gate"), status);
    };
    fail(143, json!([{"type": "DisruptionTarget", "status": "True"}]));
    fail(124, json!([]));
    eventually("the Job to fail", || {
        items(&namespace.get(JOBS, "gate")["status"]["conditions"]).any(|condition| {
            condition["type"] == "Failed" && text(&condition["message"]).contains("exit code 124")
        })
    });
}

#[test]
fn helm_runs_a_hook_with_its_rbac_in_place_on_install_and_on_upgrade() {
    for (hook, kind, path) in [
        ("helm-pre", "Job", JOBS),
        ("helm-post", "Job", JOBS),
        ("helm-pre", "Pod", PODS),
    ] {
        let namespace = restricted_namespace();
        namespace.create(SECRETS, "tls", json!({}));
        let release = Release::with(JOB).values(&format!(
            "defaults: {{hook: {hook}, kind: {kind}, args: [--once]}}"
        ));
        for _ in ["install", "upgrade"] {
            let mut helm = release.install(&namespace);
            let helm = thread::spawn(move || stdout_of(&mut helm));
            namespace.new_pod("gate");
            Pod::of(&namespace, &namespace.get(path, "gate"))
                .start()
                .finish()
                .exits(0);
            assert!(!helm.is_finished());
            namespace.end_pod("gate", "Succeeded");
            helm.join().unwrap();
        }
    }
}

#[test]
fn a_plain_job_is_replaced_only_when_its_spec_changes() {
    let namespace = restricted_namespace();
    let name_after_upgrade = |timeout: &str| {
        let release =
            Release::with(JOB).values(&format!("defaults: {{hook: none, timeout: {timeout}}}"));
        stdout_of(&mut release.install(&namespace));
        let jobs = namespace.list(JOBS, "app.kubernetes.io/component=gate");
        assert_eq!(jobs.len(), 1);
        text(&jobs[0]["metadata"]["name"]).to_owned()
    };
    let [first, same, changed] = ["1m", "1m", "2m"].map(name_after_upgrade);
    assert_eq!(first, same);
    assert_ne!(first, changed);
}
