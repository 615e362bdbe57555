//! Each example is accepted by the API server, and its gates block, then pass.

use std::fs;

use serde_json::{Value, json};

use super::helm::{
    Manifests, Release, annotation, items, pod_spec, restricted, restricted_namespace, text,
};
use super::pod::{Pod, SECRETS};
use crate::support::certificates::pem;
use crate::support::namespace::{JOBS, Namespace};
use crate::support::nginx::Nginx;
use crate::support::postgres::Postgres;
use crate::support::process::{free_port, program, project_path, scratch_dir, stdout_of, tool};
use crate::support::redis::{Redis, Stunnel};
use crate::support::{SECRET, cluster, millis};

const SHORT_TIMEOUT: &str = "waitfor: {defaults: {timeout: 2s}}";

fn example(folder: &str) -> Release {
    let release = Release::of(&format!("examples/{folder}")).with_dependencies();
    release.lint();
    release
}

/// Its phase and wave, as Argo CD reads them.
fn place(object: &Value) -> (&str, i32) {
    let wave = annotation(object, "argocd.argoproj.io/sync-wave")
        .as_str()
        .unwrap_or("0");
    (
        annotation(object, "argocd.argoproj.io/hook")
            .as_str()
            .unwrap_or("Sync"),
        wave.parse().unwrap(),
    )
}

#[test]
fn three_tier_application_set_names_charts_that_are_accepted() {
    let (argocd, namespace) = (
        Namespace::named(cluster::shared(), "argocd"),
        Namespace::new(),
    );
    argocd
        .cluster
        .define_version("argoproj.io", "v1alpha1", "ApplicationSet");
    let all =
        Manifests::read(project_path("examples/three-tier/applicationset.yaml")).apply(&argocd);
    let spec = &all.only("ApplicationSet")["spec"];
    let tiers: Vec<&Value> = items(&spec["generators"][0]["list"]["elements"]).collect();
    assert_eq!(tiers.len(), 3);
    for tier in tiers.iter().map(|element| text(&element["tier"])) {
        let path = text(&spec["template"]["spec"]["source"]["path"]).replace("{{ .tier }}", tier);
        Release::of(&path)
            .named(tier)
            .with_dependencies()
            .apply(&namespace);
    }
    let production = fs::read_to_string(project_path(
        "examples/three-tier/api/values-production.yaml",
    ));
    example("three-tier/api")
        .values(&production.unwrap())
        .apply(&Namespace::new());
}

#[test]
fn three_tier_api_waits_for_postgres() {
    let (namespace, mut postgres) = (restricted_namespace(), Postgres::new());
    let (release, address) = (example("three-tier/api"), postgres.address());
    let pod = |all: Manifests| {
        let job = all.get("Job", "wait-for-postgres-job");
        assert_eq!(place(job), ("PreSync", 1));
        Pod::of(&namespace, job).replacing("postgres:5432", &address)
    };
    let patient = pod(release.apply(&namespace));
    let mut run = patient.start();
    run.until_logged("refused");

    let hasty = pod(release.values(SHORT_TIMEOUT).render(&namespace.name));
    hasty.start().finish().exits(124);
    let message = hasty.termination_message();
    assert!(
        message.contains(&address) && message.contains("refused"),
        "{message}"
    );

    run.keeps_waiting(millis(0));
    postgres.start();
    run.finish().exits(0);
    assert_eq!(patient.termination_message(), "");
}

#[test]
fn three_tier_frontend_waits_for_the_api() {
    let (namespace, api) = (restricted_namespace(), Nginx::start(""));
    let release = example("three-tier/frontend");
    let pod = |all: Manifests| {
        let job = all.get("Job", "wait-for-backend-job");
        assert_eq!(place(job), ("PreSync", 2));
        Pod::of(&namespace, job).replacing("http://todo-api-service:80", &api.url(""))
    };
    let patient = pod(release.apply(&namespace));
    let mut run = patient.start();
    run.until_logged("503");

    let hasty = pod(release.values(SHORT_TIMEOUT).render(&namespace.name));
    hasty.start().finish().exits(124);
    let message = hasty.termination_message();
    assert!(
        message.contains("/health") && message.contains("503"),
        "{message}"
    );

    run.keeps_waiting(millis(0));
    api.serve("health", "ok");
    run.finish().exits(0);
}

#[test]
fn terraform_hook_waits_for_the_apply_and_then_for_its_outputs() {
    let namespace = restricted(Namespace::named(cluster::shared(), "agents"));
    namespace
        .cluster
        .define_version("infra.contrib.fluxcd.io", "v1alpha2", "Terraform");
    let yaml = stdout_of(
        tool("kustomize")
            .arg("build")
            .arg(project_path("examples/terraform")),
    );
    let all = Manifests::parse(yaml).apply(&namespace);
    let places =
        ["Terraform", "RoleBinding", "Job", "Deployment"].map(|kind| place(all.only(kind)));
    assert_eq!(places, [("Sync", 0), ("Sync", 0), ("Sync", 1), ("Sync", 2)]);

    let report = |generation: i32, ready: &str, message: &str| {
        let conditions = json!([{"type": "Ready", "status": ready, "message": message}]);
        let status = json!({"observedGeneration": generation, "conditions": conditions});
        namespace.set_status(
            "infra.contrib.fluxcd.io/v1alpha2/terraforms",
            "agent-core",
            status,
        );
    };
    report(-1, "Unknown", "Initializing");
    let pod = Pod::of(&namespace, all.only("Job"));
    let mut run = pod.start();
    run.until_logged(r#""event":"waiting""#);
    report(1, "False", "error running Apply");
    run.until_logged("error running Apply");
    report(1, "True", "Applied successfully");
    run.until_logged("not_found").keeps_waiting(millis(200));
    namespace.create(
        SECRETS,
        "agent-core-outputs",
        json!({"stringData": {"endpoint": SECRET}}),
    );
    run.finish().exits(0).never_says(SECRET);
}

#[test]
fn falkordb_tenants_wait_for_the_shared_certificate() {
    let shared = Namespace::named(cluster::shared(), "falkordb-shared");
    shared.create(
        SECRETS,
        "wildcard-tls",
        json!({"stringData": {"tls.crt": "", "tls.key": SECRET}}),
    );
    let namespace = restricted_namespace();
    let pods = ["red", "blue"].map(|tenant| {
        let all = example("falkordb").named(tenant).apply(&namespace);
        let job = |name: &str| all.get("Job", &format!("{tenant}-{name}"));
        let order = [
            job("wait-for-certificate"),
            job("copy-certificate"),
            all.only("StatefulSet"),
        ];
        assert_eq!(order.map(place), [("PreSync", 0), ("Sync", 0), ("Sync", 1)]);
        Pod::of(&namespace, job("wait-for-certificate"))
    });
    let mut runs = pods.each_ref().map(Pod::start);
    for run in &mut runs {
        run.until_logged(r#""event":"waiting""#)
            .keeps_waiting(millis(200));
    }
    shared.patch(
        SECRETS,
        "wildcard-tls",
        json!({"stringData": {"tls.crt": "issued"}}),
    );
    for run in &mut runs {
        run.finish().exits(0).never_says(SECRET);
    }

    for _ in ["first sync", "next sync"] {
        copy_certificate(&namespace, "red");
    }
    assert_eq!(
        namespace.get(SECRETS, "red-tls")["data"],
        shared.get(SECRETS, "wildcard-tls")["data"]
    );
}

/// Runs the script of a tenant's copying Job, with that Job's token.
fn copy_certificate(namespace: &Namespace, tenant: &str) {
    let job = namespace.get(JOBS, &format!("{tenant}-copy-certificate"));
    let token = namespace.token(text(&pod_spec(&job)["serviceAccountName"]));
    let home = scratch_dir();
    let mut shell = tool("sh");
    shell
        .env_clear()
        .env("HOME", home.path())
        .env("PATH", program("kubectl").parent().unwrap());
    shell.env(
        "KUBECONFIG",
        namespace.cluster.kubeconfig(&token, &namespace.name),
    );
    stdout_of(shell.args(["-ec", text(&pod_spec(&job)["containers"][0]["args"][0])]));
}

#[test]
fn falkordb_is_checked_through_stunnel() {
    let namespace = restricted_namespace();
    let ca = fs::read_to_string(pem("ca.crt")).unwrap();
    namespace.create(SECRETS, "red-tls", json!({"stringData": {"ca.crt": ca}}));
    namespace.create(
        SECRETS,
        "red-auth",
        json!({"stringData": {"password": SECRET}}),
    );
    let all = example("falkordb").named("red").render(&namespace.name);
    let (port, redis_port) = (free_port(), free_port());
    let pod = Pod::of(&namespace, all.get("Job", "red-wait-for-falkordb"))
        .replacing("red-falkordb:6380", &format!("127.0.0.1:{port}"))
        .replacing("any.falkordb.example.com", "localhost");
    assert!(!pod.has_token());

    let mut run = pod.start();
    run.until_logged("refused");
    // stunnel alone accepts connections, which would satisfy a check of the port.
    let _stunnel = Stunnel::on(port, redis_port);
    run.until_logged(r#""event":"waiting""#)
        .keeps_waiting(millis(200));
    let _redis = Redis::on(redis_port, &format!("--requirepass {SECRET}"));
    run.finish().exits(0).never_says(SECRET);
}

#[test]
fn openshift_api_waits_in_an_init_container() {
    let (namespace, mut postgres) = (restricted_namespace(), Postgres::new());
    namespace.create(
        SECRETS,
        "maas-db",
        json!({"stringData": {"DATABASE_URL": postgres.url()}}),
    );
    let all = example("openshift").apply(&namespace);
    let (database, api) = (
        all.get("Deployment", "maas-db"),
        all.get("Deployment", "maas-api"),
    );
    let places = [all.only("PersistentVolumeClaim"), database, api].map(place);
    assert_eq!(places, [("Sync", -1), ("Sync", -1), ("Sync", 0)]);
    assert!(
        !Pod::of(&namespace, database).object["spec"]
            .to_string()
            .contains("runAsUser")
    );

    let pod = Pod::of(&namespace, api);
    let mut run = pod.container("wait-for-database").start();
    run.until_logged("refused").keeps_waiting(millis(200));
    postgres.start();
    run.finish().exits(0).never_says(SECRET);
}

#[test]
fn entrypoint_installs_the_binary_waits_and_becomes_the_application() {
    let (namespace, postgres) = (restricted_namespace(), Postgres::new().started());
    namespace.create(
        SECRETS,
        "todo-db",
        json!({"stringData": {"DATABASE_URL": postgres.url()}}),
    );
    let all =
        Manifests::read(project_path("examples/entrypoint/deployment.yaml")).apply(&namespace);
    let pod = Pod::of(&namespace, all.only("Deployment"));
    pod.install("echo", "/app/worker");

    pod.container("install-waitfor").run().exits(0);
    let mut run = pod.container("worker").start();
    run.until_logged(r#""event":"waiting""#)
        .keeps_waiting(millis(200));
    postgres.sql("CREATE TABLE jobs (); ALTER TABLE jobs OWNER TO app");
    assert_eq!(run.finish().exits(0).stdout, "--queue default\n");
}
