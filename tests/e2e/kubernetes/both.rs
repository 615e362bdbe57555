//! Giving one call to both `kubectl wait` and `waitfor`.

use crate::comparison::{Client, Judge};
use crate::support::namespace::Namespace;

/// Both are the administrator, unless a case sets `KUBECONFIG`. Neither waits.
pub fn kubectl_wait(namespace: &Namespace<'_>) -> Judge {
    let mut kubectl = namespace.cluster.kubectl(&namespace.name);
    kubectl.args(["wait", "--timeout=0"]);
    Judge::new(Client::of(kubectl), "--once k8s").env("KUBECONFIG", &namespace.kubeconfig())
}
