//! Kubernetes objects as data: parsing them, and reading their fields. Touches no network.

mod fields;
mod name;
mod object;
mod parse;
mod read;

pub use self::fields::{Fields, FieldsError};
pub use self::name::{check_name, namespace};
pub use self::object::{Condition, Key, Object};
pub use self::parse::{SIZE_LIMIT, documents, parse, with_words_quoted};
#[cfg(any(fuzzing, test))]
pub use self::read::read_from_text;
pub use self::read::{Manifest, read};
