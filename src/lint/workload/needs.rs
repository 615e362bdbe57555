//! The objects without which a Pod cannot start.

use std::collections::HashSet;

use serde_json::Value;

use super::Workload;
use crate::lint::kinds::{CLAIM, CONFIG_MAP, Kind, PRIORITY_CLASS, SECRET, SERVICE_ACCOUNT};
use crate::lint::resource::Id;
use crate::manifest::Object;

pub struct Need<'a> {
    pub id: Id<'a>,
    /// It is only in a volume that no container mounts, which the kubelet skips.
    pub is_unmounted: bool,
}

impl<'a> Workload<'a> {
    /// Each once. A pull secret is left out, since the image may need none.
    pub fn needs(&self) -> Vec<Need<'a>> {
        let mut named: Vec<(Kind<'a>, &str, bool)> = vec![(
            PRIORITY_CLASS,
            self.pod.text("spec.priorityClassName"),
            false,
        )];
        if self.service_account() != "default" {
            named.push((SERVICE_ACCOUNT, self.service_account(), false));
        }
        let mut add = |kind, reference: &'a Value, field: &str, is_unmounted| {
            if reference["optional"] != true {
                named.extend(
                    reference[field]
                        .as_str()
                        .map(|name| (kind, name, is_unmounted)),
                );
            }
        };
        let mut mounted = HashSet::new();
        for container in self.containers.iter().map(|container| container.json) {
            for variable in container.list("env") {
                add(
                    SECRET,
                    &variable["valueFrom"]["secretKeyRef"],
                    "name",
                    false,
                );
                add(
                    CONFIG_MAP,
                    &variable["valueFrom"]["configMapKeyRef"],
                    "name",
                    false,
                );
            }
            for source in container.list("envFrom") {
                add(SECRET, &source["secretRef"], "name", false);
                add(CONFIG_MAP, &source["configMapRef"], "name", false);
            }
            mounted.extend(
                container
                    .list("volumeMounts")
                    .iter()
                    .map(|mount| Object::new(mount).text("name")),
            );
        }
        for volume in self.pod.list("spec.volumes").iter().map(Object::new) {
            let is_unmounted = !mounted.contains(volume.text("name"));
            // The scheduler wants a claim, mounted or not.
            add(
                CLAIM,
                volume.field("persistentVolumeClaim"),
                "claimName",
                false,
            );
            add(SECRET, volume.field("secret"), "secretName", is_unmounted);
            add(CONFIG_MAP, volume.field("configMap"), "name", is_unmounted);
            for source in volume.list("projected.sources") {
                add(SECRET, &source["secret"], "name", is_unmounted);
                add(CONFIG_MAP, &source["configMap"], "name", is_unmounted);
            }
        }
        named.sort_by_key(|&(_, _, is_unmounted)| is_unmounted);
        let mut seen = HashSet::new();
        named.retain(|&(kind, name, _)| !name.is_empty() && seen.insert((kind, name)));
        let need = |(kind, name, is_unmounted)| Need {
            id: Id::new(kind, self.resource.namespace(), name),
            is_unmounted,
        };
        named.into_iter().map(need).collect()
    }
}
