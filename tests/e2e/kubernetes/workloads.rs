//! Kinds whose status kube-controller-manager writes.

use serde_json::json;

use crate::support::millis;
use crate::support::namespace::{DEPLOYMENTS, JOBS, Namespace, PODS};
use crate::support::process::{scratch_dir, write};

#[test]
fn a_deployment_is_healthy_only_after_its_rollout() {
    let namespace = Namespace::new();
    namespace.workload(DEPLOYMENTS, "api", json!({"replicas": 3}));
    let mut run = namespace.waitfor("k8s deploy/api").start();
    run.until_logged("0 of 3 replicas available");
    namespace.run_pods("api", 3);
    run.finish().exits(0);

    namespace.roll_out("api");
    let mut run = namespace.waitfor("k8s deploy/api").start();
    run.until_logged("1 of 3 replicas updated");
    namespace
        .waitfor("--once k8s deploy/api --for condition=Available")
        .run()
        .exits(0);
    namespace.run_pods("api", 2);
    run.keeps_waiting(millis(300));
    namespace.run_pods("api", 1);
    run.finish().exits(0);
}

#[test]
fn a_rollout_past_its_deadline_fails() {
    let namespace = Namespace::new();
    namespace.workload(DEPLOYMENTS, "api", json!({"progressDeadlineSeconds": 1}));
    namespace
        .waitfor("k8s deploy/api")
        .run()
        .exits(1)
        .concludes("past its progress deadline");
    let mut run = namespace.waitfor("k8s deploy/api --keep-waiting").start();
    run.until_logged("past its progress deadline");
    namespace.run_pods("api", 1);
    run.finish().exits(0);
}

#[test]
fn other_workloads_wait_for_their_pods() {
    let namespace = Namespace::new();
    for (plural, name, logged) in [
        ("statefulsets", "db", "0 of 1 replicas ready"),
        ("daemonsets", "agent", "0 of 1 pods available"),
        ("replicasets", "web", "0 of 1 replicas available"),
    ] {
        namespace.workload(&format!("apps/v1/{plural}"), name, json!({}));
        let mut run = namespace
            .waitfor(&format!("k8s {plural}/{name} --and k8s pods -l app={name}"))
            .start();
        run.until_logged(logged);
        namespace.run_pods(name, 1);
        run.finish().exits(0);
    }
}

#[test]
fn a_failed_job_ends_the_run_unless_that_was_asked_for() {
    let namespace = Namespace::new();
    namespace.workload(JOBS, "migrate", json!({"backoffLimit": 0}));
    let mut run = namespace
        .waitfor("k8s job/migrate --for condition=Complete")
        .start();
    run.until_logged("no condition Complete");
    namespace.end_pod("migrate", "Failed");
    run.finish().exits(1).concludes("BackoffLimitExceeded");

    for want in ["condition=Failed", "create", "jsonpath={.status.failed}=1"] {
        namespace
            .waitfor(&format!("--once k8s job/migrate --for {want}"))
            .run()
            .exits(0);
    }
    namespace
        .waitfor("k8s job/migrate --for jsonpath=metadata.name!=failover")
        .run()
        .exits(1);
    let pod = namespace.list(PODS, "app=migrate")[0]["metadata"]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    namespace
        .waitfor(&format!("k8s pod/{pod}"))
        .run()
        .exits(1)
        .concludes("the pod failed");
    namespace
        .waitfor("k8s pods -l app=migrate")
        .start()
        .until_logged("still waiting");
}

#[test]
fn a_job_that_loses_a_pod_may_still_complete() {
    let namespace = Namespace::new();
    namespace.workload(JOBS, "migrate", json!({"parallelism": 2}));
    let mut run = namespace.waitfor("k8s job/migrate").start();
    run.until_logged("2 active");
    namespace.end_pod("migrate", "Failed");
    run.until_logged("1 failed");
    namespace.end_pod("migrate", "Succeeded");
    run.finish().exits(0);
}

#[test]
fn a_completed_job_stays_ready_when_deleted_but_not_when_replaced() {
    for replaced in [false, true] {
        let (namespace, dir) = (Namespace::new(), scratch_dir());
        namespace.workload(JOBS, "migrate", json!({}));
        namespace.end_pod("migrate", "Succeeded");
        let mut run = namespace
            .waitfor("k8s job/migrate --and file flag")
            .dir(&dir)
            .start();
        run.until_logged("job/migrate is ready");
        namespace.delete(JOBS, "migrate");
        if replaced {
            namespace.workload(JOBS, "migrate", json!({}));
        }
        write(&dir, "flag", "");
        if replaced {
            run.until_logged("not complete")
                .keeps_waiting(millis(1_500));
            namespace.end_pod("migrate", "Succeeded");
        }
        run.finish().exits(0);
    }
}

#[test]
fn a_service_needs_a_ready_endpoint() {
    let namespace = Namespace::new();
    let mut run = namespace.waitfor("k8s svc/api").start();
    run.until_logged("not found");
    namespace.service("api", json!({"app": "api"}));
    run.until_logged("it has no ready endpoint");
    namespace.workload(DEPLOYMENTS, "api", json!({}));
    run.keeps_waiting(millis(500));
    namespace.run_pods("api", 1);
    run.finish().exits(0).says("has a ready endpoint");

    namespace.service("manual", json!({}));
    namespace
        .waitfor("--once k8s services --all --min 2")
        .run()
        .exits(0);
}
