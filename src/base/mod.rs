//! What every other module uses: results, errors, text and secrets. Imports nothing of this crate.

pub mod duration;
pub mod exit;
pub mod file;
pub mod invalid;
pub mod pattern;
pub mod quote;
pub mod secret;
pub mod source;
pub mod text;
pub mod variable;
pub mod verdict;
