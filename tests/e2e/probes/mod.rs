mod client_flags;
mod connection_strings;
#[cfg(feature = "servers")]
mod curl;
#[cfg(feature = "servers")]
mod dig;
#[cfg(feature = "servers")]
mod dns;
mod exec;
mod file;
mod grpc;
#[cfg(feature = "servers")]
mod grpc_health_probe;
mod http;
mod http_answers;
#[cfg(feature = "servers")]
mod kafka;
mod lists;
#[cfg(feature = "servers")]
mod mongodb;
#[cfg(feature = "servers")]
mod mysql;
#[cfg(feature = "servers")]
mod names;
#[cfg(feature = "servers")]
mod postgres;
#[cfg(feature = "servers")]
mod rabbitmq;
#[cfg(feature = "servers")]
mod recipes;
#[cfg(feature = "servers")]
mod redis;
mod tcp;
