//! Kinds that Argo CD's check does not call Healthy while something that they point at is missing.

use crate::lint::kinds::{Kind, SERVICE, kind};

pub struct Reference {
    pub kind: Kind<'static>,
    /// To the `{kind, name}` entries. A list on the way stands for each of its items.
    pub path: &'static str,
    /// For an entry that leaves out its group or its kind.
    pub default: Kind<'static>,
    /// It is Healthy once any one of the entries is there.
    pub one_is_enough: bool,
    /// Degraded, which fails the sync. Otherwise it stays Progressing.
    pub degrades: bool,
}

const GATEWAY_API: &str = "gateway.networking.k8s.io";

const fn degrades(kind: Kind<'static>, path: &'static str, default: Kind<'static>) -> Reference {
    Reference {
        kind,
        path,
        default,
        one_is_enough: false,
        degrades: true,
    }
}

const fn parents(route: &'static str) -> Reference {
    Reference {
        kind: kind(GATEWAY_API, route),
        path: "spec.parentRefs",
        default: kind(GATEWAY_API, "Gateway"),
        one_is_enough: true,
        degrades: false,
    }
}

pub const REFERENCES: &[Reference] = &[
    degrades(
        kind(GATEWAY_API, "HTTPRoute"),
        "spec.rules.backendRefs",
        SERVICE,
    ),
    degrades(
        kind(GATEWAY_API, "GRPCRoute"),
        "spec.rules.backendRefs",
        SERVICE,
    ),
    parents("HTTPRoute"),
    parents("GRPCRoute"),
    degrades(
        kind("autoscaling", "HorizontalPodAutoscaler"),
        "spec.scaleTargetRef",
        kind("apps", "Deployment"),
    ),
    degrades(
        kind("external-secrets.io", "ExternalSecret"),
        "spec.secretStoreRef",
        kind("external-secrets.io", "SecretStore"),
    ),
    Reference {
        degrades: false,
        ..degrades(
            kind("cert-manager.io", "Certificate"),
            "spec.issuerRef",
            kind("cert-manager.io", "Issuer"),
        )
    },
];
