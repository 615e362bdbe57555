//! What the input's RBAC lets a ServiceAccount read. A doubt is settled in favour of the gate.

use std::collections::HashMap;
use std::fmt;

use super::install::Install;
use super::kinds::{CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING, Type, usual_plural};
use super::resource::{Id, Resource, Resources};
use super::step::Step;
use super::tables::kinds::COMPLETE_GROUPS;
use crate::manifest::Object;

pub struct Read<'a> {
    /// The type, as the gate has it.
    pub word: String,
    pub known: Option<Type<'a>>,
    /// One object may be got or listed. Without a name, the type must be listed.
    pub name: Option<String>,
    /// `None` for all.
    pub namespace: Option<String>,
    /// It is the gate's own.
    pub is_own_namespace: bool,
}

pub enum Answer<'a> {
    Allowed,
    /// By these, a binding or its role or both, which come after the step.
    AllowedLater(Vec<&'a Resource<'a>>),
    Denied,
    /// A role that is not in the input is bound, or an aggregated ClusterRole.
    Unknown,
    Unbound,
}

pub struct Access<'a> {
    resources: &'a Resources<'a>,
    knows_namespace: bool,
    /// By the name of a ServiceAccount, a User or a Group: each binding, and the subject's namespace.
    bindings: HashMap<(&'a str, &'a str), Vec<(&'a Resource<'a>, &'a str)>>,
}

impl<'a> Access<'a> {
    pub fn new(install: &Install<'a>) -> Self {
        let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
        for binding in install
            .resources
            .all
            .iter()
            .filter(|binding| matches!(binding.kind(), ROLE_BINDING | CLUSTER_ROLE_BINDING))
        {
            for subject in binding.object.list("subjects").iter().map(Object::new) {
                let namespace = subject
                    .field("namespace")
                    .as_str()
                    .filter(|name| !name.is_empty())
                    .unwrap_or(binding.namespace());
                bindings
                    .entry((subject.kind(), subject.text("name")))
                    .or_default()
                    .push((binding, namespace));
            }
        }
        Self {
            resources: install.resources,
            knows_namespace: install.settings.namespace.is_some(),
            bindings,
        }
    }

    /// With no step, everything in the input counts.
    pub fn ask(
        &self,
        account: &Resource<'a>,
        read: &Read<'a>,
        by_step: Option<Step>,
    ) -> Answer<'a> {
        let [own, shared] = self.bindings_of(account);
        // An account with only the bindings of its groups may have its own outside the input.
        let mut answer = if own.is_empty() {
            Answer::Unbound
        } else {
            Answer::Denied
        };
        for binding in own.into_iter().chain(shared) {
            if !self.covers(binding, account, read) {
                continue;
            }
            let kind = if binding.object.text("roleRef.kind") == "Role" {
                ROLE
            } else {
                CLUSTER_ROLE
            };
            let role = self.resources.get(&Id::new(
                kind,
                binding.namespace(),
                binding.object.text("roleRef.name"),
            ));
            let Some(role) = role.filter(|role| role.object.field("aggregationRule").is_null())
            else {
                return Answer::Unknown;
            };
            if role
                .object
                .list("rules")
                .iter()
                .any(|rule| read.is_allowed_by(Object::new(rule)))
            {
                let is_late =
                    |resource: &&Resource<'a>| by_step.is_some() && resource.step() > by_step;
                match [binding, role]
                    .into_iter()
                    .filter(is_late)
                    .collect::<Vec<_>>()
                {
                    late if late.is_empty() => return Answer::Allowed,
                    late => answer = Answer::AllowedLater(late),
                }
            }
        }
        answer
    }

    /// Those that name it, and those that name one of its groups.
    fn bindings_of(&self, account: &Resource<'a>) -> [Vec<&'a Resource<'a>>; 2] {
        let (namespace, name) = (account.namespace(), account.id.name.as_str());
        let of = |kind, name| self.bindings.get(&(kind, name)).into_iter().flatten();
        let direct = of("ServiceAccount", name).filter(|&&(binding, own)| {
            own == namespace
                || self.is_unplaced(account)
                || (self.is_unplaced(binding) && own == binding.namespace())
        });
        let (user, group) = (
            format!("system:serviceaccount:{namespace}:{name}"),
            format!("system:serviceaccounts:{namespace}"),
        );
        let groups = [
            group.as_str(),
            "system:serviceaccounts",
            "system:authenticated",
        ];
        [
            direct
                .chain(of("User", &user))
                .map(|&(binding, _)| binding)
                .collect(),
            groups
                .into_iter()
                .flat_map(|group| of("Group", group))
                .map(|&(binding, _)| binding)
                .collect(),
        ]
    }

    fn covers(&self, binding: &Resource<'a>, account: &Resource<'a>, read: &Read<'a>) -> bool {
        // The scope of a custom type is not always known, so only a built-in one counts.
        let is_global = read
            .known
            .is_some_and(|known| known.kind.is_built_in() && known.kind.is_cluster_scoped());
        match &read.namespace {
            _ if binding.kind() == CLUSTER_ROLE_BINDING => true,
            Some(namespace) if !is_global => {
                binding.namespace() == namespace
                    || self.is_unplaced(binding)
                    || (read.is_own_namespace && self.is_unplaced(account))
            }
            _ => false,
        }
    }

    /// It could be in any namespace.
    fn is_unplaced(&self, resource: &Resource<'a>) -> bool {
        !self.knows_namespace && !resource.names_namespace()
    }
}

impl Read<'_> {
    fn is_allowed_by(&self, rule: Object<'_>) -> bool {
        let any = |list: &str, fits: &dyn Fn(&str) -> bool| {
            rule.list(list)
                .iter()
                .filter_map(|item| item.as_str())
                .any(|item| item == "*" || fits(item))
        };
        let names = rule.list("resourceNames");
        let fits_type = match self.known {
            Some(Type {
                kind,
                plural: Some(plural),
            }) => {
                any("apiGroups", &|group| group == kind.group)
                    && any("resources", &|resource| resource == plural)
            }
            // Only its CRD could tell the plural.
            Some(Type { kind, plural: None }) => {
                let singular = kind.name.to_lowercase();
                let stem =
                    &singular[..singular.floor_char_boundary(singular.len().saturating_sub(2))];
                any("apiGroups", &|group| group == kind.group)
                    && any("resources", &|resource| resource.starts_with(stem))
            }
            None => any("apiGroups", &|group| match self.word.split_once('.') {
                Some((_, qualifier)) => qualifier.ends_with(group) && !group.is_empty(),
                None => !COMPLETE_GROUPS.contains(&group),
            }),
        };
        fits_type
            && any("verbs", &|verb| {
                verb == "list" || (verb == "get" && self.name.is_some())
            })
            && (names.is_empty()
                || self
                    .name
                    .as_ref()
                    .is_some_and(|name| names.iter().any(|allowed| allowed == name)))
    }

    /// `Role in shop that allows get, list and watch on jobs.batch`.
    pub fn role_that_allows(&self) -> String {
        let resource = match self.known {
            Some(Type { kind, plural }) => {
                let plural =
                    plural.map_or_else(|| usual_plural(&kind.name.to_lowercase()), String::from);
                format!("{plural}.{}", kind.group)
                    .trim_end_matches('.')
                    .into()
            }
            None => self.word.clone(),
        };
        let role = match &self.namespace {
            Some(_)
                if self
                    .known
                    .is_some_and(|known| known.kind.is_cluster_scoped()) =>
            {
                "ClusterRole".into()
            }
            Some(_) if self.is_own_namespace => "Role".into(),
            Some(namespace) => format!("Role in {namespace}"),
            None => "ClusterRole".into(),
        };
        format!("{role} that allows get, list and watch on {resource}")
    }
}

/// `read job/migrate in shop`.
impl fmt::Display for Read<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(formatter, "read {}/{name}", self.word)?,
            None => write!(formatter, "list {}", self.word)?,
        }
        match &self.namespace {
            None => formatter.write_str(" in all namespaces"),
            Some(_) if self.is_own_namespace => Ok(()),
            Some(namespace) => write!(formatter, " in {namespace}"),
        }
    }
}
