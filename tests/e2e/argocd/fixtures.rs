//! Manifests that the tests commit.

use serde_json::{Value, json};

use crate::support::argocd::Sandbox;

/// The values of a gate that needs RBAC, and opens once the Secret `tls` exists.
pub const SECRET_GATE: &str = "gates: [{k8s-condition: {resource: secrets, name: tls}}]";

/// Commits the chart `shop`: these objects, and one job of the waitfor chart, named `gate`.
pub fn commit_shop(sandbox: &Sandbox, job: &str, objects: &[Value]) {
    let dependency = "{name: waitfor, version: '>=0.1.0', repository: 'file://../charts/waitfor'}";
    sandbox.commit(&[
        (
            "shop/Chart.yaml",
            &format!("apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies: [{dependency}]"),
        ),
        (
            "shop/values.yaml",
            &format!("waitfor: {{jobs: {{gate: {{{job}}}}}}}"),
        ),
        ("shop/templates/all.yaml", &yaml(objects)),
    ]);
}

pub fn yaml(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{object:#}\n"))
        .collect()
}

/// A Deployment or a StatefulSet. Its container and its label `app` have its name.
pub fn workload(kind: &str, name: &str, wave: i32) -> Value {
    json!({
        "apiVersion": "apps/v1", "kind": kind, "metadata": metadata(name, wave),
        "spec": {
            "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": name, "image": "app:1"}]}},
        },
    })
}

pub fn deployment(name: &str, wave: i32) -> Value {
    workload("Deployment", name, wave)
}

pub fn service(name: &str, wave: i32) -> Value {
    let spec = json!({"selector": {"app": name}, "ports": [{"port": 80}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata(name, wave), "spec": spec})
}

pub fn metadata(name: &str, wave: i32) -> Value {
    json!({"name": name, "annotations": {"argocd.argoproj.io/sync-wave": wave.to_string()}})
}

/// A sync policy: automatic, with retries a second apart.
pub fn automated(retries: i32) -> Value {
    json!({"automated": {"prune": true}, "retry": {"limit": retries, "backoff": {"duration": "1s", "factor": 1}}})
}

/// The part of the Terraform controller.
pub mod terraform {
    use super::*;
    use crate::support::SECRET;
    use crate::support::pod::SECRETS;

    pub fn define(sandbox: &Sandbox) {
        sandbox.namespace.cluster.define_version(
            "infra.contrib.fluxcd.io",
            "v1alpha2",
            "Terraform",
        );
    }

    pub fn report(sandbox: &Sandbox, name: &str, ready: &str, message: &str) {
        let conditions = json!([{"type": "Ready", "status": ready, "message": message}]);
        let status = json!({"observedGeneration": 1, "conditions": conditions});
        sandbox
            .namespace
            .set_status("infra.contrib.fluxcd.io/v1alpha2/terraforms", name, status);
    }

    pub fn write_outputs(sandbox: &Sandbox) {
        sandbox.namespace.create(
            SECRETS,
            "agent-core-outputs",
            json!({"stringData": {"endpoint": SECRET}}),
        );
    }
}
