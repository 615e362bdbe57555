//! Which Services have a ready endpoint.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::members::Key;
use crate::kubernetes::{Api, ApiError, Change, Collection};
use crate::manifest::Object;

const SERVICE_LABEL: &str = "kubernetes.io/service-name";

pub struct Endpoints {
    pub collection: Collection,
    pub version: String,
    /// For each Service, the names of its slices that have a ready endpoint.
    ready_slices: HashMap<Key, HashSet<String>>,
}

impl Endpoints {
    pub async fn list(
        api: &Api<'_>,
        namespace: Option<String>,
        service: Option<&str>,
    ) -> Result<Self, ApiError> {
        let collection = Collection {
            api_version: "discovery.k8s.io/v1".into(),
            plural: "endpointslices".into(),
            namespace,
            labels: Some(service.map_or(SERVICE_LABEL.into(), |name| format!("{SERVICE_LABEL}={name}"))),
            fields: None,
        };
        let mut endpoints =
            Self { collection: collection.clone(), version: String::new(), ready_slices: HashMap::new() };
        let version = api.list_all(&collection, async |slices| {
            slices
                .iter()
                .filter_map(|slice| serde_json::from_str(slice.get()).ok())
                .for_each(|slice| endpoints.apply(Change::Put(slice)));
            Ok(())
        });
        endpoints.version = version.await?;
        Ok(endpoints)
    }

    pub fn apply(&mut self, change: Change) {
        // The API says to read a missing `ready` as true.
        let is_ready = |slice: &Value| {
            Object::new(slice)
                .list("endpoints")
                .iter()
                .any(|endpoint| endpoint["conditions"]["ready"] != false)
        };
        let (slice, ready) = match &change {
            Change::Put(slice) => (Object::new(slice), is_ready(slice)),
            Change::Gone(slice) => (Object::new(slice), false),
        };
        let name = slice.field("metadata.labels")[SERVICE_LABEL].as_str().unwrap_or_default().into();
        let slices = self.ready_slices.entry(Key { name, ..Key::of(slice) }).or_default();
        if ready {
            slices.insert(slice.name().into());
        } else {
            slices.remove(slice.name());
        }
    }

    pub fn serve(&self, service: &Key) -> bool {
        self.ready_slices.get(service).is_some_and(|slices| !slices.is_empty())
    }
}

pub fn are_needed_by(object: Object<'_>) -> bool {
    let selects = object.field("spec.selector").as_object().is_some_and(|labels| !labels.is_empty());
    object.is("", "Service") && selects && object.text("spec.type") != "ExternalName"
}
