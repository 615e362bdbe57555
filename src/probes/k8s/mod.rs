//! Kubernetes objects.

mod args;
mod causes;
mod conclusion;
mod criteria;
mod endpoints;
mod gate;
mod history;
mod judge;
mod kubectl;
mod listing;
mod members;
mod reader;
mod scripts;
mod subject;
mod view;
mod want;
mod watcher;

pub use self::args::K8sArgs;
