//! Kinds, and which one a word such as `deploy` or `terraforms.infra.contrib.fluxcd.io` means, offline.

use std::collections::HashMap;

use super::resource::Resources;
use super::tables::kinds::BUILT_IN;
use crate::manifest::Object;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kind<'a> {
    pub group: &'a str,
    pub name: &'a str,
}

pub const fn kind(group: &'static str, name: &'static str) -> Kind<'static> {
    Kind { group, name }
}

pub const RBAC: &str = "rbac.authorization.k8s.io";

pub const APPLICATION: Kind = kind("argoproj.io", "Application");
pub const CLAIM: Kind = kind("", "PersistentVolumeClaim");
pub const CLUSTER_ROLE: Kind = kind(RBAC, "ClusterRole");
pub const CLUSTER_ROLE_BINDING: Kind = kind(RBAC, "ClusterRoleBinding");
pub const CONFIG_MAP: Kind = kind("", "ConfigMap");
pub const CRD: Kind = kind("apiextensions.k8s.io", "CustomResourceDefinition");
pub const CRON_JOB: Kind = kind("batch", "CronJob");
pub const DAEMON_SET: Kind = kind("apps", "DaemonSet");
pub const JOB: Kind = kind("batch", "Job");
pub const NAMESPACE: Kind = kind("", "Namespace");
pub const POD: Kind = kind("", "Pod");
pub const PRIORITY_CLASS: Kind = kind("scheduling.k8s.io", "PriorityClass");
pub const ROLE: Kind = kind(RBAC, "Role");
pub const ROLE_BINDING: Kind = kind(RBAC, "RoleBinding");
pub const SECRET: Kind = kind("", "Secret");
pub const SERVICE: Kind = kind("", "Service");
pub const SERVICE_ACCOUNT: Kind = kind("", "ServiceAccount");
pub const STATEFUL_SET: Kind = kind("apps", "StatefulSet");
pub const STORAGE_CLASS: Kind = kind("storage.k8s.io", "StorageClass");
pub const SUBSCRIPTION: Kind = kind("operators.coreos.com", "Subscription");
pub const VOLUME: Kind = kind("", "PersistentVolume");

impl<'a> Kind<'a> {
    pub fn of(object: Object<'a>) -> Self {
        Self {
            group: object.group(),
            name: object.kind(),
        }
    }

    pub fn is_built_in(self) -> bool {
        BUILT_IN.iter().any(|row| row.kind == self)
    }

    /// A custom kind is taken by its name, as ClusterIssuer is.
    pub fn is_cluster_scoped(self) -> bool {
        match BUILT_IN.iter().find(|row| row.kind == self) {
            Some(row) => row.is_cluster_scoped,
            None => self
                .name
                .strip_prefix("Cluster")
                .is_some_and(|rest| !rest.is_empty()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Type<'a> {
    pub kind: Kind<'a>,
    /// Known for a built-in kind, and from a CRD.
    pub plural: Option<&'a str>,
}

/// The built-in types, and those that the input defines or uses, by each of their names.
pub struct Types<'a>(HashMap<String, Vec<Type<'a>>>);

impl<'a> Types<'a> {
    pub fn new(resources: &'a Resources<'a>) -> Self {
        let mut names: HashMap<Kind<'a>, (Option<&'a str>, Vec<&'a str>)> = HashMap::new();
        for resource in &resources.all {
            names.entry(resource.kind()).or_default();
            if resource.kind() == CRD {
                let crd = resource.object;
                let short = crd
                    .list("spec.names.shortNames")
                    .iter()
                    .filter_map(|name| name.as_str());
                let kind = Kind {
                    group: crd.text("spec.group"),
                    name: crd.text("spec.names.kind"),
                };
                names.insert(kind, (Some(crd.text("spec.names.plural")), short.collect()));
            }
        }
        names.extend(BUILT_IN.iter().map(|row| {
            (
                row.kind,
                (Some(row.plural), row.short.into_iter().collect()),
            )
        }));

        let mut types: HashMap<String, Vec<Type<'a>>> = HashMap::new();
        for (kind, (plural, short)) in names {
            let singular = kind.name.to_lowercase();
            let mut words = vec![
                plural.map_or_else(|| usual_plural(&singular), String::from),
                singular,
            ];
            words.extend(short.into_iter().map(String::from));
            words.dedup();
            for word in words {
                types.entry(word).or_default().push(Type { kind, plural });
            }
        }
        Self(types)
    }

    /// `None` if it is unknown or ambiguous. As in kubectl, a built-in type comes first.
    pub fn find(&self, word: &str) -> Option<Type<'a>> {
        let word = word.to_lowercase();
        let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
        let without_version = qualifier.split_once('.').map_or("", |(_, group)| group);
        let is_versioned = qualifier
            .strip_prefix('v')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let fits = |candidate: &&Type<'a>| {
            qualifier.is_empty()
                || candidate.kind.group
                    == if is_versioned {
                        without_version
                    } else {
                        qualifier
                    }
        };
        let candidates: Vec<&Type<'a>> = self.0.get(name)?.iter().filter(fits).collect();
        let built_in = candidates
            .iter()
            .find(|candidate| candidate.kind.is_built_in());
        built_in
            .or(candidates.first().filter(|_| candidates.len() == 1))
            .map(|found| **found)
    }
}

pub fn usual_plural(singular: &str) -> String {
    match singular.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if singular.ends_with(['s', 'x']) => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}
