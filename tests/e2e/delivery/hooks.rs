//! How a Job, and what goes before it, are marked for Argo CD and for Helm.

use serde_json::{Value, json};

use super::helm::{Manifests, Release, annotation, restricted_namespace, text};
use super::pod::Pod;

const TCP: &str = "gates: [{tcp: 'db:5432'}]";
const K8S: &str = "gates: [{k8s-condition: {resource: secrets, name: tls}}]";

fn job(keys: &str) -> Manifests {
    Release::with(&format!("jobs: {{a: {{{keys}}}}}")).render("prod")
}

fn argo(phase: &str, wave: &str, policy: &str) -> Value {
    json!({
        "argocd.argoproj.io/hook": phase,
        "argocd.argoproj.io/hook-delete-policy": policy,
        "argocd.argoproj.io/sync-wave": wave,
    })
}

#[test]
fn marks_each_kind_of_hook_and_puts_its_rbac_a_wave_earlier() {
    let ordinary = |wave: &str| json!({"argocd.argoproj.io/sync-wave": wave});
    let helm = |events: &str| {
        json!({
            "helm.sh/hook": events,
            "helm.sh/hook-delete-policy": "before-hook-creation",
            "helm.sh/hook-weight": "-2",
        })
    };
    let before_helm_pre = json!({
        "argocd.argoproj.io/hook-delete-policy": "HookSucceeded",
        "helm.sh/hook": "pre-install,pre-upgrade",
        "helm.sh/hook-weight": "-3",
    });
    let of_argo = ["PreSync", "Sync", "PostSync"].map(|phase| {
        (
            phase,
            argo(phase, "-2", "BeforeHookCreation"),
            argo(phase, "-3", "HookSucceeded"),
        )
    });
    for (hook, on_job, on_rbac) in of_argo.into_iter().chain([
        ("none", ordinary("-2"), ordinary("-3")),
        ("helm-pre", helm("pre-install,pre-upgrade"), before_helm_pre),
        ("helm-post", helm("post-install,post-upgrade"), Value::Null),
    ]) {
        let all = job(&format!("hook: {hook}, wave: -2, {K8S}"));
        assert_eq!(all.only("Job")["metadata"]["annotations"], on_job, "{hook}");
        for kind in ["ServiceAccount", "Role", "RoleBinding"] {
            assert_eq!(
                all.only(kind)["metadata"]["annotations"],
                on_rbac,
                "{kind} of {hook}"
            );
        }
    }
}

#[test]
fn an_empty_config_map_goes_before_every_hook() {
    let first_hook = |keys: &str| job(keys).only("ConfigMap")["metadata"]["annotations"].clone();
    for hook in ["PreSync", "Sync", "PostSync", "helm-pre", "helm-post"] {
        for gates in [TCP, K8S] {
            assert_eq!(
                first_hook(&format!("hook: {hook}, {gates}")),
                argo("PreSync", "-1000", "HookSucceeded")
            );
        }
    }
    assert_eq!(
        first_hook(&format!("wave: -2000, {TCP}")),
        argo("PreSync", "-2001", "HookSucceeded")
    );
    assert_eq!(job(&format!("hook: none, {TCP}")).kinds(), ["Job"]);
}

#[test]
fn a_bare_pod_is_the_hook_and_has_the_deadline() {
    let namespace = restricted_namespace();
    let all = Release::with(
        "
        jobs:
          a:
            {kind: Pod, timeout: 1s, gates: [{file: /never}],
             labels: {a: b}, podLabels: {c: d}, annotations: {e: f}, podAnnotations: {g: h}}",
    )
    .apply(&namespace);
    assert_eq!(all.kinds(), ["ConfigMap", "Pod"]);
    let pod = all.only("Pod");
    let labels = &pod["metadata"]["labels"];
    assert_eq!(
        [
            &labels["a"],
            &labels["c"],
            annotation(pod, "e"),
            annotation(pod, "g")
        ],
        ["b", "d", "f", "h"]
    );
    assert_eq!(annotation(pod, "argocd.argoproj.io/hook"), "PreSync");
    assert_eq!(pod["spec"]["activeDeadlineSeconds"], 121);

    let pod = Pod::of(&namespace, pod);
    pod.start().finish().exits(124);
    assert!(pod.termination_message().contains("/never"));
}

#[test]
fn the_notes_warn_of_an_argo_cd_hook_and_of_the_default_image() {
    let jobs = format!(
        "defaults: {{{TCP}}}, jobs: {{early: {{}}, late: {{hook: PostSync}}, helm: {{hook: helm-pre}}, idle: {{enabled: false}}}}"
    );
    let in_parent = Release::parent("waitfor")
        .file(
            "templates/NOTES.txt",
            r#"{{ include "waitfor.notes" (dict "context" $) }}"#,
        )
        .values(&format!("waitfor: {{{jobs}}}"));
    for notes in [
        Release::with(&format!("{{{jobs}}}")).notes(),
        in_parent.notes(),
    ] {
        let warnings: Vec<&str> = notes
            .lines()
            .filter_map(|line| line.strip_prefix("WARNING: "))
            .collect();
        let starts = [
            "early has hook: PreSync",
            "late has hook: PostSync",
            "the image is localhost/waitfor",
        ];
        assert_eq!(warnings.len(), starts.len(), "{notes}");
        assert!(
            warnings
                .iter()
                .zip(starts)
                .all(|(warning, start)| warning.starts_with(start)),
            "{notes}"
        );
    }

    let sound = format!(
        "{{image: {{repository: example.com/waitfor}}, jobs: {{a: {{hook: none, {TCP}}}}}}}"
    );
    assert!(!Release::with(&sound).notes().contains("WARNING"));
}

#[test]
fn a_plain_pod_gets_a_new_name_with_a_new_spec() {
    let name = |timeout: &str| {
        let all = job(&format!("kind: Pod, hook: none, timeout: {timeout}, {TCP}"));
        text(&all.only("Pod")["metadata"]["name"]).to_owned()
    };
    assert_ne!(name("1m"), name("2m"));
}
