//! The programs that apply manifests, and the order in which they apply the kinds of one step.

use std::fmt;

use super::kinds::{Kind, PRIORITY_CLASS};

/// The program that applies a set of manifests.
// A doc comment on a variant would become help text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, clap::ValueEnum)]
pub enum Installer {
    Argocd,
    Helm,
    HelmWait,
}

/// Argo CD and Helm share this order, and put any other kind last. They ignore the group.
const APPLY_ORDER: [&str; 30] = [
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
];

impl Installer {
    /// The word for one run of it: `sync` or `install`.
    pub fn run_noun(self) -> &'static str {
        match self {
            Self::Argocd => "sync",
            Self::Helm | Self::HelmWait => "install",
        }
    }

    /// Within a step, a kind of a lower rank is applied earlier.
    pub fn kind_rank(self, kind: Kind<'_>) -> usize {
        // Only Helm knows PriorityClass, and puts it first.
        if self != Self::Argocd && kind.name == PRIORITY_CLASS.name {
            return 0;
        }
        let position = APPLY_ORDER.iter().position(|&name| name == kind.name);
        1 + position.unwrap_or(APPLY_ORDER.len())
    }
}

impl fmt::Display for Installer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Argocd => "Argo CD",
            Self::Helm => "Helm",
            Self::HelmWait => "helm --wait",
        })
    }
}
