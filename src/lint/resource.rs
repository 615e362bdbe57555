//! The input's objects, each with its namespace and its steps, in the order in which they are applied.

use std::collections::HashMap;
use std::fmt;

use serde_json::Value;

use super::kinds::{CRD, Kind, NAMESPACE};
use super::step::{Engine, Step};
use super::tables::kinds::apply_rank;
use crate::base::text::cut;
use crate::manifest::{Manifest, Object};

/// No valid name is longer.
pub const MAX_NAME_BYTES: usize = 253;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Id<'a> {
    pub kind: Kind<'a>,
    /// Empty for a kind that has none.
    pub namespace: String,
    pub name: String,
}

pub struct Resource<'a> {
    /// Its place in the input.
    pub index: usize,
    pub object: Object<'a>,
    pub manifest: &'a Manifest,
    pub id: Id<'a>,
    pub steps: Vec<Step>,
    pub is_hook: bool,
}

pub struct Resources<'a> {
    /// By first step, kind and name. Those with no step come last.
    pub all: Vec<Resource<'a>>,
    /// The earliest of each id.
    positions: HashMap<Id<'a>, usize>,
}

impl<'a> Id<'a> {
    pub fn new(kind: Kind<'a>, namespace: &str, name: &str) -> Self {
        let namespace = if kind.is_cluster_scoped() {
            ""
        } else {
            namespace
        };
        Self {
            kind,
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

/// `Secret db`.
impl fmt::Display for Id<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} {}",
            cut(self.kind.name, MAX_NAME_BYTES),
            cut(&self.name, MAX_NAME_BYTES)
        )
    }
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

    /// Both are installed, and this one at a later step.
    pub fn is_after(&self, other: &Self) -> bool {
        self.step()
            .zip(other.step())
            .is_some_and(|(own, other)| own > other)
    }

    pub fn names_namespace(&self) -> bool {
        !self.object.text("metadata.namespace").is_empty()
    }

    /// Helm's hooks go by name and then by kind, and all else by kind and then by name.
    pub fn rank_in_step(&self, engine: Engine) -> (&str, usize, &str) {
        let first = if self.is_hook && engine != Engine::Argocd {
            self.object.name()
        } else {
            ""
        };
        (first, apply_rank(self.kind().name, engine), &self.id.name)
    }
}

/// `Secret db (Sync wave 0)`.
impl fmt::Display for Resource<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.id)?;
        self.step()
            .iter()
            .try_for_each(|step| write!(formatter, " ({step})"))
    }
}

impl<'a> Resources<'a> {
    pub fn new(manifests: &'a [Manifest], engine: Engine, default_namespace: &str) -> Self {
        let resource = |(index, manifest): (usize, &'a Manifest)| {
            let object = Object::new(&manifest.json);
            let or = |path, otherwise| match scalar(object.field(path)) {
                text if text.is_empty() => String::from(otherwise),
                text => text,
            };
            let id = Id::new(
                Kind::of(object),
                &or("metadata.namespace", default_namespace),
                &or("metadata.name", object.text("metadata.generateName")),
            );
            let placement = engine.place(object);
            Resource {
                index,
                object,
                manifest,
                id,
                steps: placement.steps,
                is_hook: placement.is_hook,
            }
        };
        let mut all: Vec<Resource<'a>> = manifests.iter().enumerate().map(resource).collect();
        match engine {
            Engine::Argocd => move_up_definitions(&mut all),
            Engine::Helm | Engine::HelmWait => give_hooks_turns(&mut all, engine),
        }
        all.sort_by(|a, b| {
            let key = |this: &Resource<'_>| (this.steps.is_empty(), this.step());
            key(a)
                .cmp(&key(b))
                .then_with(|| a.rank_in_step(engine).cmp(&b.rank_in_step(engine)))
        });
        let positions = all
            .iter()
            .enumerate()
            .rev()
            .map(|(position, resource)| (resource.id.clone(), position));
        Self {
            positions: positions.collect(),
            all,
        }
    }

    pub fn get(&self, id: &Id<'a>) -> Option<&Resource<'a>> {
        self.positions.get(id).map(|&position| &self.all[position])
    }

    pub fn installed(&self) -> impl Iterator<Item = &Resource<'a>> + Clone {
        self.all
            .iter()
            .filter(|resource| !resource.steps.is_empty())
    }
}

/// Argo CD applies a Namespace or a CRD no later than its first user.
fn move_up_definitions(all: &mut [Resource<'_>]) {
    let mut first_use: HashMap<(String, &str), Step> = HashMap::new();
    for (resource, step) in all
        .iter()
        .filter_map(|resource| Some((resource, resource.step()?)))
    {
        let kind = resource.kind();
        for key in [
            (resource.id.namespace.clone(), ""),
            (kind.group.into(), kind.name),
        ] {
            first_use
                .entry(key)
                .and_modify(|first| *first = step.min(*first))
                .or_insert(step);
        }
    }
    for resource in all {
        let key = match resource.kind() {
            NAMESPACE => (resource.id.name.clone(), ""),
            CRD => (
                resource.object.text("spec.group").into(),
                resource.object.text("spec.names.kind"),
            ),
            _ => continue,
        };
        if let Some((own, first)) = resource.steps.first_mut().zip(first_use.get(&key)) {
            *own = *first.min(own);
        }
    }
}

fn give_hooks_turns(all: &mut [Resource<'_>], engine: Engine) {
    all.sort_by(|a, b| a.rank_in_step(engine).cmp(&b.rank_in_step(engine)));
    for (turn, hook) in all
        .iter_mut()
        .filter(|resource| resource.is_hook)
        .enumerate()
    {
        hook.steps.iter_mut().for_each(|step| step.turn = turn);
    }
}

/// A string, or what was meant as one and lacks its quotes.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}
