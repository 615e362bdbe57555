//! Which object of the input first provides each thing that a Pod can need or wait for.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

use super::environment::Secrets;
use super::kinds::{CONFIG_MAP, Kind, POD, SECRET, SERVICE, Types};
use super::resource::{Id, Resource, Resources};
use super::step::Step;
use super::tables::providers::{Name, PROVIDERS, Test};
use super::workload::Workload;
use super::workload::clients::created_by;
use super::workload::waits::{Host, Target};
use crate::manifest::Object;

pub struct Providers<'a> {
    earliest: HashMap<Id<'a>, &'a Resource<'a>>,
    /// By kind, namespace, label and value, in order of step. A workload stands for its Pods.
    labelled: HashMap<(Kind<'a>, &'a str, &'a str, &'a str), Vec<Labelled<'a>>>,
    /// Without `-n`, an object that names no namespace may be in any. So this has the earliest step of each
    /// kind and name: in any namespace, and among the objects that name none.
    in_any_namespace: HashMap<(Kind<'a>, String, bool), Step>,
    /// Names in a manifest of a Secret or a ConfigMap that a script holds, and may apply.
    in_scripts: HashMap<&'a str, Step>,
}

#[derive(Clone, Copy)]
struct Labelled<'a> {
    resource: &'a Resource<'a>,
    labels: &'a Value,
    /// Not a Job: a chart's Jobs often have the labels of its Service.
    serves: bool,
}

/// A thing, and the object that brings it about.
pub struct Provided<'a> {
    pub id: Id<'a>,
    pub provider: &'a Resource<'a>,
    /// The thing is a Service, and the provider is the workload behind it.
    pub is_backend: bool,
}

impl<'a> Providers<'a> {
    pub fn new(
        resources: &'a Resources<'a>,
        workloads: &[Workload<'a>],
        types: &Types<'a>,
        knows_namespace: bool,
    ) -> Self {
        let mut this = Self {
            earliest: HashMap::new(),
            labelled: HashMap::new(),
            in_any_namespace: HashMap::new(),
            in_scripts: HashMap::new(),
        };
        let mut all: Vec<(Id<'a>, &'a Resource<'a>)> = Vec::new();
        for resource in resources.installed() {
            all.push((resource.id.clone(), resource));
            all.extend(created_by_controller(resource).map(|id| (id, resource)));
            if resource.kind() != POD {
                this.add_labels(resource.kind(), resource, resource.object, false);
            }
        }
        for workload in workloads.iter().filter(|workload| workload.starts_pods()) {
            all.extend(
                created_by_scripts(workload, types)
                    .into_iter()
                    .map(|id| (id, workload.resource)),
            );
            this.add_labels(
                POD,
                workload.resource,
                workload.pod,
                !workload.runs_to_completion(),
            );
            for name in names_in_scripts(workload) {
                workload
                    .resource
                    .step()
                    .map(|step| this.in_scripts.entry(name).or_insert(step));
            }
        }
        all.sort_by_key(|(id, provider)| (provider.step(), *id != provider.id));
        for (id, provider) in all {
            if let Some(step) = provider.step().filter(|_| !knows_namespace) {
                for only_unnamed in [false, !provider.names_namespace()] {
                    this.in_any_namespace
                        .entry((id.kind, id.name.clone(), only_unnamed))
                        .or_insert(step);
                }
            }
            this.earliest.entry(id).or_insert(provider);
        }
        this
    }

    fn add_labels(
        &mut self,
        kind: Kind<'a>,
        resource: &'a Resource<'a>,
        object: Object<'a>,
        serves: bool,
    ) {
        let labels = object.field("metadata.labels");
        for (key, value) in labels.as_object().into_iter().flatten() {
            let key = (
                kind,
                resource.namespace(),
                key.as_str(),
                value.as_str().unwrap_or_default(),
            );
            self.labelled.entry(key).or_default().push(Labelled {
                resource,
                labels,
                serves,
            });
        }
    }

    pub fn of(&self, id: &Id<'a>) -> Option<Provided<'a>> {
        Some(Provided {
            id: id.clone(),
            provider: self.earliest.get(id)?,
            is_backend: false,
        })
    }

    /// The last thing that must be there for a wait from `namespace` to end.
    pub fn of_target(&self, target: &Target<'a>, namespace: &str) -> Option<Provided<'a>> {
        match target {
            Target::Host(host) => self.of_host(host, namespace),
            Target::Object {
                id,
                must_work: true,
            } if id.kind == SERVICE => Some(self.with_backend(self.of(id)?)),
            Target::Object { id, .. } => self.of(id),
            Target::Selected {
                kind,
                namespace,
                labels,
            } => {
                let labels: Vec<(&str, &str)> = labels
                    .iter()
                    .map(|(key, value)| (key.as_str(), value.as_str()))
                    .collect();
                let provider = self.first_with_labels(*kind, namespace, &labels, false)?;
                Some(Provided {
                    id: provider.id.clone(),
                    provider,
                    is_backend: false,
                })
            }
            Target::UnknownType { .. } | Target::Unknown => None,
        }
    }

    /// `[POD.]SERVICE[.NAMESPACE[.svc[.DOMAIN]]]`.
    pub fn of_host(&self, host: &Host, own_namespace: &str) -> Option<Provided<'a>> {
        let labels: Vec<&str> = host.name.split('.').collect();
        let service = |name, namespace| self.of(&Id::new(SERVICE, namespace, name));
        let is_headless =
            |service: &Provided<'_>| service.provider.object.text("spec.clusterIP") == "None";
        let service = match labels[..] {
            [name] => service(name, own_namespace),
            [name, namespace, "svc", ..] | [_, name, namespace, "svc", ..] => {
                service(name, namespace)
            }
            [first, second] => service(first, second)
                .or_else(|| service(second, own_namespace).filter(is_headless)),
            [_, name, namespace] => service(name, namespace).filter(is_headless),
            _ => None,
        }?;
        // A headless Service's name resolves only to its Pods.
        Some(if host.only_resolves && !is_headless(&service) {
            service
        } else {
            self.with_backend(service)
        })
    }

    fn with_backend(&self, service: Provided<'a>) -> Provided<'a> {
        let object = service.provider.object;
        let selects =
            service.provider.kind() == SERVICE && object.text("spec.type") != "ExternalName";
        let selector = object
            .field("spec.selector")
            .as_object()
            .filter(|_| selects)
            .into_iter()
            .flatten();
        let labels: Vec<(&str, &str)> = selector
            .map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
            .collect();
        match self.first_with_labels(POD, &service.id.namespace, &labels, true) {
            Some(provider) if provider.is_after(service.provider) => Provided {
                provider,
                is_backend: true,
                ..service
            },
            _ => service,
        }
    }

    fn first_with_labels(
        &self,
        kind: Kind<'a>,
        namespace: &str,
        labels: &[(&str, &str)],
        must_serve: bool,
    ) -> Option<&'a Resource<'a>> {
        let with = |&(key, value)| {
            self.labelled
                .get(&(kind, namespace, key, value))
                .map_or(&[][..], Vec::as_slice)
        };
        let fewest = labels
            .iter()
            .map(with)
            .min_by_key(|candidates| candidates.len())?;
        let matches = |candidate: &&Labelled<'_>| {
            (candidate.serves || !must_serve)
                && labels
                    .iter()
                    .all(|&(key, value)| candidate.labels[key] == value)
        };
        fewest.iter().find(matches).map(|found| found.resource)
    }

    /// The provider is at a later step than `user`, and nothing else may have provided the thing by then.
    pub fn is_too_late(&self, provided: &Provided<'a>, user: &Resource<'a>) -> bool {
        let id = &provided.id;
        let namesake =
            self.in_any_namespace
                .get(&(id.kind, id.name.clone(), user.names_namespace()));
        let scripted = self
            .in_scripts
            .get(id.name.as_str())
            .filter(|_| matches!(id.kind, SECRET | CONFIG_MAP));
        let may_be_there = [namesake, scripted]
            .into_iter()
            .flatten()
            .any(|&step| Some(step) <= user.step());
        provided.provider.is_after(user) && (provided.is_backend || !may_be_there)
    }
}

impl Provided<'_> {
    /// For the end of a finding's summary.
    pub fn too_late(&self) -> String {
        let ending = if self.provider.id == self.id {
            ", which comes later"
        } else {
            " later"
        };
        format!("{self}{ending}")
    }
}

/// `Secret db (Sync wave 0)`, or `Secret db, which Job keys (Sync wave 0) creates`.
impl fmt::Display for Provided<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            id,
            provider,
            is_backend,
        } = self;
        match (is_backend, provider.id == *id) {
            (true, _) => write!(formatter, "{id}, which {provider} serves"),
            (_, true) => write!(formatter, "{provider}"),
            _ => write!(formatter, "{id}, which {provider} creates"),
        }
    }
}

fn created_by_controller<'a>(resource: &'a Resource<'a>) -> impl Iterator<Item = Id<'a>> {
    let object = resource.object;
    let holds = move |test: &Test| match *test {
        Test::IsSet(path) => !object.field(path).is_null(),
        Test::Is(path, value) => object.text(path) == value,
    };
    let rows = PROVIDERS
        .iter()
        .filter(|row| row.kind.is_none_or(|kind| kind == resource.kind()));
    rows.filter(move |row| !row.unless.iter().any(holds))
        .filter_map(move |row| {
            let mut namespace = resource.namespace();
            let name = match row.name {
                Name::Field(path) => object.field(path).as_str()?.into(),
                Name::FieldOrOwn(path) => {
                    object.field(path).as_str().unwrap_or(object.name()).into()
                }
                Name::Annotation(key) => object.field("metadata.annotations")[key].as_str()?.into(),
                Name::Suffix(suffix) => format!("{}{suffix}", object.name()),
                Name::Reference(path) => {
                    namespace = object.field(path)["namespace"]
                        .as_str()
                        .unwrap_or(namespace);
                    object.field(path)["name"].as_str()?.into()
                }
            };
            Some(Id::new(row.creates, namespace, &name))
        })
}

fn created_by_scripts<'a>(workload: &Workload<'a>, types: &Types<'a>) -> Vec<Id<'a>> {
    let mut ids = Vec::new();
    for container in &workload.containers {
        let expand = |template: &str| container.environment.expand(template, Secrets::Hidden);
        for (word, name, namespace) in container
            .script
            .commands
            .iter()
            .filter_map(|command| created_by(&command.words))
        {
            let namespace = namespace
                .as_deref()
                .map_or(workload.resource.namespace().into(), expand);
            ids.extend(
                types
                    .find(&word)
                    .map(|found| Id::new(found.kind, &namespace, &expand(&name))),
            );
        }
    }
    ids
}

fn names_in_scripts<'a>(workload: &Workload<'a>) -> impl Iterator<Item = &'a str> {
    let words = workload
        .containers
        .iter()
        .flat_map(|container| ["command", "args"].map(|list| container.json.list(list)));
    let scripts = words.flatten().filter_map(Value::as_str);
    let with_manifests = scripts
        .filter(|script| script.contains("kind: Secret") || script.contains("kind: ConfigMap"));
    with_manifests
        .flat_map(|script| script.split("name:").skip(1))
        .filter_map(|rest| {
            rest.trim_start_matches([' ', '"', '\''])
                .split(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c))
                .next()
        })
}
