//! What several probes use.

pub mod database;
pub mod header;
pub mod line_break;
pub mod sql;
mod subcommand;

pub use self::subcommand::{ProbeArgs, Subcommand};
