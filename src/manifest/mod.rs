//! Kubernetes objects as data, and the vocabulary for them: kinds, identity, rights, hooks and
//! steps. Nothing here touches the network.

#[allow(dead_code)]
mod built_in;
#[allow(dead_code)]
mod catalogue;
mod condition;
mod documents;
#[allow(dead_code)]
mod field_path;
mod fields;
#[allow(dead_code)]
pub mod hooks;
#[allow(dead_code)]
mod identity;
#[allow(dead_code)]
mod installer;
#[allow(dead_code)]
pub mod kinds;
mod name;
mod object;
#[allow(dead_code)]
mod origin;
mod outline;
mod parse;
mod read;
#[allow(dead_code)]
mod resource_type;
#[allow(dead_code)]
pub mod rights;
mod scalars;
#[allow(dead_code)]
mod step;
#[cfg(test)]
mod tests;

pub use self::condition::Condition;
pub use self::documents::{SIZE_LIMIT, documents, with_words_quoted};
pub use self::fields::{Fields, FieldsError};
pub use self::identity::Key;
pub use self::name::{check_name, namespace};
pub use self::object::Object;
pub use self::parse::parse;
#[cfg(any(fuzzing, test))]
pub use self::read::read_from_text;
pub use self::read::{Manifest, read};
#[allow(unused_imports)]
pub use self::{
    catalogue::Catalogue,
    field_path::FieldPath,
    hooks::Phase,
    identity::ObjectId,
    installer::Installer,
    kinds::Kind,
    name::MAX_NAME_BYTES,
    resource_type::ResourceType,
    scalars::scalar,
    step::{Placement, Step},
};
