//! The probes. Each has its arguments and makes one attempt.

mod dns;
mod exec;
mod file;
#[cfg(feature = "grpc")]
mod grpc;
mod http;
mod k8s;
#[cfg(feature = "kafka")]
pub mod kafka;
#[cfg(feature = "mongodb")]
pub mod mongodb;
#[cfg(feature = "mysql")]
mod mysql;
mod postgres;
#[cfg(feature = "rabbitmq")]
mod rabbitmq;
#[cfg(feature = "redis")]
mod redis;
mod shared;
mod tcp;

pub use self::shared::{Subcommand, list};

/// In the order of the help.
pub const REGISTRY: &[Subcommand] = &[
    Subcommand::of::<postgres::Args>("postgres"),
    Subcommand::of::<http::Args>("http"),
    Subcommand::of::<k8s::Args>("k8s-condition"),
    Subcommand::of::<tcp::Args>("tcp"),
    Subcommand::of::<dns::Args>("dns"),
    Subcommand::of::<file::Args>("file"),
    Subcommand::of::<exec::Args>("exec"),
    #[cfg(feature = "redis")]
    Subcommand::of::<redis::Args>("redis"),
    #[cfg(feature = "mysql")]
    Subcommand::of::<mysql::Args>("mysql"),
    #[cfg(feature = "grpc")]
    Subcommand::of::<grpc::Args>("grpc"),
    #[cfg(feature = "kafka")]
    Subcommand::of::<kafka::Args>("kafka"),
    #[cfg(feature = "rabbitmq")]
    Subcommand::of::<rabbitmq::Args>("rabbitmq"),
    #[cfg(feature = "mongodb")]
    Subcommand::of::<mongodb::Args>("mongodb"),
];

pub fn find(name: &str) -> Option<&'static Subcommand> {
    REGISTRY.iter().find(|probe| probe.name == name)
}
