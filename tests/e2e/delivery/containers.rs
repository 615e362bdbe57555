//! `waitfor.container` and `waitfor.rbac`, in a parent chart.

use serde_json::json;

use super::helm::{Release, annotation, pod_spec, restricted_namespace};
use super::pod::{Pod, SECRETS};

const VALUES: &str = r#"
secret: outputs
waitfor:
  image: {repository: registry.example.com/waitfor, tag: "7"}
  defaults: {timeout: 1m}
  containers:
    gate:
      gates:
        - k8s-condition: {resource: secrets, name: "{{ .Values.secret }}"}
"#;

const TEMPLATE: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      serviceAccountName: app
      initContainers:
        {{- include "waitfor.container" (dict CALL) | nindent 8 }}
      containers:
        - name: app
          image: app
          securityContext: {{ toJson (first (values .Subcharts)).Values.defaults.securityContext }}
{{ include "waitfor.rbac" (dict CALL "serviceAccountName" "app" "annotations" (dict "a" "b")) }}
"#;

const CALL: &str = r#""context" $ "name" "gate""#;

fn parent(alias: &str, call: &str) -> Release {
    Release::parent(alias)
        .file(
            "values.yaml",
            &VALUES.replace("\nwaitfor:", &format!("\n{alias}:")),
        )
        .file("templates/app.yaml", &TEMPLATE.replace("CALL", call))
}

#[test]
fn an_init_container_waits_with_the_pods_own_account() {
    let namespace = restricted_namespace();
    namespace.account("app");
    let all = parent("waitfor", CALL).apply(&namespace);
    assert_eq!(annotation(all.only("RoleBinding"), "a"), "b");
    assert_eq!(
        pod_spec(all.only("Deployment"))["initContainers"][0]["image"],
        "registry.example.com/waitfor:7"
    );

    let pod = Pod::of(&namespace, all.only("Deployment"));
    let mut run = pod.container("gate").start();
    run.until_logged("not_found");
    namespace.create(SECRETS, "outputs", json!({}));
    run.finish().exits(0);
}

#[test]
fn a_disabled_container_renders_nothing() {
    let release = parent("waitfor", CALL).values("waitfor: {containers: {gate: {enabled: false}}}");
    let all = release.render("prod");
    assert_eq!(all.objects.len(), 1);
    assert!(pod_spec(all.only("Deployment"))["initContainers"].is_null());
}

#[test]
fn an_aliased_dependency_is_passed_in() {
    assert!(parent("gates", CALL).refusal().contains(".Subcharts.ALIAS"));
    let all = parent("gates", &format!(r#"{CALL} "chart" .Subcharts.gates"#)).render("prod");
    assert_eq!(
        pod_spec(all.only("Deployment"))["initContainers"][0]["name"],
        "gate"
    );
}

#[test]
fn a_wrong_name_or_value_is_named() {
    let refusal = parent("waitfor", r#""context" $ "name" "typo""#).refusal();
    assert!(refusal.contains("waitfor.containers.typo"), "{refusal}");
    let refusal = parent("waitfor", CALL)
        .values("waitfor: {containers: {gate: {hook: Sync}}}")
        .refusal();
    assert!(
        refusal.contains("/containers/gate") && refusal.contains("'hook'"),
        "{refusal}"
    );
}
