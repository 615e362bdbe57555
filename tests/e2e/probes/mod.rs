mod connection_strings;
#[cfg(feature = "servers")]
mod dns;
mod exec;
mod file;
mod grpc;
mod http;
mod lists;
#[cfg(feature = "servers")]
mod mysql;
#[cfg(feature = "servers")]
mod names;
#[cfg(feature = "servers")]
mod postgres;
#[cfg(feature = "servers")]
mod redis;
mod tcp;
