//! Referring to objects as a user does, before a cluster or a catalogue has resolved the type.

/// Kubernetes objects, as kubectl's arguments name them.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectQuery {
    /// As it was typed, such as `deploy` or `certificates.cert-manager.io`.
    pub type_word: String,
    pub namespaces: Namespaces,
    /// `None` for a selection.
    pub name: Option<String>,
    /// A selection's label selector.
    pub labels: Option<String>,
}

/// Where objects are looked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Namespaces {
    /// In the namespace of whoever asks, such as that of a gate's Pod.
    Own,
    Named(String),
    All,
}
