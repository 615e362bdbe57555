//! The provisioner's part. The real controller then binds each claim to its volume.

use serde_json::{Value, json};

use super::cached_list;
use crate::support::helm::{items, text};
use crate::support::namespace::Namespace;

pub fn used_by(pod: &Value) -> impl Iterator<Item = &str> {
    items(&pod["spec"]["volumes"])
        .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
}

/// Makes a volume for each claim whose class exists, but for a WaitForFirstConsumer class only once
/// a Pod uses the claim. Returns the names of the bound claims.
pub fn provision(namespace: &Namespace, pods: &[Value]) -> Vec<String> {
    let (bound, pending): (Vec<Value>, Vec<Value>) =
        cached_list(namespace, "v1/persistentvolumeclaims")
            .into_iter()
            .partition(|claim| claim["status"]["phase"] == "Bound");
    for claim in pending {
        let (name, uid, spec) = (
            text(&claim["metadata"]["name"]),
            &claim["metadata"]["uid"],
            &claim["spec"],
        );
        let Some(class) = spec["storageClassName"].as_str() else {
            continue;
        };
        let path = format!("/apis/storage.k8s.io/v1/storageclasses/{class}");
        let is_due =
            match namespace.cluster.request("GET", &path, &Value::Null).1["volumeBindingMode"]
                .as_str()
            {
                Some("WaitForFirstConsumer") => {
                    pods.iter().flat_map(used_by).any(|used| used == name)
                }
                mode => mode.is_some(),
            };
        if is_due {
            let volume = json!({
                "metadata": {"name": format!("pvc-{}", text(uid))},
                "spec": {
                    "claimRef": {"namespace": namespace.name, "name": name, "uid": uid},
                    "storageClassName": class, "accessModes": spec["accessModes"], "volumeMode": spec["volumeMode"],
                    "capacity": spec["resources"]["requests"],
                    "csi": {"driver": "disks.test.example", "volumeHandle": uid},
                },
            });
            let (status, answer) =
                namespace
                    .cluster
                    .request("POST", "/api/v1/persistentvolumes", &volume);
            assert!([201, 409].contains(&status), "{answer}");
        }
    }
    bound
        .iter()
        .map(|claim| text(&claim["metadata"]["name"]).into())
        .collect()
}
