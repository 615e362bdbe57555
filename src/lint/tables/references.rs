//! Kinds that Argo CD's check does not call Healthy while something that they point at is missing.

use crate::manifest::Kind;
use crate::manifest::kinds::{AUTOSCALER, DEPLOYMENT, SERVICE};

/// A field of a kind whose health depends on what that field points at.
pub struct HealthReference {
    pub kind: Kind<'static>,
    /// The path to the `{kind, name}` entries. A list on the way stands for each of its items.
    pub path: &'static str,
    /// The kind of an entry that leaves out its group or its kind.
    pub default: Kind<'static>,
    /// It is Healthy once any one of the entries is there.
    pub one_is_enough: bool,
    /// Without the entry it turns Degraded, which fails the sync. Otherwise it stays Progressing.
    pub degrades: bool,
}

const GATEWAY_API: &str = "gateway.networking.k8s.io";

const fn degrades(
    kind: Kind<'static>,
    path: &'static str,
    default: Kind<'static>,
) -> HealthReference {
    HealthReference {
        kind,
        path,
        default,
        one_is_enough: false,
        degrades: true,
    }
}

const fn parents(route: &'static str) -> HealthReference {
    HealthReference {
        kind: Kind::new(GATEWAY_API, route),
        path: "spec.parentRefs",
        default: Kind::new(GATEWAY_API, "Gateway"),
        one_is_enough: true,
        degrades: false,
    }
}

pub const REFERENCES: &[HealthReference] = &[
    degrades(
        Kind::new(GATEWAY_API, "HTTPRoute"),
        "spec.rules.backendRefs",
        SERVICE,
    ),
    degrades(
        Kind::new(GATEWAY_API, "GRPCRoute"),
        "spec.rules.backendRefs",
        SERVICE,
    ),
    parents("HTTPRoute"),
    parents("GRPCRoute"),
    degrades(AUTOSCALER, "spec.scaleTargetRef", DEPLOYMENT),
    degrades(
        Kind::new("external-secrets.io", "ExternalSecret"),
        "spec.secretStoreRef",
        Kind::new("external-secrets.io", "SecretStore"),
    ),
    HealthReference {
        degrades: false,
        ..degrades(
            Kind::new("cert-manager.io", "Certificate"),
            "spec.issuerRef",
            Kind::new("cert-manager.io", "Issuer"),
        )
    },
];
