//! What has failed, finished or gone, and what takes its place.

use serde_json::json;

use crate::support::namespace::{DEPLOYMENTS, JOBS, Namespace, PODS, STATEFUL_SETS};
use crate::support::process::{scratch_dir, write};

#[test]
fn a_rollback_outlives_the_missed_deadline() {
    let namespace = Namespace::new();
    let change = |spec| namespace.patch(DEPLOYMENTS, "api", json!({"spec": spec}));
    namespace.workload(DEPLOYMENTS, "api", json!({}));
    namespace.run_pods("api", 1);
    namespace.roll_out("api");
    change(json!({"progressDeadlineSeconds": 1}));
    namespace
        .waitfor("k8s deploy/api")
        .run()
        .exits(1)
        .concludes("past its progress deadline");

    // The pause lets the gate begin to watch before the rollback.
    change(json!({"paused": true}));
    let mut run = namespace.waitfor("k8s deploy/api").start();
    run.until_logged("paused");
    change(json!({"paused": false, "template": {"metadata": {"annotations": null}}}));
    run.finish().exits(0);
}

#[test]
fn an_evicted_pod_does_not_hold_up_its_replacement() {
    let namespace = Namespace::new();
    namespace.workload(DEPLOYMENTS, "x", json!({}));
    namespace.set_status(
        PODS,
        &namespace.new_pod("x"),
        json!({"phase": "Failed", "reason": "Evicted"}),
    );
    let once = |rest: &str| {
        namespace
            .waitfor(&format!("--once k8s pods -l app=x {rest}"))
            .run()
    };
    once("").exits(1);
    namespace.run_pods("x", 1);
    once("").exits(0);
    once("--for condition=Ready").exits(0);
    once("--min 2")
        .exits(1)
        .concludes("not counting 1 stopped pod");
    once("--min 2 --invert").exits(1);
    once("--for delete").exits(1).concludes("2 left");
    once("--fail-on jsonpath=status.reason=Evicted")
        .exits(1)
        .concludes("--fail-on matched");
}

#[test]
fn a_failed_pod_of_a_stateful_set_is_waited_out() {
    let namespace = Namespace::new();
    namespace.workload(STATEFUL_SETS, "db", json!({}));
    let mut run = namespace
        .waitfor(&format!("k8s pod/{}", namespace.new_pod("db")))
        .start();
    run.until_logged("Pending");
    namespace.end_pod("db", "Failed");
    namespace.run_pods("db", 1);
    run.finish().exits(0);
}

#[test]
fn a_new_pod_of_the_same_name_proves_the_deletion() {
    let namespace = Namespace::new();
    let create = |name| {
        namespace.create(
            PODS,
            name,
            json!({"spec": {"containers": [{"name": "app", "image": "app:1"}]}}),
        )
    };
    let _ = ["a", "b"].map(create);
    let mut run = namespace
        .waitfor("k8s pod/a pod/b --for delete -t 30s")
        .start();
    run.until_logged("still exists")
        .until_logged("still exists");
    for name in ["a", "b"] {
        namespace.delete(PODS, name);
        create(name);
    }
    run.finish().exits(0);
    namespace
        .waitfor("--once k8s pod/a --for delete")
        .run()
        .exits(1);
}

#[test]
fn a_job_that_is_kept_for_argo_cd_is_judged_by_its_result() {
    let namespace = Namespace::new();
    for (name, phase, condition, code, words) in [
        ("good", "Succeeded", "Complete", 0, "is complete"),
        ("bad", "Failed", "Failed", 1, "the Job failed"),
    ] {
        let hold = |finalizers| {
            namespace.patch(JOBS, name, json!({"metadata": {"finalizers": finalizers}}))
        };
        namespace.workload(JOBS, name, json!({"backoffLimit": 0}));
        hold(json!([
            "argocd.argoproj.io/hook-finalizer",
            "example.com/hold"
        ]));
        namespace.end_pod(name, phase);
        namespace.until_condition(JOBS, name, condition);
        namespace.delete(JOBS, name);
        let once = |rest: &str| {
            namespace
                .waitfor(&format!("--once k8s job/{name} {rest}"))
                .run()
        };
        once("").exits(1).concludes("Pending deletion");
        hold(json!(["argocd.argoproj.io/hook-finalizer"]));
        once("").exits(code).says(words);
        once("--for condition=Complete").exits(code);
        once("--for delete").exits(1).concludes("hook-finalizer");
    }
}

#[test]
fn a_complete_job_counts_when_deleted_but_not_when_it_loses_its_label() {
    let (namespace, dir) = (Namespace::new(), scratch_dir());
    let label =
        |job, value| namespace.patch(JOBS, job, json!({"metadata": {"labels": {"step": value}}}));
    for job in ["a", "b"] {
        namespace.workload(JOBS, job, json!({}));
        label(job, json!("migrate"));
        namespace.end_pod(job, "Succeeded");
    }
    let mut run = namespace
        .waitfor("k8s jobs -l step=migrate --min 2 --and file flag")
        .dir(&dir)
        .start();
    run.until_logged("2 of 2 ready");
    namespace.delete(JOBS, "a");
    label("b", json!(null));
    write(&dir, "flag", "");
    run.until_logged("1 match");
    label("b", json!("migrate"));
    run.finish().exits(0);
}

#[test]
fn a_pod_that_is_removed_as_soon_as_it_succeeds_is_ready() {
    let namespace = Namespace::new();
    let spec = json!({"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]});
    namespace.create(PODS, "once", json!({"spec": spec}));
    let mut run = namespace.waitfor("k8s pod/once").start();
    run.until_logged("Pending").signal(libc::SIGSTOP);
    namespace.set_status(PODS, "once", json!({"phase": "Succeeded"}));
    namespace.delete(PODS, "once");
    run.signal(libc::SIGCONT).finish().exits(0);
}

#[test]
fn what_can_never_be_reached_ends_the_run() {
    let namespace = Namespace::new();
    let fails = |line: &str, words: &str| {
        namespace
            .waitfor(&format!("k8s {line} -t 30s"))
            .run()
            .exits(1)
            .concludes(words);
    };
    namespace.workload(JOBS, "done", json!({}));
    let pod = namespace.new_pod("done");
    namespace.end_pod("done", "Succeeded");
    fails(
        "job/done --for condition=Failed",
        "it has finished: no condition Failed",
    );
    fails(
        &format!("pod/{pod} --for condition=Ready"),
        "it has finished",
    );

    // With no kubelet, its running pod never stops, so the Job stays at `FailureTarget`.
    namespace.workload(JOBS, "doomed", json!({"backoffLimit": 0, "parallelism": 2}));
    namespace.run_pods("doomed", 1);
    namespace.end_pod("doomed", "Failed");
    fails("job/doomed", "BackoffLimitExceeded");
}

#[test]
fn with_any_a_failed_job_may_be_replaced() {
    let namespace = Namespace::new();
    ["a", "b"]
        .into_iter()
        .for_each(|job| namespace.workload(JOBS, job, json!({"backoffLimit": 0})));
    namespace.end_pod("a", "Failed");
    let mut run = namespace.waitfor("k8s job/a job/b --any -t 40s").start();
    run.until_logged("the Job failed");
    namespace.delete(JOBS, "a");
    namespace.workload(JOBS, "a", json!({}));
    namespace.end_pod("a", "Succeeded");
    run.finish().exits(0);
}
