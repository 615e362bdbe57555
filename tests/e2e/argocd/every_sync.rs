//! A gate runs at every retry and every sync, keeps its last Pod, and leaves no RBAC behind.

use std::{fs, thread};

use serde_json::{Value, json};

use super::fixtures::{automated, commit_shop, deployment, terraform, yaml};
use crate::support::argocd::{self, Sandbox};
use crate::support::helm::items;
use crate::support::namespace::DEPLOYMENTS;
use crate::support::nginx::Nginx;

/// An Application with one gate.
struct Gated<'a> {
    sandbox: &'a Sandbox,
    folder: &'a str,
    job: &'a str,
    /// What the cause must name.
    target: &'a str,
    /// Takes the gate's timeout, and the name of a Deployment that comes after the gate.
    commit: &'a dyn Fn(&str, &str),
    set_ready: &'a dyn Fn(bool),
}

impl Gated<'_> {
    fn check(&self) {
        let Self {
            sandbox,
            folder,
            job,
            target,
            commit,
            set_ready,
        } = *self;
        let has_deployed = |name: &str| sandbox.deployments().iter().any(|it| it.ends_with(name));

        commit("2s", "first");
        let application = sandbox.application_with(folder, automated(2));
        sandbox.until_runs(job, 3);
        assert_eq!(application.ends("Failed").retries, 2);
        assert_eq!(sandbox.node.exit_codes(job), [124, 124, 124]);
        let cause = sandbox.cause(job);
        assert!(
            cause.starts_with("timed out after 2s") && cause.contains(target),
            "{cause}"
        );
        assert!(!has_deployed("first"));

        application.patch(json!({"spec": {"syncPolicy": null}}));
        set_ready(true);
        commit("2m", "first");
        application.sync_by_patch().ends("Succeeded");
        assert!(has_deployed("first"));
        sandbox.until("the RBAC to be deleted", || {
            (!has_rbac(sandbox)).then_some(())
        });

        set_ready(false);
        commit("2s", "second");
        application.sync_by_patch().ends("Failed");
        assert_eq!(sandbox.node.exit_codes(job), [124, 124, 124, 0, 124]);
        assert!(!has_deployed("second"));
    }
}

fn has_rbac(sandbox: &Sandbox) -> bool {
    let namespace = &sandbox.namespace;
    let is_in_cluster = |kind: &str| {
        let list = namespace.cluster.must(
            "GET",
            &format!("/apis/rbac.authorization.k8s.io/v1/{kind}"),
            &Value::Null,
        );
        items(&list["items"]).any(|object| object["metadata"].to_string().contains(&namespace.name))
    };
    [
        "roles",
        "rolebindings",
        "clusterroles",
        "clusterrolebindings",
    ]
    .into_iter()
    .any(is_in_cluster)
        || namespace.list("v1/serviceaccounts", "").len() > 1
}

fn check_chart(values: &str, needs_rbac: bool, others: &[Value]) {
    let (sandbox, backend) = (Sandbox::new(), Nginx::start(""));
    sandbox
        .namespace
        .workload(DEPLOYMENTS, "backend", json!({}));
    sandbox
        .namespace
        .service("backend", json!({"app": "backend"}));
    sandbox.node.serve("backend", backend.port);
    let mut gates = vec![json!({"http": "http://backend/health"})];
    if needs_rbac {
        gates.push(json!({"k8s-condition": {"resource": "serviceaccounts", "name": "default"}}));
        gates.push(
            json!({"k8s-condition": {"resource": "namespaces", "name": "default", "clusterScoped": true}}),
        );
    }
    let commit = |timeout: &str, consumer: &str| {
        let job = format!("timeout: {timeout}, gates: {}, {values}", json!(gates));
        commit_shop(
            &sandbox,
            &job,
            &[others, &[deployment(consumer, 1)]].concat(),
        );
    };
    let set_ready = |is_ready| match is_ready {
        true => backend.serve("health", "ok"),
        false => fs::remove_file(backend.dir.path().join("health")).unwrap(),
    };
    let target = "http://backend/health";
    Gated {
        sandbox: &sandbox,
        folder: "shop",
        job: "gate",
        target,
        commit: &commit,
        set_ready: &set_ready,
    }
    .check();
    assert_eq!(has_rbac(&sandbox), needs_rbac);
}

/// Side by side, since most of a sync is Argo CD's pause between waves. A failure names its thread.
fn with_and_without_rbac(values: &str, others: &[Value]) {
    thread::scope(|scope| {
        for (name, needs_rbac) in [("with RBAC", true), ("without RBAC", false)] {
            let check = move || check_chart(values, needs_rbac, others);
            thread::Builder::new()
                .name(name.into())
                .spawn_scoped(scope, check)
                .unwrap();
        }
    });
}

#[test]
fn with_the_charts_defaults() {
    with_and_without_rbac("", &[]);
}

#[test]
fn as_a_sync_hook_that_is_the_first_step() {
    with_and_without_rbac("hook: Sync", &[]);
}

#[test]
fn as_a_helm_hook_after_a_hook_of_the_parent_chart() {
    let annotations =
        json!({"helm.sh/hook": "pre-install,pre-upgrade", "helm.sh/hook-weight": "-5"});
    let earlier = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login", "annotations": annotations}});
    with_and_without_rbac("hook: helm-pre", &[earlier]);
}

#[test]
fn in_the_terraform_example_under_a_name_prefix() {
    let sandbox = Sandbox::new();
    terraform::define(&sandbox);
    terraform::write_outputs(&sandbox);
    let commit = |timeout: &str, consumer: &str| {
        let path = "/spec/template/spec/containers/0/args/0";
        let patch =
            json!([{"op": "replace", "path": path, "value": format!("--timeout={timeout}")}]);
        let overlay = json!({
            "namespace": sandbox.namespace.name, "namePrefix": "dev-",
            "resources": ["../examples/terraform", "consumer.yaml"],
            "patches": [{"target": {"kind": "Job"}, "patch": patch.to_string()}],
        });
        let consumer = yaml(&[deployment(consumer, 2)]);
        sandbox.commit(&[
            ("dev/kustomization.yaml", &overlay.to_string()),
            ("dev/consumer.yaml", &consumer),
        ]);
    };
    let (job, target) = ("dev-wait-for-terraform", "dev-agent-core");
    let set_ready = |is_ready| {
        terraform::report(
            &sandbox,
            target,
            if is_ready { "True" } else { "False" },
            "",
        )
    };
    Gated {
        sandbox: &sandbox,
        folder: "dev",
        job,
        target,
        commit: &commit,
        set_ready: &set_ready,
    }
    .check();
}

/// The fault that the chart's first hook is there for.
#[test]
fn but_a_job_that_is_itself_the_first_step_is_skipped_before_argo_cd_3_6() {
    let sandbox = Sandbox::new();
    let commit = |file: &str, consumer: &str| {
        let container =
            json!({"name": "waitfor", "image": "waitfor", "args": ["file", file, "--once"]});
        let job = json!({
            "apiVersion": "batch/v1", "kind": "Job",
            "metadata": {"name": "gate", "annotations": {"argocd.argoproj.io/hook": "PreSync"}},
            "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}},
        });
        sandbox.commit(&[("app/all.yaml", &yaml(&[job, deployment(consumer, 0)]))]);
    };
    commit("/waitfor", "first");
    let application = sandbox.application("app");
    application.sync().ends("Succeeded");
    commit("/absent", "second");
    let is_skipped = argocd::shared().version() < (3, 6);
    application
        .sync_by_patch()
        .ends(if is_skipped { "Succeeded" } else { "Failed" });
    assert_eq!(
        sandbox.node.runs("gate").len(),
        if is_skipped { 1 } else { 2 }
    );
    assert_eq!(sandbox.deployments().contains(&"second".into()), is_skipped);
}
