//! The three-tier example: one ApplicationSet, whose Applications order themselves.

use std::fs;

use serde_json::json;

use crate::support::SECRET;
use crate::support::argocd::{self, Application, Sandbox};
use crate::support::helm::{Manifests, text};
use crate::support::nginx::Nginx;
use crate::support::pod::SECRETS;
use crate::support::postgres;
use crate::support::process::project_path;

const SETS: &str = "argoproj.io/v1alpha1/applicationsets";
const API_GATE: &str = "wait-for-postgres-job";
const FRONTEND_GATE: &str = "wait-for-backend-job";

/// The example's ApplicationSet, with the sandbox's repository and namespace, and one quick retry.
/// The gate of each tier in `hasty` gives up soon.
fn deploy<'a>(sandbox: &'a Sandbox, hasty: &[&str]) -> [Application<'a>; 3] {
    let name = &sandbox.namespace.name;
    sandbox.namespace.create(
        SECRETS,
        "todo-db",
        json!({"stringData": {"password": SECRET, "DATABASE_URL": SECRET}}),
    );
    sandbox.node.serve("postgres", postgres::shared().port);
    for tier in hasty {
        let path = format!("examples/three-tier/{tier}/values.yaml");
        let values = fs::read_to_string(project_path(&path)).unwrap();
        sandbox.commit(&[(&path, &values.replace("timeout: 5m", "timeout: 2s"))]);
    }

    let mut set = Manifests::read(project_path("examples/three-tier/applicationset.yaml"))
        .objects
        .remove(0);
    let template = &mut set["spec"]["template"];
    template["metadata"]["name"] = format!("{name}-{}", text(&template["metadata"]["name"])).into();
    template["spec"]["source"]["repoURL"] = sandbox.url().into();
    template["spec"]["destination"]["namespace"] = name.as_str().into();
    template["spec"]["syncPolicy"]["retry"] = json!({"limit": 1, "backoff": {"duration": "1s"}});
    let argocd = argocd::shared().namespace();
    argocd.create(SETS, name, set);
    let applications =
        ["database", "api", "frontend"].map(|tier| sandbox.adopt(&format!("{name}-todo-{tier}")));
    // Else it would bring back the Applications when the sandbox deletes them.
    let orphan = json!({"propagationPolicy": "Orphan"});
    argocd
        .cluster
        .must("DELETE", &format!("{}/{name}", argocd.path(SETS)), &orphan);
    applications
}

#[test]
fn the_tiers_come_up_in_order() {
    let (sandbox, api_server) = (Sandbox::new(), Nginx::start(""));
    sandbox.node.hold("postgres");
    sandbox.node.serve("todo-api-service", api_server.port);
    let applications = deploy(&sandbox, &[]);
    sandbox.until_logged(API_GATE, "refused");
    sandbox.until_logged(FRONTEND_GATE, "waiting");
    assert!(sandbox.deployments().is_empty());

    sandbox.node.release("postgres");
    sandbox.until_logged(FRONTEND_GATE, "503");
    assert_eq!(sandbox.deployments(), ["todo-api"]);

    api_server.serve("health", "ok");
    for application in &applications {
        assert_eq!(application.ends("Succeeded").retries, 0);
        application.until_healthy();
    }
    assert_eq!(sandbox.deployments(), ["todo-api", "todo-frontend"]);
    assert_eq!(sandbox.node.exit_codes(""), [0, 0]);
}

#[test]
fn a_dead_database_keeps_back_the_api_and_the_frontend() {
    let sandbox = Sandbox::new();
    sandbox.node.hold("postgres");
    let [_, api, frontend] = deploy(&sandbox, &["api", "frontend"]);
    for (application, gate, target) in [
        (api, API_GATE, "postgres:5432"),
        (frontend, FRONTEND_GATE, "/health"),
    ] {
        sandbox.until_runs(gate, 2);
        application.ends("Failed");
        assert_eq!(sandbox.node.exit_codes(gate), [124, 124]);
        let cause = sandbox.cause(gate);
        assert!(cause.contains(target), "{cause}");
    }
    assert!(sandbox.deployments().is_empty());
}

#[test]
fn a_dead_api_keeps_back_the_frontend_and_leaves_the_database_running() {
    let sandbox = Sandbox::new();
    sandbox.node.hold("api");
    let [database, api, frontend] = deploy(&sandbox, &["frontend"]);
    api.ends("Succeeded");
    sandbox.until_runs(FRONTEND_GATE, 2);
    frontend.ends("Failed");
    let cause = sandbox.cause(FRONTEND_GATE);
    assert!(cause.contains("todo-api-service"), "{cause}");
    assert_eq!(sandbox.deployments(), ["todo-api"]);
    database.until_healthy();
}
