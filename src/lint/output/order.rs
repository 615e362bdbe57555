//! The steps in order, with what each object needs or waits for.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::base::text::one_line;
use crate::lint::Reported;
use crate::lint::finding::Level;
use crate::lint::install::Install;
use crate::lint::providers::Provided;
use crate::lint::resource::Resource;
use crate::lint::step::{Engine, Step};

pub struct Order<'a> {
    /// Helm's hooks of one weight share an entry, in which they run one by one.
    pub steps: BTreeMap<Step, Vec<&'a Resource<'a>>>,
    /// By the index of the object that they start from.
    pub edges: HashMap<usize, Vec<Edge<'a>>>,
    /// The workloads and claims that hold back the next step.
    awaited: HashSet<usize>,
    left_out: Vec<&'a Resource<'a>>,
}

pub struct Edge<'a> {
    pub verb: &'static str,
    pub what: String,
    /// `None` if the input does not provide it.
    pub to: Option<&'a Resource<'a>>,
    pub fault: Option<(Level, &'static str)>,
}

impl<'a> Order<'a> {
    pub fn new(install: &Install<'a>, findings: &[Reported<'a>]) -> Self {
        let mut steps: BTreeMap<Step, Vec<&'a Resource<'a>>> = BTreeMap::new();
        for resource in &install.resources.all {
            resource.steps.iter().for_each(|&step| {
                steps
                    .entry(Step { turn: 0, ..step })
                    .or_default()
                    .push(resource)
            });
        }
        for resources in steps.values_mut() {
            resources.sort_by_key(|resource| resource.rank_in_step(install.engine()));
        }
        let mut awaited: HashSet<usize> = install
            .blocking()
            .map(|workload| workload.resource.index)
            .collect();
        // Argo CD ends a sync without waiting for its last step, unless that has a hook.
        if let Some(last) = steps
            .values()
            .last()
            .filter(|_| install.engine() == Engine::Argocd)
            && !last.iter().any(|resource| resource.is_hook)
        {
            last.iter()
                .for_each(|resource| _ = awaited.remove(&resource.index));
        }
        let left_out = install
            .resources
            .all
            .iter()
            .filter(|resource| resource.steps.is_empty())
            .collect();
        Self {
            steps,
            edges: edges(install, findings),
            awaited,
            left_out,
        }
    }

    pub fn text(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (step, resources) in &self.steps {
            lines.push(step.to_string());
            for resource in resources {
                let awaited = if self.awaited.contains(&resource.index) {
                    " (awaited)"
                } else {
                    ""
                };
                lines.push(format!("  {}{awaited}", one_line(&resource.id.to_string())));
                for edge in self.edges.get(&resource.index).into_iter().flatten() {
                    let outside = if edge.to.is_none() {
                        " (not in the input)"
                    } else {
                        ""
                    };
                    let fault = edge
                        .fault
                        .map(|(level, rule)| format!("  <-- {level}[{rule}]"))
                        .unwrap_or_default();
                    lines.push(format!(
                        "    {} {}{outside}{fault}",
                        edge.verb,
                        one_line(&edge.what)
                    ));
                }
            }
        }
        if !self.left_out.is_empty() {
            lines.push("not in a first install".into());
            lines.extend(
                self.left_out
                    .iter()
                    .map(|resource| format!("  {}", one_line(&resource.id.to_string()))),
            );
        }
        lines
    }
}

fn edges<'a>(install: &Install<'a>, findings: &[Reported<'a>]) -> HashMap<usize, Vec<Edge<'a>>> {
    let edge = |verb, provided: Option<Provided<'a>>, otherwise: String| Edge {
        verb,
        what: provided.as_ref().map_or(otherwise, ToString::to_string),
        to: provided.map(|provided| provided.provider),
        fault: None,
    };
    let mut all: Vec<(usize, Edge<'a>)> = Vec::new();
    for workload in install
        .workloads
        .iter()
        .filter(|workload| workload.starts_pods())
    {
        let from = workload.resource;
        for need in workload.needs() {
            all.push((
                from.index,
                edge("needs", install.providers.of(&need.id), need.id.to_string()),
            ));
        }
        for target in workload.waits().flat_map(|(_, wait)| &wait.targets) {
            let provided = install.providers.of_target(target, from.namespace());
            all.push((from.index, edge("waits for", provided, target.to_string())));
        }
    }
    for from in install.resources.installed() {
        let provided = install
            .references(from)
            .into_iter()
            .flat_map(|(_, entries)| entries)
            .flatten();
        all.extend(
            provided.map(|provided| (from.index, edge("points at", Some(provided), String::new()))),
        );
    }
    let mut seen = HashSet::new();
    all.retain(|(from, edge)| seen.insert((*from, edge.verb, edge.what.clone())));

    let mut positions: HashMap<(usize, usize), usize> = HashMap::new();
    for (position, (from, edge)) in all.iter().enumerate() {
        edge.to
            .map(|to| positions.entry((*from, to.index)).or_insert(position));
    }
    for (rule, finding) in findings {
        let Some(other) = finding.other else { continue };
        let fault = Some((finding.level, *rule));
        match positions
            .get(&(finding.subject.index, other.index))
            .map(|&position| &mut all[position].1)
        {
            Some(edge) if edge.fault.is_none() => edge.fault = fault,
            _ => {
                let verb = if other.is_after(finding.subject) {
                    "comes before"
                } else {
                    "depends on"
                };
                all.push((
                    finding.subject.index,
                    Edge {
                        verb,
                        what: other.to_string(),
                        to: Some(other),
                        fault,
                    },
                ));
            }
        }
    }
    let mut edges: HashMap<usize, Vec<Edge<'a>>> = HashMap::new();
    all.into_iter()
        .for_each(|(from, edge)| edges.entry(from).or_default().push(edge));
    edges
}
