//! What several probes use.

mod client_flags;
pub mod cluster;
pub mod database;
pub mod header;
pub mod line_break;
pub mod list;
pub mod login;
pub mod pasted;
pub mod scram;
pub mod sql;
mod subcommand;
mod target_flag;
pub mod wire;

pub use self::client_flags::ClientFlags;
pub use self::subcommand::{ProbeArgs, Subcommand};
pub use self::target_flag::as_target;
