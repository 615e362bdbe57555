//! What a target of `k8s-condition` waits for, and which reads that takes.

use super::K8sArgs;
use crate::engine::{Dependency, Needs, Policy, Right};
use crate::manifest::kinds::CONFIG_MAP;
use crate::manifest::rights::health_reads;
use crate::manifest::{Catalogue, Kind, Namespaces, ObjectQuery, ResourceType};
use crate::probes::k8s::criteria::Criteria;
use crate::probes::k8s::subject::Subject;

/// kubectl's name for the common workloads and Services together.
const CATEGORY_ALL: &str = "all";

impl K8sArgs {
    pub(super) fn needs(&self, subject: &Subject, criteria: &Criteria, policy: &Policy) -> Needs {
        let must_be_healthy = criteria.wants_health();
        let mut needs = Needs::nothing();
        for type_word in subject.types.iter().filter(|word| *word != CATEGORY_ALL) {
            let query = self.query(type_word, subject);
            needs.rights.push(self.right_to(&query));
            if must_be_healthy && !policy.invert {
                needs.rights.extend(rights_to_judge(&query));
            }
        }
        let passes_without = criteria.wants_deletion() || self.allow_missing || self.min == Some(0);
        if !passes_without {
            needs.any_of.push(match subject.types.as_slice() {
                [type_word] if type_word != CATEGORY_ALL => Dependency::Objects {
                    query: self.query(type_word, subject),
                    must_be_healthy,
                },
                // Any one of several types may hold the objects that the selector finds.
                _ => Dependency::Unknown,
            });
        }
        needs
    }

    /// The right that `--argocd-cm` takes.
    pub(super) fn right_to_scripts(&self) -> Option<Right> {
        let (namespace, name) = self.scripts.argocd_cm.clone()?;
        let query = ObjectQuery {
            type_word: plural_of(CONFIG_MAP),
            namespaces: Namespaces::Named(namespace),
            name: Some(name),
            labels: None,
        };
        Some(Right {
            query,
            only_for_service: None,
        })
    }

    fn query(&self, type_word: &str, subject: &Subject) -> ObjectQuery {
        let namespaces = if self.all_namespaces {
            Namespaces::All
        } else {
            self.namespace
                .clone()
                .map_or(Namespaces::Own, Namespaces::Named)
        };
        ObjectQuery {
            type_word: type_word.into(),
            namespaces,
            name: subject.name.clone(),
            labels: self.selector.last().cloned(),
        }
    }

    /// RBAC ignores labels, and takes a field selector on the name for that name.
    fn right_to(&self, query: &ObjectQuery) -> Right {
        let mut terms = self
            .field_selector
            .last()
            .into_iter()
            .flat_map(|fields| fields.split(','));
        let selected_name = terms.find_map(|term| term.trim().strip_prefix("metadata.name="));
        let selected_name = selected_name.map(|name| name.trim_start_matches('=').to_owned());
        let query = ObjectQuery {
            name: query.name.clone().or(selected_name),
            labels: None,
            ..query.clone()
        };
        Right {
            query,
            only_for_service: None,
        }
    }
}

/// What must be read besides a named object to judge its health, such as a Service's
/// EndpointSlices.
fn rights_to_judge(object: &ObjectQuery) -> Vec<Right> {
    let (Some(found), Some(name)) = (Catalogue::default().find(&object.type_word), &object.name)
    else {
        return Vec::new();
    };
    let mut rights = Vec::new();
    for read in health_reads(found.kind) {
        let query = ObjectQuery {
            type_word: plural_of(read.kind),
            namespaces: object.namespaces.clone(),
            name: None,
            labels: None,
        };
        rights.push(Right {
            query,
            only_for_service: Some(name.clone()),
        });
    }
    rights
}

fn plural_of(kind: Kind<'static>) -> String {
    ResourceType::of(kind).plural()
}
