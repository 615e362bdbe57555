//! The input's objects, each with its identity and its steps, in the order in which they are
//! applied.

use std::collections::HashMap;
use std::fmt;

use crate::manifest::kinds::{CRD, NAMESPACE};
use crate::manifest::{
    Catalogue, FieldPath, Installer, Kind, Manifest, Object, ObjectId, Placement, Step,
};

/// The namespace of an object that names none, as for kubectl and `helm template`.
const DEFAULT_NAMESPACE: &str = "default";

/// One object of the input, placed in an install.
pub struct Resource<'a> {
    /// Its place in the input.
    pub index: usize,
    pub object: Object<'a>,
    pub manifest: &'a Manifest,
    pub id: ObjectId<'a>,
    /// The steps that apply it, in order. There are none if a first install leaves it out.
    pub steps: Vec<Step>,
    pub is_hook: bool,
}

/// All the objects of one install.
pub struct Resources<'a> {
    /// By first step, and then as that step applies them. Those with no step come last.
    pub all: Vec<Resource<'a>>,
    pub catalogue: Catalogue<'a>,
    /// The user has said which namespace the objects that name none are in.
    pub knows_namespace: bool,
    /// Where in `all` the earliest object of each identity is.
    positions: HashMap<ObjectId<'a>, usize>,
}

/// What a step sorts its objects by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct RankInStep<'a> {
    /// Only Helm's hooks go by name first. For any other object this is empty.
    hook_name: &'a str,
    kind: usize,
    name: &'a str,
}

/// The Pod of a workload: the object itself, or its template.
pub struct PodTemplate<'a> {
    pub object: Object<'a>,
    /// Where it is in the workload.
    pub path: FieldPath,
}

impl<'a> Resource<'a> {
    pub fn kind(&self) -> Kind<'a> {
        self.id.kind
    }

    pub fn namespace(&self) -> &str {
        &self.id.namespace
    }

    /// The first step that applies it.
    pub fn step(&self) -> Option<Step> {
        self.steps.first().copied()
    }

    pub fn is_installed(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Whether its manifest says which namespace it is in.
    pub fn names_namespace(&self) -> bool {
        !self.object.text("metadata.namespace").is_empty()
    }

    pub fn rank_in_step(&self, installer: Installer) -> RankInStep<'_> {
        let is_helm_hook = self.is_hook && installer != Installer::Argocd;
        RankInStep {
            hook_name: if is_helm_hook { self.object.name() } else { "" },
            kind: installer.kind_rank(self.kind()),
            name: &self.id.name,
        }
    }

    /// `None` if it is of a kind that runs no Pods.
    pub fn pod(&self) -> Option<PodTemplate<'a>> {
        let path = match (self.kind().group, self.kind().name) {
            ("", "Pod") => {
                return Some(PodTemplate {
                    object: self.object,
                    path: FieldPath::default(),
                });
            }
            ("batch", "CronJob") => "spec.jobTemplate.spec.template",
            ("batch", "Job")
            | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("", "ReplicationController")
            | ("argoproj.io", "Rollout")
            | ("apps.openshift.io", "DeploymentConfig") => "spec.template",
            _ => return None,
        };
        Some(PodTemplate {
            object: Object::new(self.object.field(path)),
            path: FieldPath::of(path),
        })
    }
}

/// `Secret db (Sync wave 0)`.
impl fmt::Display for Resource<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.step() {
            Some(step) => write!(formatter, "{} ({step})", self.id),
            None => write!(formatter, "{}", self.id),
        }
    }
}

impl<'a> Resources<'a> {
    /// `namespace` is that of the objects that name none.
    pub fn new(manifests: &'a [Manifest], installer: Installer, namespace: Option<&str>) -> Self {
        let catalogue =
            Catalogue::new(manifests.iter().map(|manifest| Object::new(&manifest.json)));
        let mut all = Vec::new();
        for (index, manifest) in manifests.iter().enumerate() {
            let object = Object::new(&manifest.json);
            let id = catalogue.id_of(object, namespace.unwrap_or(DEFAULT_NAMESPACE));
            let Placement { steps, is_hook } = Placement::of(object, installer);
            all.push(Resource {
                index,
                object,
                manifest,
                id,
                steps,
                is_hook,
            });
        }
        match installer {
            Installer::Argocd => move_up_definitions(&mut all),
            Installer::Helm | Installer::HelmWait => give_hooks_turns(&mut all, installer),
        }
        all.sort_by(|a, b| {
            let step = |resource: &Resource<'_>| (!resource.is_installed(), resource.step());
            step(a)
                .cmp(&step(b))
                .then_with(|| a.rank_in_step(installer).cmp(&b.rank_in_step(installer)))
        });
        let mut positions = HashMap::new();
        for (position, resource) in all.iter().enumerate() {
            positions.entry(resource.id.clone()).or_insert(position);
        }
        Self {
            all,
            catalogue,
            knows_namespace: namespace.is_some(),
            positions,
        }
    }

    /// The earliest object of this kind and name.
    pub fn find(&self, kind: Kind<'a>, namespace: &str, name: &str) -> Option<&Resource<'a>> {
        let position = self
            .positions
            .get(&self.catalogue.id(kind, namespace, name))?;
        Some(&self.all[*position])
    }

    /// Those that a first install applies, in order.
    pub fn installed(&self) -> impl Iterator<Item = &Resource<'a>> + Clone {
        self.all.iter().filter(|resource| resource.is_installed())
    }

    /// Whether the object could be in any namespace, for all that is known.
    pub fn is_unplaced(&self, resource: &Resource<'_>) -> bool {
        !self.knows_namespace && !resource.names_namespace()
    }

    /// Whether the findings may depend on a namespace that was not given: of the workloads and what
    /// they use, some name a namespace and some do not.
    pub fn needs_namespace(&self) -> bool {
        let mut core = self.installed().filter(|resource| {
            matches!(resource.kind().group, "" | "apps" | "batch")
                && !resource.namespace().is_empty()
        });
        let has_unplaced = core.clone().any(|resource| self.is_unplaced(resource));
        has_unplaced && core.any(|resource| resource.namespace() != DEFAULT_NAMESPACE)
    }
}

/// Argo CD applies a Namespace or a CRD no later than the first object that uses it.
fn move_up_definitions<'a>(all: &mut [Resource<'a>]) {
    let mut first_in_namespace: HashMap<String, Step> = HashMap::new();
    let mut first_of_kind: HashMap<Kind<'a>, Step> = HashMap::new();
    for resource in all.iter() {
        let Some(step) = resource.step() else {
            continue;
        };
        let in_namespace = first_in_namespace
            .entry(resource.id.namespace.clone())
            .or_insert(step);
        *in_namespace = step.min(*in_namespace);
        let of_kind = first_of_kind.entry(resource.kind()).or_insert(step);
        *of_kind = step.min(*of_kind);
    }
    for resource in all {
        let first_use = match resource.kind() {
            NAMESPACE => first_in_namespace.get(&resource.id.name),
            CRD => {
                let crd = resource.object;
                first_of_kind.get(&Kind::new(
                    crd.text("spec.group"),
                    crd.text("spec.names.kind"),
                ))
            }
            _ => None,
        };
        if let (Some(own), Some(first_use)) = (resource.steps.first_mut(), first_use) {
            *own = *first_use.min(own);
        }
    }
}

/// Helm runs the hooks of one weight one at a time, so each is a step of its own.
fn give_hooks_turns(all: &mut [Resource<'_>], installer: Installer) {
    all.sort_by(|a, b| a.rank_in_step(installer).cmp(&b.rank_in_step(installer)));
    for (turn, hook) in all
        .iter_mut()
        .filter(|resource| resource.is_hook)
        .enumerate()
    {
        for step in &mut hook.steps {
            step.turn = turn;
        }
    }
}
