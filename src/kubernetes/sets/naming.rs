//! Telling which reader an object is for.

use crate::kubernetes::collection::Collection;
use crate::kubernetes::digest::{Digest, parse_fields};
use crate::manifest::Fields;

/// Where an object has the name by which a reader asks for it.
#[derive(Clone, Copy)]
pub enum Naming {
    /// In `metadata.name`.
    OwnName,
    /// In this label, as an EndpointSlice has its Service's. Several objects may share the name. If
    /// the label is changed, the earlier reader learns of that only by its next read.
    Label(&'static str),
}

/// What was made of an object, with the name that it was asked for by.
pub(super) struct NamedOutput<T> {
    pub name: String,
    pub output: T,
}

impl Naming {
    /// Narrows `collection` to the objects that go by this name.
    pub fn select(self, collection: &Collection, name: &str) -> Collection {
        match self {
            Self::OwnName => collection.only(name),
            Self::Label(label) => Collection {
                labels: Some(format!("{label}={name}")),
                ..collection.clone()
            },
        }
    }

    /// Applies `digest` to the objects whose name is wanted. Of the others, nothing else is parsed.
    pub(super) fn filter<T: Send + 'static>(
        self,
        digest: &Digest<T>,
        is_wanted: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Digest<Option<NamedOutput<T>>> {
        let path = match self {
            Self::OwnName => vec!["metadata", "name"],
            Self::Label(label) => vec!["metadata", "labels", label],
        };
        let mut name_field = Fields::of([]);
        name_field.add(path.clone());
        digest.wrapped(move |digest, json| {
            let object = parse_fields(&name_field, json)?;
            let name = path.iter().fold(&object, |value, member| &value[member]);
            match name.as_str() {
                Some(name) if is_wanted(name) => Ok(Some(NamedOutput {
                    name: name.to_owned(),
                    output: digest.apply(json)?,
                })),
                _ => Ok(None),
            }
        })
    }
}
