//! What the input's RBAC lets a ServiceAccount read. A doubt is settled in favour of the gate.

use std::collections::HashMap;
use std::fmt;

use crate::lint::order::{Order, Precedence};
use crate::lint::resource::{Resource, Resources};
use crate::manifest::kinds::{CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING};
use crate::manifest::rights::rule_allows;
use crate::manifest::{Catalogue, Namespaces, Object, ObjectQuery, ResourceType};

/// One read that a gate makes: of one object, or else a list of a type.
pub struct ApiRead<'a> {
    /// The type, as the gate spells it.
    word: String,
    /// `None` if that word is not known.
    resource_type: Option<ResourceType<'a>>,
    name: Option<String>,
    /// `None` for all namespaces.
    pub namespace: Option<String>,
    /// The namespace is that of the gate's Pod.
    is_own_namespace: bool,
}

/// Whether an account may make a read.
pub enum Permission<'a> {
    Allowed,
    /// Only by these, a binding or its role or both, which come too late.
    AllowedLater(Vec<&'a Resource<'a>>),
    Denied,
    /// The account has a role that is not in the input, or an aggregated ClusterRole.
    Unknown,
    /// No binding of the input names the account, so its own may be elsewhere.
    Unbound,
}

/// The bindings of the input, by their subjects.
pub struct Rbac<'a> {
    resources: &'a Resources<'a>,
    order: Order<'a>,
    /// By the kind and the name of the subject.
    bindings: HashMap<(&'a str, &'a str), Vec<BoundSubject<'a>>>,
}

/// One subject of a binding.
struct BoundSubject<'a> {
    binding: &'a Resource<'a>,
    /// The subject's namespace, which matters only for a ServiceAccount.
    namespace: &'a str,
}

impl<'a> Rbac<'a> {
    pub fn new(resources: &'a Resources<'a>, order: Order<'a>) -> Self {
        let mut bindings: HashMap<_, Vec<_>> = HashMap::new();
        let is_binding = |resource: &&Resource<'a>| {
            matches!(resource.kind(), ROLE_BINDING | CLUSTER_ROLE_BINDING)
        };
        for binding in resources.all.iter().filter(is_binding) {
            for subject in binding.object.list("subjects").iter().map(Object::new) {
                let namespace = match subject.text("namespace") {
                    "" => binding.namespace(),
                    named => named,
                };
                let key = (subject.kind(), subject.text("name"));
                bindings
                    .entry(key)
                    .or_default()
                    .push(BoundSubject { binding, namespace });
            }
        }
        Self {
            resources,
            order,
            bindings,
        }
    }

    /// If `in_time_for` is given, only the RBAC that is applied no later than that object is in
    /// time.
    pub fn ask(
        &self,
        account: &Resource<'a>,
        read: &ApiRead<'a>,
        in_time_for: Option<&Resource<'a>>,
    ) -> Permission<'a> {
        let own = self.bindings_of(account);
        let mut permission = if own.is_empty() {
            Permission::Unbound
        } else {
            Permission::Denied
        };
        for binding in own.into_iter().chain(self.bindings_of_groups(account)) {
            if !self.covers(binding, account, read) {
                continue;
            }
            let Some(role) = self.role_of(binding) else {
                return Permission::Unknown;
            };
            if !role
                .object
                .list("rules")
                .iter()
                .any(|rule| read.is_allowed_by(Object::new(rule)))
            {
                continue;
            }
            let is_late = |resource: &&Resource<'a>| {
                in_time_for
                    .is_some_and(|gate| self.order.applied(resource, gate) == Precedence::After)
            };
            let late: Vec<&Resource<'a>> = [binding, role].into_iter().filter(is_late).collect();
            if late.is_empty() {
                return Permission::Allowed;
            }
            permission = Permission::AllowedLater(late);
        }
        permission
    }

    /// The bindings that name the account, as a ServiceAccount or as a User.
    fn bindings_of(&self, account: &Resource<'a>) -> Vec<&'a Resource<'a>> {
        let namespace = account.namespace();
        let name = &account.id.name;
        let may_be_account = |subject: &&BoundSubject<'a>| {
            let follows_binding = self.resources.is_unplaced(subject.binding)
                && subject.namespace == subject.binding.namespace();
            subject.namespace == namespace || self.resources.is_unplaced(account) || follows_binding
        };
        let user = format!("system:serviceaccount:{namespace}:{name}");
        let as_account = self
            .subjects("ServiceAccount", name)
            .iter()
            .filter(may_be_account);
        as_account
            .chain(self.subjects("User", &user))
            .map(|subject| subject.binding)
            .collect()
    }

    fn bindings_of_groups(&self, account: &Resource<'a>) -> Vec<&'a Resource<'a>> {
        let of_namespace = format!("system:serviceaccounts:{}", account.namespace());
        let groups = [
            of_namespace.as_str(),
            "system:serviceaccounts",
            "system:authenticated",
        ];
        groups
            .into_iter()
            .flat_map(|group| self.subjects("Group", group))
            .map(|subject| subject.binding)
            .collect()
    }

    fn subjects<'s>(&'s self, kind: &'s str, name: &'s str) -> &'s [BoundSubject<'a>] {
        self.bindings.get(&(kind, name)).map_or(&[], Vec::as_slice)
    }

    /// `None` if the input does not hold the role's rules.
    fn role_of(&self, binding: &Resource<'a>) -> Option<&'a Resource<'a>> {
        let kind = if binding.object.text("roleRef.kind") == ROLE.name {
            ROLE
        } else {
            CLUSTER_ROLE
        };
        let role = self.resources.find(
            kind,
            binding.namespace(),
            binding.object.text("roleRef.name"),
        )?;
        role.object
            .field("aggregationRule")
            .is_null()
            .then_some(role)
    }

    /// Whether the binding may apply where the read is made.
    fn covers(&self, binding: &Resource<'a>, account: &Resource<'a>, read: &ApiRead<'a>) -> bool {
        if binding.kind() == CLUSTER_ROLE_BINDING {
            return true;
        }
        // A scope that is only guessed must not lead to an error.
        let is_cluster_scoped = read
            .resource_type
            .is_some_and(|found| found.known_scope.is_some() && found.is_cluster_scoped());
        let Some(namespace) = read.namespace.as_ref().filter(|_| !is_cluster_scoped) else {
            return false;
        };
        binding.namespace() == namespace
            || self.resources.is_unplaced(binding)
            || (read.is_own_namespace && self.resources.is_unplaced(account))
    }
}

impl<'a> ApiRead<'a> {
    /// `own_namespace` is that of the gate's Pod.
    pub fn new(query: &ObjectQuery, own_namespace: &str, catalogue: &Catalogue<'a>) -> Self {
        let namespace = match &query.namespaces {
            Namespaces::Own => Some(own_namespace),
            Namespaces::Named(namespace) => Some(namespace.as_str()),
            Namespaces::All => None,
        };
        Self {
            word: query.type_word.clone(),
            resource_type: catalogue.find(&query.type_word),
            name: query.name.clone(),
            namespace: namespace.map(String::from),
            is_own_namespace: namespace == Some(own_namespace),
        }
    }

    /// `Role in shop that allows get, list and watch on jobs.batch`.
    pub fn role_that_allows(&self) -> String {
        let is_cluster_scoped = self
            .resource_type
            .is_some_and(|found| found.is_cluster_scoped());
        let role = match self.namespace.as_ref().filter(|_| !is_cluster_scoped) {
            None => "ClusterRole".into(),
            Some(_) if self.is_own_namespace => "Role".into(),
            Some(namespace) => format!("Role in {namespace}"),
        };
        let resource = self
            .resource_type
            .map_or_else(|| self.word.clone(), |found| found.qualified_name());
        format!("{role} that allows get, list and watch on {resource}")
    }

    fn is_allowed_by(&self, rule: Object<'_>) -> bool {
        rule_allows(rule, &self.word, self.resource_type, self.name.as_deref())
    }
}

/// `read job/migrate in shop`.
impl fmt::Display for ApiRead<'_> {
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
