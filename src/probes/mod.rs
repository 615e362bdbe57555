//! The probes. Each has its arguments and makes one attempt.

mod dns;
mod exec;
mod file;
mod grpc;
mod http;
mod k8s;
pub mod kafka;
pub mod mongodb;
mod mysql;
mod postgres;
mod rabbitmq;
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
    Subcommand::of::<redis::Args>("redis"),
    Subcommand::of::<mysql::Args>("mysql"),
    Subcommand::of::<grpc::Args>("grpc"),
    Subcommand::of::<kafka::Args>("kafka"),
    Subcommand::of::<rabbitmq::Args>("rabbitmq"),
    Subcommand::of::<mongodb::Args>("mongodb"),
];

pub fn find(name: &str) -> Option<&'static Subcommand> {
    REGISTRY.iter().find(|probe| probe.name == name)
}
