//! From a type's name, in any form that kubectl takes, to its place in the API.

use std::collections::HashMap;

use futures_util::future::join_all;
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2 as AGGREGATED;
use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::api::{Api, null_as_empty};
use crate::base::verdict::{Reason, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    short_names: Vec<String>,
}

impl Resource {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    fn is_called(&self, name: &str) -> bool {
        self.plural == name || self.kind.eq_ignore_ascii_case(name)
    }

    /// `qualifier` is what follows the name and a dot: `group`, or `version.group`.
    fn is_in(&self, qualifier: &str) -> bool {
        let group =
            qualifier.strip_prefix(&self.version).filter(|rest| rest.is_empty() || rest.starts_with('.'));
        qualifier.is_empty()
            || qualifier == self.group
            || group.is_some_and(|rest| rest.trim_start_matches('.') == self.group)
    }
}

/// What the targets of one gate have found. A type that is missing is asked for again.
#[derive(Default)]
pub struct Discovery(Mutex<HashMap<String, Search>>);

/// When it ended, and with what.
type Search = (Instant, Result<Resource, Verdict>);

impl Discovery {
    pub async fn find(&self, api: &Api<'_>, name: &str) -> Result<Resource, Verdict> {
        let arrived = Instant::now();
        let mut known = self.0.lock().await;
        // A failure is reused only if it came while this call waited for the lock, and so is fresh.
        if let Some((_, result)) =
            known.get(name).filter(|(ended, result)| result.is_ok() || *ended > arrived)
        {
            return result.clone();
        }
        let result = search(api, &name.to_lowercase()).await;
        known.insert(name.to_owned(), (Instant::now(), result.clone()));
        result
    }

    pub async fn forget(&self, name: &str) {
        self.0.lock().await.remove(name);
    }
}

/// Takes the first match in the server's order, and a short name only if no full name matches.
async fn search(api: &Api<'_>, typed: &str) -> Result<Resource, Verdict> {
    let (name, qualifier) = typed.split_once('.').unwrap_or((typed, ""));
    let mut all = Vec::new();
    for root in ["/api", "/apis"] {
        all.extend(resources(api, root).await?);
        if let Some(found) = all.iter().find(|resource| resource.is_called(name) && resource.is_in(qualifier))
        {
            return Ok(found.clone());
        }
    }
    let has_short_name = |resource: &Resource| resource.short_names.iter().any(|short| short == name);
    let by_short_name = all.iter().find(|resource| has_short_name(resource) && resource.is_in(qualifier));
    let by_start_of_group = || {
        let in_group = |resource: &&Resource| resource.group.starts_with(&format!("{qualifier}."));
        all.iter().filter(in_group).find(|resource| resource.is_called(name) || has_short_name(resource))
    };
    by_short_name.or_else(by_start_of_group).cloned().ok_or_else(|| unknown(typed, name, &all))
}

fn unknown(typed: &str, name: &str, all: &[Resource]) -> Verdict {
    let distance = |resource: &Resource| {
        strsim::damerau_levenshtein(name, &resource.plural)
            .min(strsim::damerau_levenshtein(name, &resource.kind.to_lowercase()))
    };
    let mut near: Vec<(usize, String)> = all
        .iter()
        .map(|resource| {
            (
                distance(resource),
                format!("{}.{}", resource.plural, resource.group).trim_end_matches('.').to_owned(),
            )
        })
        .filter(|(distance, _)| *distance <= (name.len() / 4).clamp(1, 3))
        .collect();
    near.sort();
    near.dedup();
    let names: Vec<String> =
        near.into_iter().take(3).map(|(_, name)| crate::base::quote::quote(name)).collect();
    let hint = if names.is_empty() {
        "its CRD may not be installed yet".into()
    } else {
        format!("did you mean {}?", names.join(" or "))
    };
    Verdict::not_yet(Reason::UnknownType, format!("the cluster has no type \"{typed}\"")).hint(hint)
}

async fn resources(api: &Api<'_>, root: &str) -> Result<Vec<Resource>, Verdict> {
    let document: Document = api.read(root, AGGREGATED, "discover the API's types").await?;
    let mut all = Vec::new();
    for group in document.items {
        for version in group.versions {
            all.extend(
                version
                    .resources
                    .into_iter()
                    .map(|entry| entry.resource(&group.metadata.name, &version.version)),
            );
        }
    }

    let core = document.versions.iter().map(|version| ("", version.as_str()));
    let named = document.groups.iter().flat_map(|group| {
        group.versions.iter().map(|version| (group.name.as_str(), version.version.as_str()))
    });
    let one_by_one = core.chain(named).map(async |(group, version)| {
        let path = format!("{root}/{group}/{version}").replace("//", "/");
        // One broken aggregated API must not hide the rest.
        let listed = api
            .read::<Version>(&path, "application/json", "discover the API's types")
            .await
            .unwrap_or_default();
        listed.resources.into_iter().map(|entry| entry.resource(group, version)).collect::<Vec<_>>()
    });
    all.extend(
        join_all(one_by_one).await.into_iter().flatten().filter(|resource| !resource.plural.contains('/')),
    );
    Ok(all)
}

/// From 1.27 one answer has every group, as `items`. Older servers list only `versions` and `groups`.
/// kube has a type for each form; these read both.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    #[serde(deserialize_with = "null_as_empty")]
    items: Vec<Group>,
    versions: Vec<String>,
    groups: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    name: String,
    metadata: Metadata,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    #[serde(deserialize_with = "null_as_empty")]
    resources: Vec<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(alias = "name")]
    resource: String,
    #[serde(alias = "singularName")]
    singular_resource: String,
    short_names: Vec<String>,
    kind: String,
    response_kind: Option<Box<Entry>>,
    namespaced: bool,
    scope: String,
}

impl Entry {
    fn resource(mut self, group: &str, version: &str) -> Resource {
        self.short_names.push(self.singular_resource);
        Resource {
            group: group.into(),
            version: version.into(),
            plural: self.resource,
            kind: self.response_kind.map_or(self.kind, |response| response.kind),
            namespaced: self.namespaced || self.scope == "Namespaced",
            short_names: self.short_names,
        }
    }
}
