//! Objects that run Pods: what their containers need, run and wait for.

mod arguments;
mod brokers;
pub mod call;
pub mod clients;
pub mod needs;
pub mod subjects;
pub mod waits;

use serde_json::Value;

use self::call::{Call, CallParser};
use self::waits::Wait;
use super::environment::Environment;
use super::kinds::{CRON_JOB, JOB, POD, Types};
use super::resource::{MAX_NAME_BYTES, Resource, Resources, scalar};
use super::shell::{self, Script, basename};
use crate::base::text::cut;
use crate::manifest::Object;

pub struct Workload<'a> {
    pub resource: &'a Resource<'a>,
    /// The Pod, or its template.
    pub pod: Object<'a>,
    pub containers: Vec<Container<'a>>,
}

pub struct Container<'a> {
    pub json: Object<'a>,
    pub environment: Environment<'a>,
    pub script: Script,
    /// Its calls of waitfor.
    pub calls: Vec<Call>,
    /// Those that keep the Pod from being ready or complete.
    pub waits: Vec<Wait<'a>>,
}

pub fn pod_of<'a>(resource: &Resource<'a>) -> Option<Object<'a>> {
    let path = match (resource.kind().group, resource.kind().name) {
        ("", "Pod") => return Some(resource.object),
        ("batch", "CronJob") => "spec.jobTemplate.spec.template",
        ("batch", "Job")
        | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
        | ("", "ReplicationController")
        | ("argoproj.io", "Rollout")
        | ("apps.openshift.io", "DeploymentConfig") => "spec.template",
        _ => return None,
    };
    Some(Object::new(resource.object.field(path)))
}

/// The last part of the repository's name.
pub fn image_name(container: Object<'_>) -> &str {
    let image = container.text("image");
    basename(image.split('@').next().unwrap_or(image))
        .split(':')
        .next()
        .unwrap_or_default()
}

impl<'a> Workload<'a> {
    pub fn new(
        resource: &'a Resource<'a>,
        resources: &'a Resources<'a>,
        types: &Types<'a>,
        parser: &CallParser,
    ) -> Option<Self> {
        let mut this = Self {
            resource,
            pod: pod_of(resource)?,
            containers: Vec::new(),
        };
        let lists = [("spec.initContainers", true), ("spec.containers", false)];
        let all = lists.into_iter().flat_map(|(path, is_init)| {
            this.pod
                .list(path)
                .iter()
                .map(move |json| (Object::new(json), is_init))
        });
        let all: Vec<(Object<'a>, bool)> = all.collect();
        let has_our_image = all.iter().any(|&(json, _)| image_name(json) == "waitfor");
        for (json, is_init) in all {
            let mut environment = Environment::new(json, resource.namespace(), resources);
            let script = shell::read(command_of(json), &environment);
            environment.make_unknown(&script.assigned);
            let read = |command| Call::read(command, json, &environment, has_our_image, parser);
            let calls = script.commands.iter().filter_map(read).collect();
            let mut container = Container {
                json,
                environment,
                script,
                calls,
                waits: Vec::new(),
            };

            let is_sidecar = is_init && json.text("restartPolicy") == "Always";
            let must_end = if is_init {
                !is_sidecar
            } else {
                this.runs_to_completion()
            };
            let is_probed = ["readinessProbe", "startupProbe"]
                .iter()
                .any(|probe| !json.field(probe).is_null());
            // Without a probe, a server counts as ready while it still waits.
            if must_end || (is_probed && !is_sidecar && !this.runs_to_completion()) {
                container.waits = waits::of(&container, &this, types, parser);
            }
            this.containers.push(container);
        }
        Some(this)
    }

    pub fn runs_to_completion(&self) -> bool {
        match self.resource.kind() {
            JOB | CRON_JOB => true,
            POD => matches!(self.pod.text("spec.restartPolicy"), "Never" | "OnFailure"),
            _ => false,
        }
    }

    /// A first install starts a Pod for it.
    pub fn starts_pods(&self) -> bool {
        let object = self.resource.object;
        self.resource.step().is_some()
            && self.resource.kind() != CRON_JOB
            && ["spec.replicas", "spec.parallelism"]
                .iter()
                .all(|path| object.number(path) != Some(0))
            && *object.field("spec.suspend") != true
    }

    pub fn service_account(&self) -> &'a str {
        let names =
            ["spec.serviceAccountName", "spec.serviceAccount"].map(|path| self.pod.text(path));
        names
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or("default")
    }

    pub fn waits(&self) -> impl Iterator<Item = (&Container<'a>, &Wait<'a>)> {
        self.containers
            .iter()
            .flat_map(|container| container.waits.iter().map(move |wait| (container, wait)))
    }
}

impl Container<'_> {
    /// In quotes, since a name such as `wait` reads as part of the sentence.
    pub fn name(&self) -> String {
        format!("\"{}\"", cut(self.json.text("name"), MAX_NAME_BYTES))
    }
}

/// Of the images' entrypoints, only two are known. Most others run their arguments.
fn command_of(container: Object<'_>) -> Vec<String> {
    let words = |list: &[Value]| list.iter().map(scalar).collect::<Vec<_>>();
    let command = match (container.list("command"), image_name(container)) {
        ([], program @ ("waitfor" | "kubectl")) => vec![program.into()],
        (command, _) => words(command),
    };
    [command, words(container.list("args"))].concat()
}
