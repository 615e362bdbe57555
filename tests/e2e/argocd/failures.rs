//! What a failed gate shows, and how its Application recovers.

use serde_json::{Value, json};

use super::fixtures::{SECRET_GATE, automated, commit_shop, deployment};
use crate::support::argocd::{self, APPLICATIONS, Sandbox};
use crate::support::helm::text;
use crate::support::namespace::{JOBS, Namespace, PODS};
use crate::support::pod::SECRETS;

fn commit_gate(sandbox: &Sandbox, values: &str) {
    commit_shop(
        sandbox,
        &format!("{SECRET_GATE}, {values}"),
        &[deployment("api", 1)],
    );
}

#[test]
fn a_pods_cause_reaches_the_sync_result_and_a_jobs_exit_code_does() {
    let sandbox = Sandbox::new();
    commit_gate(&sandbox, "timeout: 2s, kind: Pod");
    let application = sandbox.application_with("shop", automated(1));
    sandbox.until_runs("gate", 2);
    let operation = application.ends("Failed");
    let message = &operation.row("Pod/gate").message;
    assert!(
        message.starts_with("timed out after 2s") && message.contains("tls"),
        "{operation}"
    );
    assert_eq!(sandbox.node.exit_codes("gate"), [124, 124]);

    application.patch(json!({"spec": {"syncPolicy": null}}));
    commit_gate(&sandbox, "timeout: 2s");
    let operation = application.sync().ends("Failed");
    assert!(
        operation.row("Job/gate").message.contains("exit code 124"),
        "{operation}"
    );
}

fn evict_the_gate(sandbox: &Sandbox) {
    let pod = sandbox.until_logged("gate", "not_found").pod;
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    sandbox.namespace.cluster.must(
        "POST",
        &format!("{}/{pod}/eviction", sandbox.namespace.path(PODS)),
        &eviction,
    );
}

#[test]
fn a_job_outlasts_an_eviction() {
    let sandbox = Sandbox::new();
    commit_gate(&sandbox, "");
    let application = sandbox.application("shop");
    application.sync();
    evict_the_gate(&sandbox);
    sandbox.until_runs("gate", 2);
    sandbox.namespace.create(SECRETS, "tls", json!({}));
    application.ends("Succeeded");
}

#[test]
fn a_role_for_a_missing_namespace_fails_the_sync_before_the_job_starts() {
    let sandbox = Sandbox::new();
    let later = format!("{}-later", sandbox.namespace.name);
    let gate = json!({"k8s-condition": {"resource": "serviceaccounts", "name": "default", "namespace": later}});
    commit_shop(
        &sandbox,
        &format!("gates: [{gate}]"),
        &[deployment("api", 0)],
    );
    let application = sandbox.application_with("shop", automated(-1));
    application.until_message(&format!("namespaces {later:?} not found"));
    assert!(sandbox.namespace.list(JOBS, "").is_empty());

    Namespace::named(sandbox.namespace.cluster, &later);
    application.ends("Succeeded");
    assert_eq!(sandbox.node.exit_codes("gate"), [0]);
}

#[test]
fn a_failed_plain_job_fails_each_sync_until_it_is_deleted() {
    let sandbox = Sandbox::new();
    commit_gate(&sandbox, "hook: none, args: [--once]");
    let application = sandbox.application("shop");
    application.sync().ends("Failed");
    sandbox.namespace.create(SECRETS, "tls", json!({}));
    application.sync().ends("Failed");
    assert_eq!(sandbox.node.runs("gate").len(), 1);

    sandbox.namespace.delete(
        JOBS,
        text(&sandbox.namespace.list(JOBS, "")[0]["metadata"]["name"]),
    );
    application.sync().ends("Succeeded");
}

/// Commits a fix while a failing sync is retried without end. Returns whether a retry took it.
fn retries_take_a_fix(sandbox: &Sandbox) -> bool {
    sandbox.until_logged("gate", "timed out");
    commit_shop(
        sandbox,
        "gates: [{file: /waitfor}]",
        &[deployment("api", 1)],
    );
    // One attempt may have begun before the commit.
    let enough = sandbox.node.runs("gate").len() + 2;
    sandbox.until("the fix, or two more failures", || {
        let codes = sandbox.node.exit_codes("gate");
        (codes.contains(&0) || codes.len() >= enough).then(|| codes.contains(&0))
    })
}

#[test]
fn a_fix_waits_until_the_retries_are_terminated() {
    let sandbox = Sandbox::new();
    commit_gate(&sandbox, "timeout: 2s");
    let application = sandbox.application_with("shop", automated(-1));
    assert!(!retries_take_a_fix(&sandbox));
    application.terminate().ends("Succeeded");
}

#[test]
fn retries_that_refresh_take_a_fix_from_argo_cd_3_2() {
    let (sandbox, mut policy) = (Sandbox::new(), automated(-1));
    policy["retry"]["refresh"] = true.into();
    commit_gate(&sandbox, "timeout: 2s");
    sandbox.application_with("shop", policy);
    assert_eq!(
        retries_take_a_fix(&sandbox),
        argocd::shared().version() >= (3, 2)
    );
}

#[test]
fn deleting_the_application_waits_until_its_sync_is_terminated() {
    let (sandbox, argocd) = (Sandbox::new(), argocd::shared().namespace());
    commit_gate(&sandbox, "timeout: 2s");
    let application = sandbox.application_with("shop", automated(-1));
    application
        .patch(json!({"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}));
    sandbox.until_logged("gate", "timed out");
    argocd.cluster.must(
        "DELETE",
        &format!("{}/{}", argocd.path(APPLICATIONS), application.name),
        &Value::Null,
    );
    sandbox.until_runs("gate", sandbox.node.runs("gate").len() + 1);

    application.terminate();
    sandbox.until("the Application to go", || {
        argocd
            .find(APPLICATIONS, &application.name)
            .is_none()
            .then_some(())
    });
}
