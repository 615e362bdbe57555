//! A set of objects, and its URLs.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone, Default)]
pub struct Collection {
    /// `v1`, or `apps/v1`.
    pub api_version: String,
    pub plural: String,
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
}

impl Collection {
    pub fn core(plural: &str, namespace: &str) -> Self {
        Self {
            api_version: "v1".into(),
            plural: plural.into(),
            namespace: Some(namespace.into()),
            ..Self::default()
        }
    }

    /// Only the object of this name. A Role with `resourceNames` allows list and watch only so.
    pub fn only(&self, name: &str) -> Self {
        Self {
            labels: None,
            fields: Some(format!("metadata.name={name}")),
            ..self.clone()
        }
    }

    pub fn object_path(&self, name: &str) -> String {
        format!("{}/{}", self.path(), utf8_percent_encode(name, ESCAPED))
    }

    pub fn path(&self) -> String {
        let root = if self.api_version.contains('/') {
            "apis"
        } else {
            "api"
        };
        let namespace = self
            .namespace
            .as_ref()
            .map(|name| format!("/namespaces/{}", utf8_percent_encode(name, ESCAPED)));
        format!(
            "/{root}/{}{}/{}",
            self.api_version,
            namespace.unwrap_or_default(),
            self.plural
        )
    }

    /// With the selectors, and with these further parameters.
    pub fn query_path(&self, parameters: &[(&str, &str)]) -> String {
        let selectors = [
            ("labelSelector", &self.labels),
            ("fieldSelector", &self.fields),
        ];
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(
                selectors
                    .iter()
                    .filter_map(|(name, selector)| Some((name, selector.as_ref()?))),
            )
            .extend_pairs(parameters.iter().filter(|(_, value)| !value.is_empty()))
            .finish();
        format!("{}?{query}", self.path())
    }

    /// ` in namespace prod`, or nothing.
    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map(|name| format!(" in namespace {name}"))
            .unwrap_or_default()
    }
}

/// As a Role would name it: `deployments.apps in namespace prod`.
impl fmt::Display for Collection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = self
            .api_version
            .split_once('/')
            .map(|(group, _)| format!(".{group}"));
        write!(
            formatter,
            "{}{}{}",
            self.plural,
            group.unwrap_or_default(),
            self.place()
        )
    }
}
