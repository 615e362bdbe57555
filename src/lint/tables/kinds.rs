//! The built-in kinds that manifests hold or wait for, and the order of kinds within a step.

use crate::lint::kinds::{Kind, RBAC, kind};
use crate::lint::step::Engine;

pub struct BuiltIn {
    pub kind: Kind<'static>,
    pub plural: &'static str,
    pub short: Option<&'static str>,
    pub is_cluster_scoped: bool,
}

const fn namespaced(
    group: &'static str,
    name: &'static str,
    plural: &'static str,
    short: &'static str,
) -> BuiltIn {
    let short = if short.is_empty() { None } else { Some(short) };
    BuiltIn {
        kind: kind(group, name),
        plural,
        short,
        is_cluster_scoped: false,
    }
}

const fn global(
    group: &'static str,
    name: &'static str,
    plural: &'static str,
    short: &'static str,
) -> BuiltIn {
    BuiltIn {
        is_cluster_scoped: true,
        ..namespaced(group, name, plural, short)
    }
}

/// The groups of which `BUILT_IN` has every kind that one could wait for.
pub const COMPLETE_GROUPS: [&str; 3] = ["", "apps", "batch"];

pub const BUILT_IN: &[BuiltIn] = &[
    namespaced("", "ConfigMap", "configmaps", "cm"),
    namespaced("", "Endpoints", "endpoints", "ep"),
    namespaced("", "Event", "events", "ev"),
    namespaced("", "LimitRange", "limitranges", "limits"),
    namespaced("", "PersistentVolumeClaim", "persistentvolumeclaims", "pvc"),
    namespaced("", "Pod", "pods", "po"),
    namespaced("", "PodTemplate", "podtemplates", ""),
    namespaced("", "ReplicationController", "replicationcontrollers", "rc"),
    namespaced("", "ResourceQuota", "resourcequotas", "quota"),
    namespaced("", "Secret", "secrets", ""),
    namespaced("", "Service", "services", "svc"),
    namespaced("", "ServiceAccount", "serviceaccounts", "sa"),
    global("", "ComponentStatus", "componentstatuses", "cs"),
    global("", "Namespace", "namespaces", "ns"),
    global("", "Node", "nodes", "no"),
    global("", "PersistentVolume", "persistentvolumes", "pv"),
    namespaced("apps", "ControllerRevision", "controllerrevisions", ""),
    namespaced("apps", "DaemonSet", "daemonsets", "ds"),
    namespaced("apps", "Deployment", "deployments", "deploy"),
    namespaced("apps", "ReplicaSet", "replicasets", "rs"),
    namespaced("apps", "StatefulSet", "statefulsets", "sts"),
    namespaced("batch", "CronJob", "cronjobs", "cj"),
    namespaced("batch", "Job", "jobs", ""),
    namespaced(
        "autoscaling",
        "HorizontalPodAutoscaler",
        "horizontalpodautoscalers",
        "hpa",
    ),
    namespaced("discovery.k8s.io", "EndpointSlice", "endpointslices", ""),
    namespaced("networking.k8s.io", "Ingress", "ingresses", "ing"),
    namespaced(RBAC, "Role", "roles", ""),
    namespaced(RBAC, "RoleBinding", "rolebindings", ""),
    global(RBAC, "ClusterRole", "clusterroles", ""),
    global(RBAC, "ClusterRoleBinding", "clusterrolebindings", ""),
    global(
        "admissionregistration.k8s.io",
        "MutatingWebhookConfiguration",
        "mutatingwebhookconfigurations",
        "",
    ),
    global(
        "admissionregistration.k8s.io",
        "ValidatingWebhookConfiguration",
        "validatingwebhookconfigurations",
        "",
    ),
    global(
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        "customresourcedefinitions",
        "crd",
    ),
    global("apiregistration.k8s.io", "APIService", "apiservices", ""),
    global("networking.k8s.io", "IngressClass", "ingressclasses", ""),
    global(
        "scheduling.k8s.io",
        "PriorityClass",
        "priorityclasses",
        "pc",
    ),
    global("storage.k8s.io", "StorageClass", "storageclasses", "sc"),
];

/// The engines share this order, and put any other kind last.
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

pub fn apply_rank(kind: &str, engine: Engine) -> usize {
    if kind == "PriorityClass" && engine != Engine::Argocd {
        return 0;
    }
    1 + APPLY_ORDER
        .iter()
        .position(|&listed| listed == kind)
        .unwrap_or(APPLY_ORDER.len())
}
