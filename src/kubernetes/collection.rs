//! The objects that a request is about, and their URLs.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::resource::ApiResource;
use crate::manifest::{Kind, ResourceType};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The objects of one type that are in a namespace and match some selectors.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Collection {
    /// Such as `v1` or `apps/v1`.
    pub api_version: String,
    pub plural: String,
    /// `None` for all namespaces, or for a type that has none.
    pub namespace: Option<String>,
    /// A label selector.
    pub labels: Option<String>,
    /// A field selector.
    pub fields: Option<String>,
}

impl Collection {
    /// All the objects of a type. The namespace is ignored if the type has none.
    pub fn of(resource: &ApiResource, namespace: Option<&str>) -> Self {
        Self {
            api_version: resource.api_version(),
            plural: resource.plural.clone(),
            namespace: namespace.filter(|_| resource.namespaced).map(Into::into),
            ..Self::default()
        }
    }

    /// All the objects of a built-in kind whose version is `v1`. This needs no discovery.
    pub fn built_in(kind: Kind<'_>, namespace: Option<&str>) -> Self {
        let resource_type = ResourceType::of(kind);
        let resource = ApiResource {
            group: kind.group.into(),
            version: "v1".into(),
            plural: resource_type.plural(),
            namespaced: !resource_type.is_cluster_scoped(),
            ..ApiResource::default()
        };
        Self::of(&resource, namespace)
    }

    /// Narrows it to the object of this name. A Role with `resourceNames` allows a list or a watch
    /// only in this form.
    pub fn only(&self, name: &str) -> Self {
        Self {
            labels: None,
            fields: Some(format!("metadata.name={name}")),
            ..self.clone()
        }
    }

    /// Whether its objects are of this built-in kind.
    pub fn is_of(&self, kind: Kind<'_>) -> bool {
        self.group().unwrap_or_default() == kind.group
            && self.plural == ResourceType::of(kind).plural()
    }

    pub(super) fn object_path(&self, name: &str) -> String {
        format!("{}/{}", self.path(), utf8_percent_encode(name, ESCAPED))
    }

    pub(super) fn path(&self) -> String {
        let root = match self.group() {
            Some(_) => "apis",
            None => "api",
        };
        let namespace = match &self.namespace {
            Some(name) => format!("/namespaces/{}", utf8_percent_encode(name, ESCAPED)),
            None => String::new(),
        };
        format!("/{root}/{}{namespace}/{}", self.api_version, self.plural)
    }

    /// The path with the selectors, and with those of `parameters` that are not empty.
    pub(super) fn query_path(&self, parameters: &[(&str, &str)]) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        if let Some(labels) = &self.labels {
            query.append_pair("labelSelector", labels);
        }
        if let Some(fields) = &self.fields {
            query.append_pair("fieldSelector", fields);
        }
        query.extend_pairs(parameters.iter().filter(|(_, value)| !value.is_empty()));
        format!("{}?{}", self.path(), query.finish())
    }

    /// Words for a message, such as ` in namespace prod`. They are empty if there is no namespace.
    pub fn place(&self) -> String {
        match &self.namespace {
            Some(name) => format!(" in namespace {name}"),
            None => String::new(),
        }
    }

    /// `None` for the core group.
    pub(super) fn group(&self) -> Option<&str> {
        self.api_version.split_once('/').map(|(group, _)| group)
    }
}

/// Names it as a Role would: `deployments.apps in namespace prod`.
impl fmt::Display for Collection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.plural)?;
        if let Some(group) = self.group() {
            write!(formatter, ".{group}")?;
        }
        formatter.write_str(&self.place())
    }
}
