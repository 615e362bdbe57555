//! Objects whose controller creates another object.

use crate::lint::kinds::{Kind, POD, SECRET, SERVICE, SERVICE_ACCOUNT, STATEFUL_SET, kind};

pub struct Provider {
    /// `None` for any kind that has the field.
    pub kind: Option<Kind<'static>>,
    pub creates: Kind<'static>,
    pub name: Name,
    /// With one of these, the object is expected to exist already.
    pub unless: &'static [Test],
}

pub enum Name {
    /// A field that holds the name.
    Field(&'static str),
    /// A field that holds `name`, and perhaps `namespace`.
    Reference(&'static str),
    FieldOrOwn(&'static str),
    Annotation(&'static str),
    /// Its own name, with this added.
    Suffix(&'static str),
}

pub enum Test {
    IsSet(&'static str),
    Is(&'static str, &'static str),
}

use Name::{Annotation, Field, FieldOrOwn, Reference, Suffix};
use Test::{Is, IsSet};

const CERTIFICATE: Kind = kind("cert-manager.io", "Certificate");
const EXTERNAL_SECRET: Kind = kind("external-secrets.io", "ExternalSecret");
const POSTGRES: Kind = kind("postgresql.cnpg.io", "Cluster");
const RABBITMQ: Kind = kind("rabbitmq.com", "RabbitmqCluster");
const SEALED_SECRET: Kind = kind("bitnami.com", "SealedSecret");

const fn row(kind: Kind<'static>, creates: Kind<'static>, name: Name) -> Provider {
    Provider {
        kind: Some(kind),
        creates,
        name,
        unless: &[],
    }
}

const fn any_kind(name: Name) -> Provider {
    Provider {
        kind: None,
        creates: SECRET,
        name,
        unless: &[],
    }
}

pub const PROVIDERS: &[Provider] = &[
    Provider {
        unless: &[
            Is("spec.target.creationPolicy", "Merge"),
            Is("spec.target.creationPolicy", "None"),
        ],
        ..row(EXTERNAL_SECRET, SECRET, FieldOrOwn("spec.target.name"))
    },
    row(SEALED_SECRET, SECRET, Suffix("")),
    row(CERTIFICATE, SECRET, Field("spec.secretName")),
    // Terraform's controllers, and Crossplane.
    any_kind(Reference("spec.writeOutputsToSecret")),
    any_kind(Reference("spec.writeConnectionSecretToRef")),
    row(
        SERVICE,
        SECRET,
        Annotation("service.beta.openshift.io/serving-cert-secret-name"),
    ),
    row(
        SERVICE,
        SECRET,
        Annotation("service.alpha.openshift.io/serving-cert-secret-name"),
    ),
    Provider {
        unless: &[
            IsSet("spec.bootstrap.initdb.secret"),
            IsSet("spec.bootstrap.recovery.secret"),
            IsSet("spec.bootstrap.pg_basebackup.secret"),
        ],
        ..row(POSTGRES, SECRET, Suffix("-app"))
    },
    Provider {
        unless: &[IsSet("spec.superuserSecret")],
        ..row(POSTGRES, SECRET, Suffix("-superuser"))
    },
    Provider {
        unless: &[IsSet("spec.certificates")],
        ..row(POSTGRES, SECRET, Suffix("-ca"))
    },
    row(POSTGRES, SERVICE, Suffix("-rw")),
    row(POSTGRES, SERVICE, Suffix("-ro")),
    row(POSTGRES, SERVICE, Suffix("-r")),
    Provider {
        unless: &[IsSet("spec.serviceAccountName")],
        ..row(POSTGRES, SERVICE_ACCOUNT, Suffix(""))
    },
    Provider {
        unless: &[
            IsSet("spec.secretBackend.vault"),
            IsSet("spec.secretBackend.externalSecret.name"),
        ],
        ..row(RABBITMQ, SECRET, Suffix("-default-user"))
    },
    row(RABBITMQ, SERVICE, Suffix("")),
    row(RABBITMQ, SERVICE, Suffix("-nodes")),
    row(STATEFUL_SET, POD, Suffix("-0")),
];

/// The providers that Argo CD 3 has a health check for. An entry matches a group and those below it.
const GROUPS_WITH_CHECKS: [&str; 7] = [
    "bitnami.com",
    "cert-manager.io",
    "crossplane.io",
    "external-secrets.io",
    "postgresql.cnpg.io",
    "rabbitmq.com",
    "upbound.io",
];

pub fn has_argocd_check(kind: Kind<'_>) -> bool {
    let matches = |group: &&str| {
        kind.group
            .strip_suffix(group)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    matches!(kind, SERVICE | STATEFUL_SET) || GROUPS_WITH_CHECKS.iter().any(matches)
}
