//! Kubernetes objects as data: parsing them, and reading their fields. Touches no network.

mod name;
mod object;
mod parse;

pub use self::name::check_name;
pub use self::object::{Condition, Object};
pub use self::parse::{SIZE_LIMIT, documents, parse};
