//! What docs/argocd.md says of phases and waves.

use serde_json::json;

use crate::support::argocd::Sandbox;
use crate::support::pod::SECRETS;

#[test]
fn a_claim_holds_its_wave_until_a_pod_uses_it() {
    let sandbox = Sandbox::new();
    let manifest = |claim_wave: i32| {
        format!(
            "
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: data, annotations: {{argocd.argoproj.io/sync-wave: '{claim_wave}'}}}}
spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}
---
apiVersion: v1
kind: Pod
metadata: {{name: db}}
spec:
  containers: [{{name: db, image: db, envFrom: [{{secretRef: {{name: login}}}}]}}]
  volumes: [{{name: data, persistentVolumeClaim: {{claimName: data}}}}]
"
        )
    };
    sandbox.commit(&[("app/all.yaml", &manifest(-1))]);
    let application = sandbox.application("app");
    let stuck =
        application.sync_by_patch().until_message("waiting for healthy state of /PersistentVolumeClaim/data");
    assert_eq!(stuck.applied(), ["PersistentVolumeClaim/data"]);
    assert_eq!(stuck.row("PersistentVolumeClaim/data").state, "Running");
    application.patch(json!({"status": {"operationState": {"phase": "Terminating"}}})).ends("Failed");

    sandbox.commit(&[("app/all.yaml", &manifest(0))]);
    application.sync().ends("Succeeded");
    sandbox.until("the Pod to lack its Secret", || {
        sandbox
            .namespace
            .get("v1/pods", "db")
            .to_string()
            .contains("CreateContainerConfigError")
            .then_some(())
    });
    sandbox.namespace.create(SECRETS, "login", json!({}));
    application.until_healthy();
}
