//! From a type's name, in any form that kubectl takes, to its place in the API.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::{StreamExt, stream};
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2 as AGGREGATED;
use serde::Deserialize;

use super::answer::Answer;
use super::api::{Api, JSON};
use super::cached::Cached;
use super::digest::{Digest, typed};
use super::error::not_understood;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::manifest::Fields;

const ACTION: &str = "discover the API's types";
const MAX_SUGGESTIONS: usize = 3;
/// For a server that is asked for each version of each group.
const REQUESTS_AT_ONCE: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    short_names: Vec<String>,
    categories: Vec<String>,
}

impl Resource {
    /// In any version.
    pub fn is_same_type(&self, other: &Self) -> bool {
        self.group == other.group && self.plural == other.plural
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    fn is_called(&self, name: &str) -> bool {
        self.plural == name || self.kind.eq_ignore_ascii_case(name)
    }

    /// `qualifier` is what follows the name and a dot: `group`, or `version.group`.
    fn is_in(&self, qualifier: &str) -> bool {
        let group = qualifier
            .strip_prefix(&self.version)
            .filter(|rest| rest.is_empty() || rest.starts_with('.'));
        qualifier.is_empty()
            || qualifier == self.group
            || group.is_some_and(|rest| rest.trim_start_matches('.') == self.group)
    }
}

/// What has been found in a cluster. A type that is missing is asked for again.
#[derive(Default)]
pub struct Discovery(Mutex<HashMap<String, Arc<Cached<Vec<Resource>>>>>);

impl Discovery {
    /// One type, or all those of a category such as `all`.
    pub async fn find(&self, api: &Api<'_>, name: &str) -> Result<Vec<Resource>, Verdict> {
        self.entry(name)
            .get(|_, _| true, search(api, &name.to_lowercase()))
            .await
    }

    pub fn forget(&self, name: &str) {
        self.entry(name).forget();
    }

    fn entry(&self, name: &str) -> Arc<Cached<Vec<Resource>>> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name.to_owned())
            .or_default()
            .clone()
    }
}

/// The first match of each sort, in the server's order. No other type is kept.
#[derive(Default)]
struct Search<'a> {
    name: &'a str,
    qualifier: &'a str,
    by_full_name: Option<Resource>,
    by_short_name: Option<Resource>,
    by_start_of_group: Option<Resource>,
    in_category: Vec<Resource>,
    /// Similar names, with their distances.
    near: BTreeSet<(usize, String)>,
}

impl Search<'_> {
    fn consider(&mut self, resource: Resource) {
        // Such as `pods/log`.
        if resource.plural.contains('/') {
            return;
        }
        if self.qualifier.is_empty()
            && resource
                .categories
                .iter()
                .any(|category| category == self.name)
            && !self
                .in_category
                .iter()
                .any(|found| found.is_same_type(&resource))
        {
            self.in_category.push(resource.clone());
        }
        let max = (self.name.len() / 4).clamp(1, 3);
        // The lengths rule out most names, and are much quicker to compare.
        let distance = [&resource.plural, &resource.kind]
            .into_iter()
            .filter(|name| name.len().abs_diff(self.name.len()) <= max)
            .map(|name| strsim::damerau_levenshtein(self.name, &name.to_lowercase()))
            .min();
        if let Some(distance) = distance.filter(|distance| *distance <= max) {
            let name = format!("{}.{}", resource.plural, resource.group);
            self.near
                .insert((distance, quote(name.trim_end_matches('.'))));
            if self.near.len() > MAX_SUGGESTIONS {
                self.near.pop_last();
            }
        }
        let is_called = resource.is_called(self.name);
        if !is_called && !resource.short_names.iter().any(|short| short == self.name) {
            return;
        }
        let first = match resource.is_in(self.qualifier) {
            true if is_called => &mut self.by_full_name,
            true => &mut self.by_short_name,
            false if resource.group.starts_with(&format!("{}.", self.qualifier)) => {
                &mut self.by_start_of_group
            }
            false => return,
        };
        first.get_or_insert(resource);
    }
}

async fn search(api: &Api<'_>, typed: &str) -> Result<Vec<Resource>, Verdict> {
    let (name, qualifier) = typed.split_once('.').unwrap_or((typed, ""));
    let mut search = Search {
        name,
        qualifier,
        ..Search::default()
    };
    for root in ["/api", "/apis"] {
        each_resource(api, root, |resource| search.consider(resource))
            .await
            .map_err(|verdict| api.with_address(verdict))?;
        if let Some(found) = search.by_full_name {
            return Ok(vec![found]);
        }
    }
    if search.by_short_name.is_none() && !search.in_category.is_empty() {
        return Ok(search.in_category);
    }
    search
        .by_short_name
        .or(search.by_start_of_group)
        .map(|found| vec![found])
        .ok_or_else(|| {
            let names: Vec<String> = search.near.into_iter().map(|(_, name)| name).collect();
            let hint = if names.is_empty() {
                "its CRD may not be installed yet".into()
            } else {
                format!("did you mean {}?", names.join(" or "))
            };
            Verdict::not_yet(
                Reason::UnknownType,
                format!("the cluster has no type \"{typed}\""),
            )
            .hint(hint)
        })
}

/// From 1.27 one answer has every group with its types, as `items`. Older servers list only `versions`
/// and `groups`. kube has a type for each form; those below read both.
async fn each_resource(
    api: &Api<'_>,
    root: &str,
    mut take: impl FnMut(Resource),
) -> Result<(), Verdict> {
    let groups = Digest::new(Fields::All, |json| {
        serde_json::from_value::<Group>(json).ok()
    });
    let (mut to_ask, mut is_understood) = (Vec::new(), true);
    let mut take_group = |output| {
        let group: Option<Group> = typed(output);
        is_understood &= group.is_some();
        let Group {
            name,
            metadata,
            versions,
        } = group.unwrap_or_default();
        for Version { version, resources } in versions {
            if !name.is_empty() {
                to_ask.push((name.clone(), version.clone()));
            }
            resources
                .into_iter()
                .flatten()
                .for_each(|entry| take(entry.resource(&metadata.name, &version)));
        }
    };
    let answer = Answer::new(
        api.ask(root, AGGREGATED, ACTION).await?,
        &["items", "groups"],
    );
    let envelope = answer.read(&groups.untyped, &mut take_group).await?;
    let (Ok(core @ CoreVersions { .. }), true) = (serde_json::from_slice(&envelope), is_understood)
    else {
        return Err(not_understood());
    };
    for version in core.versions {
        resources_of(api, "", &version)
            .await?
            .into_iter()
            .for_each(&mut take);
    }
    let answers = stream::iter(&to_ask).map(|(group, version)| resources_of(api, group, version));
    let mut answers = answers.buffered(REQUESTS_AT_ONCE);
    while let Some(resources) = answers.next().await {
        // One broken aggregated API must not hide the rest.
        resources.into_iter().flatten().for_each(&mut take);
    }
    Ok(())
}

async fn resources_of(api: &Api<'_>, group: &str, version: &str) -> Result<Vec<Resource>, Verdict> {
    let path = if group.is_empty() {
        format!("/api/{version}")
    } else {
        format!("/apis/{group}/{version}")
    };
    let (entries, mut all) = (
        Digest::new(Fields::All, |json| {
            serde_json::from_value::<Entry>(json).ok()
        }),
        Vec::new(),
    );
    let mut take = |output| {
        all.extend(typed::<Option<Entry>>(output).map(|entry| entry.resource(group, version)))
    };
    let answer = Answer::new(api.ask(&path, JSON, ACTION).await?, &["resources"]);
    answer.read(&entries.untyped, &mut take).await?;
    Ok(all)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreVersions {
    versions: Vec<String>,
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
    resources: Option<Vec<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    #[serde(alias = "name")]
    resource: String,
    #[serde(alias = "singularName")]
    singular_resource: String,
    short_names: Vec<String>,
    categories: Vec<String>,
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
            kind: self
                .response_kind
                .map_or(self.kind, |response| response.kind),
            namespaced: self.namespaced || self.scope == "Namespaced",
            short_names: self.short_names,
            categories: self.categories,
        }
    }
}
