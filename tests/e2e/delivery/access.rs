//! The RBAC that the chart derives is enough for its gates, and no more.

use serde_json::{Value, json};

use super::helm::{Manifests, Release, call, pod_spec, restricted_namespace};
use super::pod::{Pod, SECRETS};
use crate::support::cluster::{self, NODE};
use crate::support::namespace::{DEPLOYMENTS, Namespace, PODS};
use crate::support::process::{project_path, stdout_of};

fn one_gate(gate: &str) -> Release {
    Release::with(&format!(
        "jobs: {{a: {{timeout: 1m, gates: [{{{gate}}}]}}}}"
    ))
}

#[test]
fn a_job_with_no_kubernetes_gate_has_no_role_and_no_token() {
    let namespace = restricted_namespace();
    let all = one_gate("file: /waitfor").apply(&namespace);
    assert_eq!(all.kinds(), ["ConfigMap", "Job"]);
    assert!(!Pod::of(&namespace, all.only("Job")).has_token());
}

#[test]
fn a_name_grants_only_that_object_in_its_own_namespace() {
    let (namespace, other) = (restricted_namespace(), Namespace::new());
    let objects = format!("{{resource: secret/wanted, namespace: {}}}", other.name);
    let all = one_gate(&format!("k8s-condition: {objects}")).apply(&namespace);
    let pod = Pod::of(&namespace, all.only("Job"));
    let mut run = pod.start();
    run.until_logged("not_found");
    other.create(SECRETS, "wanted", json!({}));
    run.finish().exits(0);

    let token = namespace.token("shop-a");
    for target in [
        format!("secret/another -n {}", other.name),
        "secret/wanted".into(),
    ] {
        namespace
            .waitfor_as(&token, &format!("k8s {target} --once"))
            .run()
            .exits(1)
            .waited_for("forbidden");
    }
}

#[test]
fn selectors_and_cluster_scoped_kinds() {
    let (namespace, other) = (restricted_namespace(), Namespace::new());
    namespace.widget("near", "True");
    other.create(
        "v1/configmaps",
        "far",
        json!({"metadata": {"labels": {"owner": other.name}}}),
    );
    let all = Release::with(&format!(
        "
        jobs:
          a:
            timeout: 1m
            gates:
              - k8s-condition: {{resource: widgets.test.example, selector: set=all}}
              - k8s-condition: {{resource: configmaps, selector: owner={0}, allNamespaces: true}}
              - k8s-condition: {{resource: namespaces, name: [default, {0}], clusterScoped: true}}
              - k8s-condition: {{resource: nodes, name: {NODE}, clusterScoped: true}}
                args: [--for, create]",
        other.name
    ))
    .apply(&namespace);
    assert_eq!(all.only("Role")["rules"].as_array().unwrap().len(), 1);
    Pod::of(&namespace, all.only("Job"))
        .start()
        .finish()
        .exits(0);
}

#[test]
fn a_quorum_the_latest_and_a_skipped_gate_need_no_more_rights() {
    let namespace = restricted_namespace();
    for (name, ready) in [("old", "False"), ("a", "True"), ("b", "True")] {
        namespace.widget(name, ready);
        // The newest is told by its time of creation, which is in whole seconds.
        std::thread::sleep(std::time::Duration::from_millis(if name == "old" {
            1_100
        } else {
            0
        }));
    }
    let all = Release::with(
        "
        jobs:
          a:
            timeout: 1m
            args: [--expand-env]
            env: [{name: SET, value: all}]
            gates:
              - k8s: {resource: widgets.test.example, selector: 'set=${SET}'}
                args: [--quorum, 2]
              - k8s: {resource: widgets.test.example, selector: set=all}
                args: [--latest]
              - k8s: [secret/none, secret/neither]
                args: [--quorum=1, --skip-after, 5s]",
    )
    .apply(&namespace);
    let rules = json!([
        {"apiGroups": ["test.example"], "resources": ["widgets"], "verbs": ["list", "watch"]},
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["none"], "verbs": ["get", "list", "watch"]},
        {"apiGroups": [""], "resources": ["secrets"], "resourceNames": ["neither"], "verbs": ["get", "list", "watch"]},
    ]);
    assert_eq!(all.only("Role")["rules"], rules);
    let ran = Pod::of(&namespace, all.only("Job")).start().finish();
    ran.exits(0)
        .concludes("skipped k8s-condition secrets/none")
        .never_says("forbidden");
}

#[test]
fn type_and_name_are_granted_where_each_kind_lives() {
    let namespace = restricted_namespace();
    namespace.widget("w", "True");
    namespace.create(SECRETS, "shop-tls", json!({}));
    let gate = "k8s: ['Secret/{{ .Release.Name }}-tls', widgets.test.example/w, ns/default]";
    let all = one_gate(gate).apply(&namespace);
    assert_eq!(all.only("Role")["rules"].as_array().unwrap().len(), 2);
    assert_eq!(
        all.only("ClusterRole")["rules"][0]["resourceNames"],
        json!(["default"])
    );
    Pod::of(&namespace, all.only("Job"))
        .start()
        .finish()
        .exits(0);
}

#[test]
fn the_built_in_kinds_are_those_of_the_api_server() {
    let kubectl = stdout_of(
        cluster::shared()
            .kubectl("default")
            .args(["api-resources", "--no-headers"]),
    );
    let known = &Manifests::read(project_path("charts/waitfor/files/kinds.yaml")).objects[0];
    let (mut targets, mut expected, mut count) = (Vec::new(), Vec::new(), 0);
    for line in kubectl.lines() {
        let columns: Vec<&str> = line.split_whitespace().collect();
        let [plural, ref short @ .., version, namespaced, kind] = columns[..] else {
            panic!("{line}")
        };
        let group = version
            .rsplit_once('/')
            .map_or(String::new(), |(group, _)| format!(".{group}"));
        let resource = format!("{plural}{group}");
        if known[if namespaced == "true" {
            "namespaced"
        } else {
            "cluster"
        }]
        .get(&resource)
        .is_some()
        {
            count += 1;
            let names = short.iter().flat_map(|names| names.split(','));
            for name in names.chain([plural, kind, &format!("{kind}{group}"), &resource]) {
                targets.push(format!("{name}/x"));
                expected.push(format!("{resource}/x"));
            }
        }
    }
    assert_eq!(
        count,
        known
            .as_object()
            .unwrap()
            .values()
            .map(|kinds| kinds.as_object().unwrap().len())
            .sum::<usize>()
    );
    let all = one_gate(&format!("k8s: {}", json!(targets))).render("prod");
    let rendered = call(&pod_spec(all.only("Job"))["containers"][0]);
    assert_eq!(
        rendered,
        format!(
            "--timeout=1m k8s-condition {} --namespace=prod",
            expected.join(" ")
        )
    );
}

#[test]
fn a_healthy_service_needs_its_endpoints() {
    let (namespace, other) = (restricted_namespace(), Namespace::new());
    let spec = json!({"clusterIP": "None", "selector": {"app": "api"}, "ports": [{"port": 80}]});
    other.create("v1/services", "api", json!({"spec": spec}));
    let gate = format!(
        "k8s-condition: {{resource: services, name: api, namespace: {}}}",
        other.name
    );
    let pod = Pod::of(&namespace, one_gate(&gate).apply(&namespace).only("Job"));
    let mut run = pod.start();
    run.until_logged("no ready endpoint");
    other.workload(DEPLOYMENTS, "api", json!({}));
    other.run_pods("api", 1);
    run.finish().exits(0);

    for (args, is_granted) in [
        ("--for=create", false),
        ("--for, condition=Healthy", false),
        ("--for, Healthy", true),
        ("--for=create, --for=HEALTHY", true),
        ("--for, {tpl: '{{ \"healthy\" }}'}", true),
        (
            "--for, {configMapKeyRef: {name: facts, key: condition}}",
            true,
        ),
    ] {
        let all = one_gate(&format!("{gate}, args: [{args}]")).render("prod");
        assert_eq!(all.yaml.contains("endpointslices"), is_granted, "{args}");
    }
}

#[test]
fn argocd_cm_is_granted_from_the_arguments() {
    let (namespace, argocd) = (restricted_namespace(), Namespace::new());
    namespace.widget("judged", "False");
    let scripts = json!({"resource.customizations.health.test.example_Widget": "return {status = 'Healthy'}"});
    argocd.create("v1/configmaps", "argocd-cm", json!({"data": scripts}));
    let gate = format!(
        "k8s-condition: {{resource: widgets.test.example, name: judged}}, args: [--argocd-cm, {}/argocd-cm]",
        argocd.name
    );
    Pod::of(&namespace, one_gate(&gate).apply(&namespace).only("Job"))
        .start()
        .finish()
        .exits(0);
}

#[test]
fn causes_are_granted_on_request() {
    let (namespace, other) = (restricted_namespace(), Namespace::new());
    other.workload(DEPLOYMENTS, "api", json!({}));
    other.patch(
        DEPLOYMENTS,
        "api",
        json!({"metadata": {"labels": {"tier": "api"}}}),
    );
    let unscheduled =
        json!({"type": "PodScheduled", "status": "False", "message": "no node has a GPU"});
    other.set_status(
        PODS,
        &other.new_pod("api"),
        json!({"conditions": [unscheduled]}),
    );
    let release = one_gate(&format!(
        "k8s-condition: {{resource: deployments.apps, selector: tier=api, namespace: {}}}",
        other.name
    ));
    assert_eq!(
        release.render("prod").only("Role")["rules"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    let all = release
        .values("defaults: {rbac: {causes: true}}")
        .apply(&namespace);
    Pod::of(&namespace, all.only("Job"))
        .start()
        .until_logged("no node has a GPU");
}

#[test]
fn an_existing_service_account_is_bound_but_not_created() {
    let namespace = restricted_namespace();
    namespace.account("shop-own");
    namespace.widget("w", "True");
    let release = one_gate("k8s-condition: {resource: widgets.test.example, name: w}")
        .values("defaults: {serviceAccountName: '{{ .Release.Name }}-own'}");
    let all = release.apply(&namespace);
    assert!(all.all("ServiceAccount").is_empty());
    assert_eq!(pod_spec(all.only("Job"))["serviceAccountName"], "shop-own");
    Pod::of(&namespace, all.only("Job"))
        .start()
        .finish()
        .exits(0);

    let without_rbac = release
        .values("defaults: {rbac: {create: false}}")
        .render("prod");
    assert_eq!(without_rbac.kinds(), ["ConfigMap", "Job"]);
    assert_eq!(
        pod_spec(without_rbac.only("Job"))["automountServiceAccountToken"],
        true
    );
}

#[test]
fn extra_rules_bring_a_role_and_a_token() {
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]);
    let values = json!({"defaults": {"rbac": {"extraRules": rules}}});
    let all = one_gate("dns: db")
        .values(&values.to_string())
        .render("prod");
    assert_eq!(all.only("Role")["rules"], rules);
    assert_eq!(
        pod_spec(all.only("Job"))["automountServiceAccountToken"],
        true
    );
}

#[test]
fn releases_do_not_take_each_others_rights() {
    let (first, second, shared) = (
        restricted_namespace(),
        restricted_namespace(),
        Namespace::new(),
    );
    let tenants = [(&first, "red"), (&first, "blue"), (&second, "red")];
    let jobs: Vec<Value> = (tenants.iter().enumerate())
        .map(|(number, (namespace, release))| {
            shared.widget(&format!("w{number}"), "True");
            let objects = format!(
                "resource: widgets.test.example, name: w{number}, namespace: {}",
                shared.name
            );
            let release = one_gate(&format!("k8s-condition: {{{objects}}}")).named(release);
            release
                .values("defaults: {hook: none}")
                .apply(namespace)
                .only("Job")
                .clone()
        })
        .collect();
    for ((namespace, _), job) in tenants.iter().zip(&jobs) {
        Pod::of(namespace, job).start().finish().exits(0);
    }
}
