//! How well-known storage classes bind a claim. A StorageClass in the input overrules this.

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Immediate,
    WaitForFirstConsumer,
}

const WAIT_FOR_FIRST_CONSUMER: [&str; 13] = [
    // EKS and OpenShift on AWS
    "gp2",
    "gp2-csi",
    "gp3",
    "gp3-csi",
    // GKE and OpenShift on GCP
    "premium-rwo",
    "standard-csi",
    "standard-rwo",
    // AKS
    "managed-csi",
    "managed-csi-premium",
    "managed-premium",
    // k3s, OpenEBS and Hetzner
    "local-path",
    "openebs-hostpath",
    "hcloud-volumes",
];

/// Parts of the names of classes for network storage, which is not tied to a node.
const IMMEDIATE: [&str; 6] = ["azurefile", "ceph", "efs", "longhorn", "nfs", "rook"];

pub fn binding_of(class: &str) -> Option<Binding> {
    if WAIT_FOR_FIRST_CONSUMER.contains(&class) {
        return Some(Binding::WaitForFirstConsumer);
    }
    IMMEDIATE
        .iter()
        .any(|part| class.contains(part))
        .then_some(Binding::Immediate)
}
