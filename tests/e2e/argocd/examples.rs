//! The other examples, synced as they are. Each gate first blocks, and then passes.

use std::fs;

use serde_json::json;

use super::fixtures::terraform;
use crate::support::SECRET;
use crate::support::argocd::{self, Sandbox};
use crate::support::certificates::pem;
use crate::support::helm::restricted;
use crate::support::namespace::{DEPLOYMENTS, Namespace};
use crate::support::pod::SECRETS;
use crate::support::postgres::{self, Postgres};
use crate::support::process::{free_port, project_path, stdout_of};
use crate::support::redis::{Redis, Stunnel};

fn create_database_secret(sandbox: &Sandbox, name: &str) {
    let url = format!("postgres://app:{SECRET}@{name}/todo");
    sandbox
        .namespace
        .create(SECRETS, name, json!({"stringData": {"DATABASE_URL": url}}));
}

#[test]
fn terraform_holds_its_consumer_until_the_outputs_exist() {
    let sandbox = Sandbox::in_namespace("agents");
    terraform::define(&sandbox);
    let application = sandbox.application("examples/terraform");
    application.sync();
    sandbox.until_logged("wait-for-terraform", "waiting");
    terraform::report(&sandbox, "agent-core", "False", "error running Apply");
    sandbox.until_logged("wait-for-terraform", "error running Apply");
    terraform::report(&sandbox, "agent-core", "True", "Applied successfully");
    sandbox.until_logged("wait-for-terraform", "not_found");
    assert!(sandbox.deployments().is_empty());

    terraform::write_outputs(&sandbox);
    application.ends("Succeeded");
    application.until_healthy();
    assert_eq!(sandbox.deployments(), ["agent"]);
}

#[test]
fn falkordb_gets_its_certificate_and_is_checked_through_stunnel() {
    let (sandbox, shared) = (
        Sandbox::new(),
        Namespace::named(&argocd::shared().cluster, "falkordb-shared"),
    );
    let (port, redis_port) = (free_port(), free_port());
    let _stunnel = Stunnel::on(port, redis_port);
    sandbox.node.serve("falkordb-falkordb", port);
    sandbox.namespace.create(
        SECRETS,
        "falkordb-auth",
        json!({"stringData": {"password": SECRET}}),
    );
    // The name in the tests' certificate.
    let path = "examples/falkordb/values.yaml";
    let values = fs::read_to_string(project_path(path)).unwrap();
    sandbox.commit(&[(
        path,
        &values.replace("any.falkordb.example.com", "localhost"),
    )]);

    let application = sandbox.application("examples/falkordb");
    application.sync();
    sandbox.until_logged("falkordb-wait-for-certificate", "not_found");
    assert!(
        application
            .operation()
            .rows
            .iter()
            .all(|row| row.sync_phase == "PreSync")
    );
    let ca = fs::read_to_string(pem("ca.crt")).unwrap();
    shared.create(
        SECRETS,
        "wildcard-tls",
        json!({"stringData": {"ca.crt": ca, "tls.crt": "issued"}}),
    );

    sandbox.until_logged("falkordb-wait-for-falkordb", "waiting");
    application.until_healthy();
    assert_eq!(application.operation().phase, "Running");
    let _redis = Redis::on(redis_port, &format!("--requirepass {SECRET}"));
    application.ends("Succeeded");
    assert_eq!(sandbox.node.exit_codes(""), [0, 0, 0]);
}

#[test]
fn openshift_api_is_not_ready_until_it_can_log_in() {
    let (sandbox, mut postgres) = (Sandbox::new(), Postgres::new());
    restricted(Namespace {
        cluster: sandbox.namespace.cluster,
        name: sandbox.namespace.name.clone(),
    });
    create_database_secret(&sandbox, "maas-db");
    sandbox.node.serve("maas-db", postgres.port);
    let application = sandbox.application("examples/openshift");
    let operation = application.sync().ends("Succeeded");
    assert_eq!(
        operation.applied(),
        [
            "Service/maas-db",
            "PersistentVolumeClaim/maas-db",
            "Deployment/maas-db",
            "Deployment/maas-api"
        ]
    );
    sandbox.until_logged("maas-api", "waiting");
    assert_ne!(
        application.object()["status"]["health"]["status"],
        "Healthy"
    );
    postgres.start();
    application.until_healthy();
    assert_eq!(sandbox.node.exit_codes("maas-api"), [0]);
}

#[test]
fn entrypoint_starts_its_worker_once_the_table_exists() {
    let (sandbox, postgres) = (Sandbox::new(), Postgres::new().started());
    create_database_secret(&sandbox, "todo-db");
    sandbox.namespace.create(
        "v1/services",
        "todo-db",
        json!({"spec": {"selector": {"app": "db"}, "ports": [{"port": 5432}]}}),
    );
    sandbox.namespace.workload(DEPLOYMENTS, "db", json!({}));
    sandbox.node.serve("todo-db", postgres.port);
    let application = sandbox.application("examples/entrypoint");
    application.sync().ends("Succeeded");
    sandbox.until_logged("todo-worker", "jobs");
    assert_eq!(sandbox.node.exit_codes("todo-worker"), [0]);
    postgres.sql("CREATE TABLE jobs (); ALTER TABLE jobs OWNER TO app");
    application.until_healthy();
    assert_eq!(sandbox.node.exit_codes("todo-worker"), [0, 0]);
}

#[test]
fn helm_installs_the_openshift_example() {
    let sandbox = Sandbox::new();
    create_database_secret(&sandbox, "maas-db");
    sandbox.node.serve("maas-db", postgres::shared().port);
    stdout_of(&mut sandbox.helm("dependency build --skip-refresh examples/openshift"));
    stdout_of(&mut sandbox.helm("install maas examples/openshift --wait --timeout 2m"));
    assert_eq!(sandbox.node.exit_codes("maas-api"), [0]);
}
