use serde_json::Value;

use crate::manifest::kinds::{NAMESPACE, SECRET};
use crate::manifest::{Catalogue, Kind, Object, ResourceType, parse};

const INPUT: &str = "
- {apiVersion: cluster.x-k8s.io/v1beta1, kind: ClusterClass, metadata: {name: small}}
- {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {generateName: db-}}
- {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: 7, namespace: shop}}
- {apiVersion: serving.knative.dev/v1, kind: Service}
- {apiVersion: one.example/v1, kind: Cluster}
- {apiVersion: two.example/v1, kind: Cluster}
- {apiVersion: one.example/v1, kind: IP}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    group: cluster.x-k8s.io
    scope: Namespaced
    names: {kind: ClusterClass, plural: clusterclasses, shortNames: [cc]}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    group: v2ray.example
    scope: Cluster
    names: {kind: Mouse, plural: mice, singular: rodent, shortNames: [svc, mice]}
";

fn catalogue(objects: &[Value]) -> Catalogue<'_> {
    Catalogue::new(objects.iter().map(Object::new))
}

#[test]
fn a_word_means_what_it_does_to_kubectl() {
    let objects = parse(INPUT).unwrap();
    let catalogue = catalogue(&objects);
    for (word, expected) in [
        ("deploy", Some("deployments.apps")),
        ("Deployment", Some("deployments.apps")),
        ("deployments.v1.apps", Some("deployments.apps")),
        ("pods.v1", Some("pods")),
        ("pdb", Some("poddisruptionbudgets.policy")),
        ("ingress.networking", Some("ingresses.networking.k8s.io")),
        ("ev", Some("events")),
        ("events.events.k8s.io", Some("events.events.k8s.io")),
        ("application.argoproj.io", Some("applications.argoproj.io")),
        ("cc", Some("clusterclasses.cluster.x-k8s.io")),
        ("rodent", Some("mice.v2ray.example")),
        ("mice.v2ray.example", Some("mice.v2ray.example")),
        // A built-in kind comes first, but any full name comes before a short one.
        ("service", Some("services")),
        ("svc", Some("services")),
        ("ip", Some("ips.one.example")),
        ("service.serving", Some("services.serving.knative.dev")),
        ("clusters.two.example", Some("clusters.two.example")),
        ("clusters", None),
        ("deployments.batch", None),
        ("mouses", None),
        ("", None),
    ] {
        let found = catalogue.find(word).map(ResourceType::qualified_name);
        assert_eq!(found.as_deref(), expected, "{word}");
    }
}

#[test]
fn the_default_catalogue_has_only_the_built_in_types() {
    let catalogue = Catalogue::default();
    assert!(catalogue.find("netpol").unwrap().is_built_in());
    assert_eq!(catalogue.find("applications.argoproj.io"), None);
}

#[test]
fn a_crd_beats_a_guess() {
    let objects = parse(INPUT).unwrap();
    let catalogue = catalogue(&objects);
    for (word, is_cluster_scoped, is_known) in [
        ("clusterclass", false, true),
        ("mouse", true, true),
        ("clusterissuer", true, false),
        ("cluster.one.example", false, false),
    ] {
        let found = catalogue.find(word).unwrap();
        assert_eq!(found.is_cluster_scoped(), is_cluster_scoped, "{word}");
        assert_eq!(found.known_scope.is_some(), is_known, "{word}");
        assert_eq!(found.known_plural.is_some(), is_known, "{word}");
    }
}

#[test]
fn an_unknown_kind_gets_the_usual_plural() {
    for (name, plural) in [
        ("Gateway", "gateways"),
        ("Policy", "policies"),
        ("Prometheus", "prometheuses"),
        ("Elasticsearch", "elasticsearches"),
        ("Widget", "widgets"),
    ] {
        let kind = Kind::new("test.example", name);
        assert_eq!(ResourceType::of(kind).plural(), plural);
    }
}

#[test]
fn an_identity_has_a_namespace_only_if_its_kind_does() {
    let objects = parse(INPUT).unwrap();
    let catalogue = catalogue(&objects);
    assert_eq!(catalogue.id(SECRET, "shop", "db").namespace, "shop");
    assert_eq!(catalogue.id(NAMESPACE, "shop", "db").namespace, "");
    for (index, shown, namespace) in [
        (0, "ClusterClass small", "default"),
        (1, "Application db-", "default"),
        (2, "ClusterIssuer 7", ""),
    ] {
        let id = catalogue.id_of(Object::new(&objects[index]), "default");
        assert_eq!(id.to_string(), shown);
        assert_eq!(id.namespace, namespace, "{shown}");
    }
}
