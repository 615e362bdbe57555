//! Objects whose controller creates another object.

use self::CreatedName::{Annotation, Field, FieldOrOwn, Reference, Suffix};
use self::FieldTest::{Is, IsSet};
use crate::manifest::Kind;
use crate::manifest::kinds::{POD, SECRET, SERVICE, SERVICE_ACCOUNT, STATEFUL_SET};

/// One object that the controller of a kind creates.
pub struct Provider {
    /// `None` for any kind that has the field.
    pub kind: Option<Kind<'static>>,
    pub creates: Kind<'static>,
    pub name: CreatedName,
    /// If one of these holds, the controller expects the object to exist already.
    pub unless: &'static [FieldTest],
}

/// Where the name of the created object comes from.
pub enum CreatedName {
    /// A field that holds the name.
    Field(&'static str),
    /// A field that holds `name`, and perhaps `namespace`.
    Reference(&'static str),
    /// A field that holds the name, or else the object's own name.
    FieldOrOwn(&'static str),
    /// An annotation that holds the name.
    Annotation(&'static str),
    /// Its own name, with this added.
    Suffix(&'static str),
}

/// A test of the field at a path.
pub enum FieldTest {
    IsSet(&'static str),
    Is(&'static str, &'static str),
}

const CERTIFICATE: Kind = Kind::new("cert-manager.io", "Certificate");
const EXTERNAL_SECRET: Kind = Kind::new("external-secrets.io", "ExternalSecret");
const POSTGRES: Kind = Kind::new("postgresql.cnpg.io", "Cluster");
const RABBITMQ: Kind = Kind::new("rabbitmq.com", "RabbitmqCluster");
const SEALED_SECRET: Kind = Kind::new("bitnami.com", "SealedSecret");

const fn row(kind: Kind<'static>, creates: Kind<'static>, name: CreatedName) -> Provider {
    Provider {
        kind: Some(kind),
        creates,
        name,
        unless: &[],
    }
}

const fn any_kind(name: CreatedName) -> Provider {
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

/// The providers that Argo CD 3 has a health check for. An entry matches a group and those below
/// it.
const GROUPS_WITH_CHECKS: [&str; 7] = [
    "bitnami.com",
    "cert-manager.io",
    "crossplane.io",
    "external-secrets.io",
    "postgresql.cnpg.io",
    "rabbitmq.com",
    "upbound.io",
];

/// Whether Argo CD has a health check of its own for this kind of provider.
pub fn has_argocd_check(kind: Kind<'_>) -> bool {
    let matches = |group: &&str| {
        kind.group
            .strip_suffix(group)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    matches!(kind, SERVICE | STATEFUL_SET) || GROUPS_WITH_CHECKS.iter().any(matches)
}
