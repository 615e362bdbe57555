//! The probe `k8s-condition`, which waits for Kubernetes objects.

mod args;
mod causes;
mod conclusion;
mod context;
mod criteria;
mod endpoints;
mod gate;
mod history;
mod judge;
mod kubectl;
mod members;
mod optional_reads;
mod reading;
mod scripts;
mod sharing;
mod subject;
mod updates;
mod view;
mod want;
mod watcher;

pub use self::args::K8sArgs;
use self::gate::K8sGateOptions;

impl From<K8sArgs> for K8sGateOptions {
    fn from(mut args: K8sArgs) -> Self {
        Self {
            selects: args.selects(),
            namespace: args.namespace,
            all_namespaces: args.all_namespaces,
            labels: args.selector.pop(),
            fields: args.field_selector.pop(),
            min: args.min,
            only_latest: args.latest,
            allow_missing: args.allow_missing,
            scripts: args.scripts,
            cluster: args.cluster,
            overrides: args.overrides,
        }
    }
}
