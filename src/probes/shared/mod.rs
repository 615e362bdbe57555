//! What several probes use.

mod client_flags;
#[cfg(any(feature = "kafka", feature = "mongodb"))]
pub mod cluster;
pub mod database;
pub mod header;
pub mod line_break;
pub mod list;
#[cfg(any(feature = "kafka", feature = "mongodb", feature = "rabbitmq"))]
pub mod login;
pub mod pasted;
#[cfg(any(feature = "kafka", feature = "mongodb"))]
pub mod scram;
pub mod sql;
mod subcommand;
mod target_flag;
#[cfg(any(feature = "kafka", feature = "mongodb", feature = "rabbitmq"))]
pub mod wire;

pub use self::client_flags::ClientFlags;
pub use self::subcommand::{ProbeArgs, Subcommand};
pub use self::target_flag::as_target;
