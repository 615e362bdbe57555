//! Outside judges. In each state of a server, its real client does an application's work beside the
//! gate. The gate may open only where the client succeeds, and must where it does, unless the
//! probe's page lists that state as a deliberate difference. `comparison` is the harness.

mod http;
mod kafka;
mod mongodb;
mod mysql;
mod pasted;
mod postgres;
mod rabbitmq;
mod redis;
