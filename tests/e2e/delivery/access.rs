//! The RBAC that the chart derives is enough for its gates, and no more.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::helm::{Manifests, Release, call, pod_spec, restricted_namespace};
use super::pod::{Pod, SECRETS};
use crate::support::cluster::{Cluster, NODE};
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

/// A line of `kubectl api-resources`.
struct ServedKind {
    kind: String,
    plural: String,
    short_names: Vec<String>,
    /// `.GROUP`, or nothing for the core group.
    group_suffix: String,
    is_namespaced: bool,
}

impl ServedKind {
    fn parse(line: &str) -> Self {
        let columns: Vec<&str> = line.split_whitespace().collect();
        let [plural, ref short @ .., version, namespaced, kind] = columns[..] else {
            panic!("{line}")
        };
        let short_names = short.iter().flat_map(|names| names.split(','));
        let group = version.rsplit_once('/').map(|(group, _)| group);
        Self {
            kind: kind.into(),
            plural: plural.into(),
            short_names: short_names.map(String::from).collect(),
            group_suffix: group.map_or(String::new(), |group| format!(".{group}")),
            is_namespaced: namespaced == "true",
        }
    }

    fn role_name(&self) -> String {
        format!("{}{}", self.plural, self.group_suffix)
    }
}

/// The kinds that a new API server can list, but for the second Event, whose names are taken.
/// Other tests add types to the shared server, so this starts one of its own.
static SERVED_KINDS: LazyLock<Vec<ServedKind>> = LazyLock::new(|| {
    let cluster = Cluster::without_controllers();
    let mut kubectl = cluster.kubectl("default");
    let lines = stdout_of(kubectl.args(["api-resources", "--verbs=list", "--no-headers"]));
    let kinds = lines.lines().map(ServedKind::parse);
    kinds
        .filter(|kind| kind.role_name() != "events.events.k8s.io")
        .collect()
});

#[test]
fn the_built_in_kinds_are_those_of_the_api_server() {
    let mut served = json!({});
    for kind in SERVED_KINDS.iter() {
        let scope = if kind.is_namespaced {
            "namespaced"
        } else {
            "cluster"
        };
        let mut names = vec![kind.kind.to_lowercase()];
        names.extend(kind.short_names.clone());
        served[scope][kind.role_name()] = json!(names);
    }
    let table = Manifests::read(project_path("charts/waitfor/files/kinds.yaml"));
    assert_eq!(table.objects[0], served);
}

#[test]
fn a_built_in_kind_may_be_written_as_for_kubectl() {
    let mut targets = Vec::new();
    let mut expected = Vec::new();
    for kind in SERVED_KINDS.iter() {
        let qualified_kind = format!("{}{}", kind.kind, kind.group_suffix);
        let full_names = [&kind.plural, &kind.kind, &qualified_kind, &kind.role_name()];
        for name in kind.short_names.iter().chain(full_names) {
            targets.push(format!("{name}/x"));
            expected.push(format!("{}/x", kind.role_name()));
        }
    }
    let all = one_gate(&format!("k8s: {}", json!(targets))).render("prod");
    let rendered = call(&pod_spec(all.only("Job"))["containers"][0]);
    let expected = expected.join(" ");
    assert_eq!(
        rendered,
        format!("--timeout=1m k8s-condition {expected} --namespace=prod")
    );
}

#[test]
fn a_custom_kind_may_be_written_in_the_singular() {
    let namespace = restricted_namespace();
    namespace.widget("w", "True");
    let all = one_gate("k8s: widget.test.example/w").apply(&namespace);
    let pod = Pod::of(&namespace, all.only("Job"));
    pod.start().finish().exits(0).never_says("forbidden");

    for (word, resources) in [
        ("widgets", json!(["widgets"])),
        ("policy", json!(["policy", "policies"])),
        ("gateway", json!(["gateway", "gateways"])),
        ("clusterclass", json!(["clusterclass", "clusterclasses"])),
        ("prometheus", json!(["prometheus", "prometheuses"])),
        // A plural need not look like one, so the word itself stays.
        ("mice", json!(["mice", "mices"])),
    ] {
        let all = one_gate(&format!("k8s: {word}.test.example/w")).render("prod");
        assert_eq!(all.only("Role")["rules"][0]["resources"], resources);
    }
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
fn the_causes_of_an_ingress_are_its_events() {
    let namespace = restricted_namespace();
    let ingresses = "networking.k8s.io/v1/ingresses";
    let backend = json!({"service": {"name": "api", "port": {"number": 80}}});
    let spec = json!({"defaultBackend": backend});
    namespace.create(ingresses, "api", json!({"spec": spec}));
    let uid = &namespace.get(ingresses, "api")["metadata"]["uid"];
    let event = json!({
        "involvedObject": {"kind": "Ingress", "namespace": namespace.name, "name": "api", "uid": uid},
        "type": "Warning",
        "reason": "FailedBuildModel",
        "message": "no subnet is tagged",
    });
    namespace.create("v1/events", "api.1", event);

    let all = one_gate("k8s: ingress/api")
        .values("defaults: {rbac: {causes: true}}")
        .apply(&namespace);
    let events = json!({"apiGroups": [""], "resources": ["events"], "verbs": ["list"]});
    assert_eq!(all.only("Role")["rules"].as_array().unwrap()[1..], [events]);
    Pod::of(&namespace, all.only("Job"))
        .start()
        .until_logged("no subnet is tagged");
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
