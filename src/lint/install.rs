//! A first install of the input: its steps, its Pods, and what the engine waits for.

use serde_json::{Value, json};

use super::Settings;
use super::kinds::{CLAIM, DAEMON_SET, JOB, Kind, POD, STATEFUL_SET, Types};
use super::providers::{Provided, Providers};
use super::resource::{Id, Resource, Resources};
use super::step::Engine;
use super::tables::references::{REFERENCES, Reference};
use super::workload::{Workload, pod_of};
use crate::health::{self, State};
use crate::manifest::Object;

pub struct Install<'a> {
    pub settings: &'a Settings,
    pub resources: &'a Resources<'a>,
    pub types: Types<'a>,
    /// In the order of `resources`.
    pub workloads: Vec<Workload<'a>>,
    pub providers: Providers<'a>,
}

impl<'a> Install<'a> {
    pub fn new(resources: &'a Resources<'a>, settings: &'a Settings) -> Self {
        let types = Types::new(resources);
        let workload = |resource| Workload::new(resource, resources, &types, &settings.parser);
        let workloads: Vec<Workload<'a>> = resources.all.iter().filter_map(workload).collect();
        let providers = Providers::new(resources, &workloads, &types, settings.namespace.is_some());
        Self {
            settings,
            resources,
            types,
            workloads,
            providers,
        }
    }

    pub fn engine(&self) -> Engine {
        self.settings.engine
    }

    /// The workloads whose Pods hold back the next step.
    pub fn blocking(&self) -> impl Iterator<Item = &Workload<'a>> {
        self.workloads
            .iter()
            .filter(|workload| self.blocks(workload))
    }

    pub fn blocks(&self, workload: &Workload<'a>) -> bool {
        workload.starts_pods() && self.awaits(workload.resource)
    }

    /// Whether the engine waits while this workload has no Pod that works, or while this claim is Pending.
    pub fn awaits(&self, resource: &Resource<'a>) -> bool {
        let kind = resource.kind();
        let rolls_out = resource.object.text("spec.updateStrategy.type") != "OnDelete";
        match self.engine() {
            _ if kind != CLAIM && pod_of(resource).is_none() => false,
            Engine::Argocd if self.has_script(kind) => !self.script_passes_at_once(resource),
            Engine::Argocd => {
                kind.name != "ReplicationController" && (kind != DAEMON_SET || rolls_out)
            }
            Engine::Helm | Engine::HelmWait if resource.is_hook => matches!(kind, JOB | POD),
            Engine::Helm => false,
            // Where Helm 3 and 4 differ, this is what both wait for.
            Engine::HelmWait => match kind {
                DAEMON_SET | STATEFUL_SET => rolls_out,
                _ => matches!(kind.group, "" | "apps"),
            },
        }
    }

    /// Argo CD has been given a Lua check for it.
    pub fn has_script(&self, kind: Kind<'_>) -> bool {
        self.settings.scripts.find(kind.group, kind.name).is_some()
    }

    /// A common check calls a Pending claim Healthy, for just this reason.
    fn script_passes_at_once(&self, resource: &Resource<'a>) -> bool {
        let mut pending = resource.object.json.clone();
        pending["status"] = json!({"phase": "Pending"});
        health::assess(Object::new(&pending), &self.settings.scripts).state == State::Healthy
    }

    /// What this object's health depends on. Each entry is `None` if the input does not provide it.
    pub fn references(
        &self,
        resource: &'a Resource<'a>,
    ) -> Vec<(&'static Reference, Vec<Option<Provided<'a>>>)> {
        let entries = |row: &'static Reference| {
            let provided = |entry: &'a Value| {
                let version_group = entry["apiVersion"]
                    .as_str()
                    .map(|version| version.split_once('/').unwrap_or_default().0);
                let kind = Kind {
                    group: entry["group"]
                        .as_str()
                        .or(version_group)
                        .unwrap_or(row.default.group),
                    name: entry["kind"].as_str().unwrap_or(row.default.name),
                };
                let namespace = entry["namespace"].as_str().unwrap_or(resource.namespace());
                self.providers
                    .of(&Id::new(kind, namespace, entry["name"].as_str()?))
            };
            (
                row,
                values_at(resource.object.json, row.path)
                    .into_iter()
                    .map(provided)
                    .collect(),
            )
        };
        REFERENCES
            .iter()
            .filter(|row| row.kind == resource.kind())
            .map(entries)
            .collect()
    }
}

fn values_at<'a>(root: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![root], |values, field| {
        let items = |value: &'a Value| {
            value[field]
                .as_array()
                .map_or(std::slice::from_ref(&value[field]), Vec::as_slice)
        };
        values.into_iter().flat_map(items).collect()
    })
}
