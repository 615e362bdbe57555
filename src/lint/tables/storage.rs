//! How well-known storage classes bind a claim. A StorageClass in the input overrules this.

/// A StorageClass's `volumeBindingMode`.
#[derive(Clone, Copy, PartialEq)]
pub enum BindingMode {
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

/// `None` if the name of the class does not tell.
pub fn binding_mode_of(class: &str) -> Option<BindingMode> {
    if WAIT_FOR_FIRST_CONSUMER.contains(&class) {
        return Some(BindingMode::WaitForFirstConsumer);
    }
    IMMEDIATE
        .iter()
        .any(|part| class.contains(part))
        .then_some(BindingMode::Immediate)
}
