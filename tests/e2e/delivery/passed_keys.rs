//! Keys that a parent chart passes where it includes a template.

use serde_json::json;

use super::helm::{Release, annotation, call, pod_spec, restricted_namespace};
use super::pod::{Pod, SECRETS};

const GATES: &str = r#""gates" (list (dict "dns" "db"))"#;

fn job(keys: &str) -> Release {
    let template =
        format!(r#"{{{{ include "waitfor.job" (dict "context" $ "name" "a" {keys}) }}}}"#);
    Release::parent("waitfor").file("templates/job.yaml", &template)
}

fn init_container(keys: &str) -> Release {
    let item =
        format!(r#"include "waitfor.container" (dict "context" $ "name" "a" {keys}) | nindent 4"#);
    let template = format!("apiVersion: v1\nkind: Pod\nspec:\n  initContainers: {{{{- {item} }}}}");
    Release::parent("waitfor").file("templates/pod.yaml", &template)
}

#[test]
fn a_job_of_the_parent_has_its_values_and_gets_its_rbac() {
    let namespace = restricted_namespace();
    let all = job(r#""wave" 3 "timeout" .Values.seconds "stages" (list
            (dict "gates" (list (dict "k8s" (splitList "," .Values.secrets))))
            (dict "gates" (list (dict "file" "{{ .Values.path }}"))))"#)
    .values("{seconds: 60, secrets: 'secret/a,secret/b', path: /waitfor}")
    .apply(&namespace);
    assert_eq!(
        annotation(all.only("Job"), "argocd.argoproj.io/sync-wave"),
        "3"
    );
    assert_eq!(all.only("Job")["spec"]["activeDeadlineSeconds"], 180);

    let pod = Pod::of(&namespace, all.only("Job"));
    namespace.create(SECRETS, "a", json!({}));
    let mut run = pod.start();
    run.until_logged("not_found");
    namespace.create(SECRETS, "b", json!({}));
    run.finish().exits(0);
}

#[test]
fn a_job_of_the_parent_is_the_same_as_one_in_the_values() {
    let keys = json!({
        "hook": "none", "events": true, "args": ["--jitter", 0.5], "rbac": {"causes": true},
        "gates": [{"k8s": {"resource": "deploy", "selector": "a=b"}, "args": ["--min", 1_000_000]}],
    });
    let passed = Release::parent("waitfor")
        .file(
            "templates/job.yaml",
            r#"{{ include "waitfor.job" (merge (dict "context" $ "name" "a") .Values.a) }}"#,
        )
        .values(&json!({"a": keys}).to_string());
    let in_values = Release::with(&json!({"jobs": {"a": keys}}).to_string());
    assert_eq!(
        passed.render("prod").objects,
        in_values.render("prod").objects
    );
}

#[test]
fn a_passed_key_wins_over_the_entry_and_a_null_is_left_out() {
    let all = init_container(&format!(
        r#"{GATES} "timeout" .Values.unset "args" list "resources" (dict "limits" (dict "memory" "1Gi"))
           "env" (list (dict "name" "FORMAT" "value" "{{{{ dag_id }}}}"))"#
    ))
    .values("waitfor: {containers: {a: {timeout: 9m, args: [-v], stages: [{gates: [{dns: other}]}]}}}")
    .render("prod");
    let container = &pod_spec(all.only("Pod"))["initContainers"][0];
    assert_eq!(call(container), "--timeout=9m dns db");
    assert_eq!(container["resources"]["limits"]["memory"], "1Gi");
    assert_eq!(container["resources"]["requests"]["memory"], "32Mi");
    assert_eq!(container["env"][0]["value"], "{{ dag_id }}");
}

#[test]
fn a_job_of_the_parent_can_be_turned_off() {
    for release in [
        job(&format!(r#"{GATES} "enabled" false"#)),
        job(GATES).values("waitfor: {enabled: false}"),
        job(GATES).values("waitfor: {defaults: {enabled: false}}"),
        job(r#""gates" (list (dict "tcp" nil "enabled" false))"#),
    ] {
        assert!(release.render("prod").objects.is_empty());
    }
}

#[test]
fn a_wrong_passed_key_is_named() {
    let beside_gates = [
        (r#""timout" "1m""#, r#"jobs.a: unknown key "timout""#),
        (r#""hook" "Presync""#, "jobs.a.hook: it must be PreSync or"),
        (r#""wave" 1.5"#, "jobs.a.wave: it must be a whole number"),
        (
            r#""timeout" "5 minutes""#,
            "jobs.a.timeout: it must be a duration",
        ),
        (r#""events" "false""#, "jobs.a.events: it must be a boolean"),
        (r#""args" "-v""#, "jobs.a.args: it must be a list"),
        (
            r#""args" (list (list "-v"))"#,
            "jobs.a.args[0]: it must be a string",
        ),
        (r#""env" (list "A=b")"#, "jobs.a.env[0]: it must be a map"),
        (
            r#""notify" (dict "url" "https://hooks.example.com")"#,
            "jobs.a.notify.url: it must be a secretKeyRef",
        ),
    ];
    let gates = [
        (
            r#"dict "postgress" "db""#,
            r#"jobs.a.gates[0]: unknown key "postgress""#,
        ),
        (r#""db""#, "jobs.a.gates[0]: it must be a map"),
        (
            r#"dict "tcp" list"#,
            "jobs.a.gates[0].tcp: it has no target",
        ),
        (
            r#"dict "postgres" .Values.unset"#,
            "jobs.a.gates[0].postgres: it has no target",
        ),
        (
            r#"dict "dns" "db" "enabled" .Values.unset"#,
            "jobs.a.gates[0].enabled: it must be a boolean",
        ),
        (
            r#"dict "http" (dict "url" "api")"#,
            "jobs.a.gates[0].http: it must be a secretKeyRef",
        ),
        (
            r#"dict "http" (dict "secretKeyRef" (dict "name" "a"))"#,
            "http.secretKeyRef: give key",
        ),
        (
            r#"dict "k8s" (dict "resource" "pods" "names" "a")"#,
            r#"k8s: unknown key "names""#,
        ),
    ];
    let cases = (beside_gates
        .map(|(keys, expected)| (format!("{GATES} {keys}"), expected))
        .into_iter())
    .chain(gates.map(|(gate, expected)| (format!(r#""gates" (list ({gate}))"#), expected)))
    .chain([
        (
            r#""gates" list"#.into(),
            "jobs.a: give either gates or stages",
        ),
        (
            r#""stages" (list (dict "gates" list))"#.into(),
            "jobs.a.stages[0]: give gates",
        ),
    ]);
    for (keys, expected) in cases {
        let refusal = job(&keys).refusal();
        assert!(refusal.contains(expected), "{keys}: {refusal}");
    }

    let twice = job(GATES)
        .values("waitfor: {jobs: {a: {gates: [{dns: db}]}}}")
        .refusal();
    assert!(twice.contains("also in waitfor.jobs"), "{twice}");
    let of_a_job = init_container(&format!(r#"{GATES} "hook" "Sync""#)).refusal();
    assert!(
        of_a_job.contains(r#"containers.a: unknown key "hook""#),
        "{of_a_job}"
    );
}
