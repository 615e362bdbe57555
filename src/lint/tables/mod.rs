//! What the linter knows of Kubernetes and of common operators, as data.

pub mod kinds;
pub mod providers;
pub mod references;
pub mod storage;
