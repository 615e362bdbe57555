//! Which Services have a ready endpoint.

use std::collections::HashMap;

use serde_json::Value;

use crate::health::slice_serves;
use crate::kubernetes::{Api, ApiError, Change, Collection, Digest};
use crate::manifest::{Fields, Key, Object};

const SERVICE_LABEL: &str = "kubernetes.io/service-name";

pub struct Endpoints {
    pub collection: Collection,
    pub version: String,
    /// The slices that have a ready endpoint, each with its Service.
    ready_slices: HashMap<Key, Key>,
    /// How many of those each Service has.
    counts: HashMap<Key, usize>,
}

pub struct Slice {
    key: Key,
    /// Its Service, if it has a ready endpoint.
    serves: Option<Key>,
}

impl Slice {
    pub fn digest() -> Digest<Self> {
        let fields = Fields::of([
            "metadata.name",
            "metadata.namespace",
            "metadata.labels",
            "endpoints",
        ]);
        Digest::new(fields, |json: Value| {
            let slice = Object::new(&json);
            let name = slice.field("metadata.labels")[SERVICE_LABEL]
                .as_str()
                .unwrap_or_default()
                .into();
            Self {
                key: Key::of(slice),
                serves: slice_serves(slice).then(|| Key {
                    name,
                    ..Key::of(slice)
                }),
            }
        })
    }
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
            labels: Some(service.map_or(SERVICE_LABEL.into(), |name| {
                format!("{SERVICE_LABEL}={name}")
            })),
            fields: None,
        };
        let (version, ready_slices, counts) = Default::default();
        let mut endpoints = Self {
            collection: collection.clone(),
            version,
            ready_slices,
            counts,
        };
        endpoints.version = api
            .list_all(&collection, &Slice::digest(), |slice| {
                endpoints.apply(Change::Put(slice))
            })
            .await?;
        Ok(endpoints)
    }

    pub fn apply(&mut self, change: Change<Slice>) {
        let served_before = match change {
            Change::Put(Slice {
                key,
                serves: Some(service),
            }) => {
                *self.counts.entry(service.clone()).or_default() += 1;
                self.ready_slices.insert(key, service)
            }
            Change::Put(Slice { key, serves: None }) | Change::Gone(key) => {
                self.ready_slices.remove(&key)
            }
        };
        if let Some(count) = served_before.and_then(|service| self.counts.get_mut(&service)) {
            *count -= 1;
        }
    }

    pub fn serve(&self, service: &Key) -> bool {
        self.counts.get(service).is_some_and(|count| *count > 0)
    }
}
