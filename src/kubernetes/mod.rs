//! Talking to a Kubernetes API server. kube supplies the kubeconfig and the connection. Its
//! watcher is not used: it retries by itself and hides a lost connection.

mod answer;
mod api;
mod cached;
mod client;
mod cluster;
mod collection;
mod digest;
mod discovery;
mod error;
mod kubeconfig;
mod plugin;
mod splitter;
mod watch;

pub use self::api::Api;
pub use self::cached::Cached;
pub use self::cluster::{Cluster, ClusterArgs};
pub use self::collection::Collection;
pub use self::digest::Digest;
pub use self::discovery::{Discovery, Resource};
pub use self::error::ApiError;
pub use self::watch::Change;
