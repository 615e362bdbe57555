//! A type of object, as a live cluster serves it.

use crate::manifest::Kind;

/// One version of a type, as the API server's discovery describes it.
#[derive(Clone, Debug, Default)]
pub struct ApiResource {
    /// Empty for the core group.
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    /// These include the singular.
    pub(super) short_names: Vec<String>,
    pub(super) categories: Vec<String>,
}

impl ApiResource {
    /// The kind together with its group.
    pub fn group_kind(&self) -> Kind<'_> {
        Kind::new(&self.group, &self.kind)
    }

    /// Whether both are versions of the same type.
    pub fn is_same_type(&self, other: &Self) -> bool {
        self.group == other.group && self.plural == other.plural
    }

    /// The `apiVersion` of its objects, such as `v1` or `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }
}
