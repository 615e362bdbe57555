//! Talking to a Kubernetes API server. kube supplies the credentials and the connection. Its
//! watcher is not used: it retries by itself and hides a lost connection.

mod api;
mod client;
mod cluster;
mod collection;
mod discovery;
mod error;
mod watch;

pub use self::api::{Api, not_understood};
pub use self::cluster::{Cluster, ClusterArgs};
pub use self::collection::Collection;
pub use self::discovery::{Discovery, Resource};
pub use self::error::ApiError;
pub use self::watch::Change;
