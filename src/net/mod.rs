//! Reaching a server: names, sockets, TLS, HTTP, and what their errors mean.

pub mod dns;
mod endpoint;
mod failure;
pub mod http;
mod limit;
mod lookup;
pub mod progress;
mod socket;
pub mod syntax;
pub mod tls;

pub use self::endpoint::Endpoint;
pub use self::failure::{causes, classify, closed};
pub use self::limit::READ_LIMIT;
pub use self::lookup::{Family, resolve};
pub use self::socket::{Connection, connect_any, send};
