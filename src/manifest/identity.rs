//! Telling one object from another.

use std::fmt;

use super::kinds::Kind;
use super::name::MAX_NAME_BYTES;
use super::object::Object;
use super::resource_type::ResourceType;
use crate::base::text::cut;

/// Identifies an object among all those of a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId<'a> {
    pub kind: Kind<'a>,
    /// Empty for a cluster-scoped kind.
    pub namespace: String,
    pub name: String,
}

impl<'a> ObjectId<'a> {
    /// The namespace is dropped if the type has none, as the API server drops it.
    pub fn new(resource_type: ResourceType<'a>, namespace: &str, name: &str) -> Self {
        let namespace = if resource_type.is_cluster_scoped() {
            ""
        } else {
            namespace
        };
        Self {
            kind: resource_type.kind,
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

/// `Secret db`.
impl fmt::Display for ObjectId<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = cut(self.kind.name, MAX_NAME_BYTES);
        let name = cut(&self.name, MAX_NAME_BYTES);
        write!(formatter, "{kind} {name}")
    }
}

/// Identifies an object among those of one kind, as the API server sent them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn of(object: Object<'_>) -> Self {
        Self {
            namespace: object.text("metadata.namespace").into(),
            name: object.name().into(),
        }
    }
}
