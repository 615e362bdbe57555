//! Gates that run in the application's image: `runIn`, and a wait before a container's command.

use serde_json::json;

use super::helm::{Release, items, pod_spec, restricted_namespace};
use super::pod::{Pod, SECRETS};
use crate::support::process::write;

const APP: &str = r#"
{{- $wait := dict "context" $ "name" "gate" "command" (list "/app/echo" "$(OWN)") }}
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  initContainers:
    {{- include "waitfor.install" $wait | nindent 4 }}
  containers:
    - name: app
      image: app
      command:
        {{- include "waitfor.command" $wait | nindent 8 }}
      args: [--queue, default]
      env:
        - {name: OWN, value: own}
        {{- include "waitfor.env" $wait | nindent 8 }}
      volumeMounts:
        {{- include "waitfor.volumeMounts" $wait | nindent 8 }}
      securityContext: {{ toJson .Subcharts.waitfor.Values.defaults.securityContext }}
  volumes:
    {{- include "waitfor.volume" $wait | nindent 4 }}
"#;

/// Gives the Pod a program that the application's image would have.
fn add_program(pod: &Pod, name: &str) {
    pod.install(name, &format!("/app/{name}"));
    // An exec gate opens it as the program's stdin.
    write(pod.path("/"), "dev/null", "");
}

#[test]
fn a_job_installs_the_binary_and_runs_a_program_of_the_other_image() {
    let namespace = restricted_namespace();
    let all = Release::with(
        "
        jobs:
          a:
            runIn: {image: 'registry.example.com/{{ .Release.Name }}:1', pullPolicy: Always}
            env: [{name: OWN, value: own}]
            volumes: [{name: data, emptyDir: {}}]
            volumeMounts: [{name: data, mountPath: /data}]
            gates: [{exec: /app/test -e /data/migrated}]",
    )
    .apply(&namespace);
    let spec = pod_spec(all.only("Job"));
    let (install, gate) = (&spec["initContainers"][0], &spec["containers"][0]);
    assert_eq!(
        [&gate["image"], &gate["imagePullPolicy"]],
        ["registry.example.com/shop:1", "Always"]
    );
    assert_eq!(
        install["image"],
        concat!("localhost/waitfor:", env!("CARGO_PKG_VERSION"))
    );
    assert!(install["env"].is_null());

    let pod = Pod::of(&namespace, all.only("Job"));
    add_program(&pod, "test");
    pod.container("a-waitfor").run().exits(0);
    let mut run = pod.start();
    run.until_logged(r#""event":"waiting""#);
    write(pod.path("/data"), "migrated", "");
    run.finish().exits(0);
}

#[test]
fn two_init_containers_of_one_pod_each_have_their_own_install_step() {
    let template = r#"
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  initContainers:
    {{- range list "a" "b" }}
    {{- include "waitfor.container" (dict "context" $ "name" .) | nindent 4 }}
    {{- end }}
  containers:
    - {name: app, image: app, securityContext: {{ toJson .Subcharts.waitfor.Values.defaults.securityContext }}}
  volumes:
    {{- range list "a" "b" }}
    {{- include "waitfor.volume" (dict "context" $ "name" .) | nindent 4 }}
    {{- end }}
"#;
    let namespace = restricted_namespace();
    let all = Release::parent("waitfor")
        .file("templates/app.yaml", template)
        .values("image: app:7")
        .values("waitfor: {defaults: {runIn: {image: '{{ .Values.image }}'}, gates: [{exec: /app/true}]}}")
        .values("waitfor: {containers: {a: {}, b: {}}}")
        .apply(&namespace);
    let containers = &pod_spec(all.only("Pod"))["initContainers"];
    let names: Vec<_> = items(containers)
        .map(|container| &container["name"])
        .collect();
    assert_eq!(names, ["a-waitfor", "a", "b-waitfor", "b"]);
    assert_eq!(containers[3]["image"], "app:7");

    let pod = Pod::of(&namespace, all.only("Pod"));
    add_program(&pod, "true");
    pod.container("b-waitfor").run().exits(0);
    pod.container("b").run().exits(0);
}

#[test]
fn exec_is_refused_only_where_there_can_be_no_program() {
    let job = |keys: &str| {
        Release::with(&format!(
            "jobs: {{a: {{gates: [{{exec: pg_isready}}], {keys}}}}}"
        ))
    };
    for release in [
        job(""),
        job("").values("image: {repository: registry.example.com/waitfor}"),
        job("runIn: {image: ''}").values("defaults: {runIn: {image: app}}"),
    ] {
        let refusal = release.refusal();
        assert!(
            refusal.contains("jobs.a.gates[0].exec") && refusal.contains("runIn.image"),
            "{refusal}"
        );
    }
    for release in [
        job("volumeMounts: [{name: tools, mountPath: /bin}]"),
        job("").values("image: {repository: registry.example.com/waitfor-with-psql}"),
        job("").values("jobs: {a: {gates: [{exec: /waitfor --once dns db}]}}"),
    ] {
        assert!(pod_spec(release.render("prod").only("Job"))["initContainers"].is_null());
    }
}

#[test]
fn a_wrapped_command_starts_once_the_gates_open() {
    let namespace = restricted_namespace();
    namespace.create(
        SECRETS,
        "check",
        json!({"stringData": {"command": "/app/test -e /migrated"}}),
    );
    let all = Release::parent("waitfor")
        .file("templates/app.yaml", APP)
        .values(
            "waitfor: {containers: {gate: {gates: [{exec: {secretKeyRef: {name: check, key: command}}}]}}}",
        )
        .apply(&namespace);
    let pod = Pod::of(&namespace, all.only("Pod"));
    add_program(&pod, "test");
    add_program(&pod, "echo");

    pod.container("gate-waitfor").run().exits(0);
    let mut run = pod.container("app").start();
    run.until_logged(r#""event":"waiting""#);
    write(pod.path("/"), "migrated", "");
    assert_eq!(run.finish().exits(0).stdout, "own --queue default\n");
}

#[test]
fn a_disabled_wait_leaves_the_command_as_it_was() {
    let all = Release::parent("waitfor")
        .file("templates/app.yaml", APP)
        .values("waitfor: {containers: {gate: {enabled: false}}}")
        .apply(&restricted_namespace());
    let spec = pod_spec(all.only("Pod"));
    assert_eq!(
        spec["containers"][0]["command"],
        json!(["/app/echo", "$(OWN)"])
    );
    assert!(spec["initContainers"].is_null() && spec["containers"][0]["volumeMounts"].is_null());
}
