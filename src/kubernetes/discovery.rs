//! Asking the API server which types it serves.
//!
//! From Kubernetes 1.27, one answer has every group with its types. An older server lists only the
//! groups and their versions, and is then asked for each version. kube has separate types for the
//! two forms; those in this file read both.

use futures_util::{StreamExt, stream};
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2 as AGGREGATED;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::api::{Api, JSON};
use super::digest::Digest;
use super::error::not_understood;
use super::object_stream::ObjectStream;
use super::resource::ApiResource;
use super::type_search::TypeSearch;
use crate::base::verdict::Verdict;
use crate::manifest::Fields;

const ACTION: &str = "discover the API's types";
/// How many versions an older server is asked for at once.
const REQUESTS_AT_ONCE: usize = 8;

impl Api<'_> {
    /// Finds one type, or all those of a category such as `all`. What is found is remembered, and a
    /// type that is missing is asked for again.
    pub async fn find_types(&self, name: &str) -> Result<Vec<ApiResource>, Verdict> {
        let known = self.cluster.types_called(name);
        known.get(|_, _| true, self.search_types(name)).await
    }

    /// Makes the next search for this name ask the server again.
    pub fn forget_types(&self, name: &str) {
        self.cluster.types_called(name).forget();
    }

    async fn search_types(&self, name: &str) -> Result<Vec<ApiResource>, Verdict> {
        let name = name.to_lowercase();
        let mut search = TypeSearch::new(&name);
        for root in ["/api", "/apis"] {
            self.search_root(root, &mut search)
                .await
                .map_err(|verdict| self.with_address(verdict))?;
            if search.is_settled() {
                break;
            }
        }
        search.finish()
    }

    async fn search_root(&self, root: &str, search: &mut TypeSearch<'_>) -> Result<(), Verdict> {
        let response = self.fetch(root, AGGREGATED, ACTION).await?;
        let mut versions_to_ask = Vec::new();
        let mut is_understood = true;
        let take_group = |group: Option<DiscoveredGroup>| match group {
            Some(group) => versions_to_ask.extend(group.show_to(search)),
            None => is_understood = false,
        };
        let envelope = ObjectStream::new(response, &["items", "groups"])
            .read(&deserializing(), take_group)
            .await?;
        if !is_understood {
            return Err(not_understood());
        }

        let core: CoreVersions = serde_json::from_slice(&envelope).map_err(|_| not_understood())?;
        for version in core.versions {
            for resource in self.resources_of("", &version).await? {
                search.consider(resource);
            }
        }

        let mut answers = stream::iter(&versions_to_ask)
            .map(|asked| self.resources_of(&asked.group, &asked.version))
            .buffered(REQUESTS_AT_ONCE);
        while let Some(resources) = answers.next().await {
            // An error is ignored, since one broken aggregated API must not hide the rest.
            for resource in resources.unwrap_or_default() {
                search.consider(resource);
            }
        }
        Ok(())
    }

    async fn resources_of(&self, group: &str, version: &str) -> Result<Vec<ApiResource>, Verdict> {
        let path = if group.is_empty() {
            format!("/api/{version}")
        } else {
            format!("/apis/{group}/{version}")
        };
        let response = self.fetch(&path, JSON, ACTION).await?;
        let mut resources = Vec::new();
        let take = |entry: Option<DiscoveredType>| {
            resources.extend(entry.map(|entry| entry.into_resource(group, version)));
        };
        ObjectStream::new(response, &["resources"])
            .read(&deserializing(), take)
            .await?;
        Ok(resources)
    }
}

/// Gives `None` for an object that is not a `T`.
fn deserializing<T: DeserializeOwned + Send + 'static>() -> Digest<Option<T>> {
    Digest::new(Fields::All, |json| serde_json::from_value(json).ok())
}

struct GroupVersion {
    group: String,
    version: String,
}

/// An older server's answer for the core group.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreVersions {
    versions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DiscoveredGroup {
    /// Only an older server has the name here. A newer one has it in `metadata`.
    name: String,
    metadata: GroupMetadata,
    versions: Vec<DiscoveredVersion>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupMetadata {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DiscoveredVersion {
    version: String,
    resources: Option<Vec<DiscoveredType>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DiscoveredType {
    #[serde(alias = "name")]
    resource: String,
    #[serde(alias = "singularName")]
    singular_resource: String,
    short_names: Vec<String>,
    categories: Vec<String>,
    /// An older server gives `kind` and `namespaced`; a newer one, `responseKind` and `scope`.
    kind: String,
    namespaced: bool,
    response_kind: Option<ResponseKind>,
    scope: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResponseKind {
    kind: String,
}

impl DiscoveredGroup {
    /// Shows the search the types that came with the group, and returns the versions whose types
    /// have yet to be asked for.
    fn show_to(self, search: &mut TypeSearch<'_>) -> Vec<GroupVersion> {
        let mut to_ask = Vec::new();
        for DiscoveredVersion { version, resources } in self.versions {
            for entry in resources.unwrap_or_default() {
                search.consider(entry.into_resource(&self.metadata.name, &version));
            }
            if !self.name.is_empty() {
                let group = self.name.clone();
                to_ask.push(GroupVersion { group, version });
            }
        }
        to_ask
    }
}

impl DiscoveredType {
    fn into_resource(mut self, group: &str, version: &str) -> ApiResource {
        self.short_names.push(self.singular_resource);
        ApiResource {
            group: group.into(),
            version: version.into(),
            plural: self.resource,
            kind: self
                .response_kind
                .map_or(self.kind, |response| response.kind),
            namespaced: self.namespaced || self.scope == "Namespaced",
            short_names: self.short_names,
            categories: self.categories,
        }
    }
}
