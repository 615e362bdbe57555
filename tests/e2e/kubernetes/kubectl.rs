//! `waitfor` beside the real `kubectl wait`. This is where the table in docs/kubernetes.md comes from.

use serde_json::json;

use crate::support::namespace::{DEPLOYMENTS, JOBS, Namespace, PODS, WIDGETS};
use crate::support::process::{eventually, project_path};

#[test]
fn the_table_in_the_docs_is_what_both_do() {
    let namespace = Namespace::new();
    let settle = |target: &str, words: &str| {
        eventually(words, || {
            namespace
                .waitfor(&format!("--once k8s {target}"))
                .run()
                .stderr
                .contains(words)
        });
    };
    namespace.workload(DEPLOYMENTS, "rolling", json!({"replicas": 3}));
    namespace.run_pods("rolling", 3);
    settle("deploy/rolling", "is ready");
    namespace.roll_out("rolling");
    settle("deploy/rolling", "1 of 3 replicas updated");
    namespace.workload("apps/v1/statefulsets", "db", json!({}));
    namespace.run_pods("db", 1);
    settle("sts/db", "is ready");
    namespace.workload(JOBS, "migrate", json!({"backoffLimit": 0}));
    namespace.end_pod("migrate", "Failed");
    settle("job/migrate", "the Job failed");
    namespace.workload(DEPLOYMENTS, "pulling", json!({}));
    let container = json!({"name": "app", "image": "app:1", "imageID": "", "ready": false, "restartCount": 0, "state": {"waiting": {"reason": "ImagePullBackOff"}}});
    namespace.set_status(
        PODS,
        &namespace.new_pod("pulling"),
        json!({"containerStatuses": [container]}),
    );
    namespace.widget("stale", "True");
    namespace.patch(WIDGETS, "stale", json!({"spec": {"size": 2}}));
    namespace.set_status(WIDGETS, "stale", json!({"observedGeneration": 1}));

    let row = |(case, target, condition, cause): (&str, &str, &str, &str)| {
        let ours = namespace.waitfor(&format!("k8s {target} -t 5s")).start();
        let mut kubectl = namespace.cluster.kubectl(&namespace.name);
        let theirs = kubectl
            .args([
                "wait",
                "--timeout=3s",
                &format!("--for=condition={condition}"),
            ])
            .args(target.split(' '))
            .output()
            .unwrap();
        let complaint = String::from_utf8_lossy(&theirs.stderr);
        let theirs = match theirs.status.success() {
            true => "passes",
            false if complaint.contains("timed out") => "times out, with no cause",
            false => "fails at once",
        };
        let ours = { ours }.finish();
        let ours = match ours.concludes(cause).code {
            Some(0) => "passes".into(),
            Some(1) => format!("fails at once: `{cause}`"),
            _ => format!("waits: `{cause}`"),
        };
        format!("| {case} | `{condition}`: {theirs} | {ours} |\n")
    };
    let table: String = [
        (
            "A Deployment in mid-rollout",
            "deploy/rolling",
            "Available",
            "1 of 3 replicas updated",
        ),
        ("A StatefulSet that is ready", "sts/db", "Ready", "ready"),
        (
            "A Job that failed",
            "job/migrate",
            "Complete",
            "BackoffLimitExceeded",
        ),
        (
            "An image that cannot be pulled",
            "deploy/pulling",
            "Available",
            "container app is in ImagePullBackOff",
        ),
        (
            "`Ready=True` from an older generation",
            "widget/stale",
            "Ready",
            "from generation 1",
        ),
        (
            "An object that is not there yet",
            "widget/later",
            "Ready",
            "not found",
        ),
        (
            "A CRD that is not there yet",
            "gadget/later",
            "Ready",
            "the cluster has no type",
        ),
        (
            "A selector that matches nothing yet",
            "pods -l app=later",
            "Ready",
            "0 match",
        ),
    ]
    .map(row)
    .concat();
    let docs = std::fs::read_to_string(project_path("docs/kubernetes.md")).unwrap_or_default();
    assert!(
        docs.contains(&table),
        "docs/kubernetes.md should hold:\n{table}"
    );
}
