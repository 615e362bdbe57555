//! Talking to a Kubernetes API server. kube supplies the kubeconfig's types and the headers of a request. Its
//! watcher is not used: it retries by itself and hides a lost connection.

mod answer;
mod api;
mod args;
mod cached;
mod cluster;
mod collection;
mod digest;
mod discovery;
mod error;
mod kubeconfig;
mod pem;
mod plugin;
mod proxy;
mod settings;
mod shared;
mod splitter;
mod transport;
mod watch;

pub use self::api::Api;
pub use self::args::{ClusterArgs, KubeconfigOverrides};
pub use self::cached::Cached;
pub use self::cluster::Cluster;
pub use self::collection::Collection;
pub use self::digest::Digest;
pub use self::discovery::Resource;
pub use self::error::ApiError;
pub use self::plugin::Plugin;
pub use self::watch::Change;
