//! A wave that orders nothing, because Argo CD has no health check for the kind and so does not wait.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Rule;
use crate::lint::finding::{Finding, Level};
use crate::lint::install::Install;
use crate::lint::kinds::{APPLICATION, Kind};
use crate::lint::resource::Resource;
use crate::lint::step::{Engine, Step};
use crate::lint::tables::providers::has_argocd_check;
use crate::lint::workload::pod_of;
use crate::lint::workload::waits::Target;

pub const RULE: Rule = Rule {
    name: "no-health-check",
    check,
};

/// What a wait is for. Only the name is compared, since a short name such as `tf` cannot be resolved.
#[derive(PartialEq, Eq, Hash)]
enum Awaited<'a> {
    Name(String),
    Kind(Kind<'a>),
    Unknown,
}

/// For each, the steps that wait for it, with the workload that does.
struct Gates<'a>(HashMap<Awaited<'a>, BTreeSet<(Step, usize)>>);

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    if install.engine() != Engine::Argocd {
        return Vec::new();
    }
    let gates = Gates::new(install);
    let mut findings = providers(install, &gates);
    findings.extend(applications(install, &gates));
    findings
}

fn providers<'a>(install: &Install<'a>, gates: &Gates<'a>) -> Vec<Finding<'a>> {
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    for workload in install
        .workloads
        .iter()
        .filter(|workload| workload.starts_pods())
    {
        let user = workload.resource;
        for provided in workload
            .needs()
            .iter()
            .filter_map(|need| install.providers.of(&need.id))
        {
            let (subject, kind) = (provided.provider, provided.provider.kind());
            let is_checked = subject.id == provided.id
                || pod_of(subject).is_some()
                || has_argocd_check(kind)
                || install.has_script(kind);
            // The first user holds back all later ones.
            if is_checked || !user.is_after(subject) || !seen.insert(subject.index) {
                continue;
            }
            let awaited = [
                Awaited::Name(subject.id.name.clone()),
                Awaited::Name(provided.id.name.clone()),
                Awaited::Kind(kind),
                Awaited::Unknown,
            ];
            if !awaited
                .iter()
                .any(|awaited| gates.stand_between(awaited, subject, user))
            {
                findings.push(Finding {
                    level: Level::Warning,
                    subject,
                    other: Some(user),
                    summary: format!("{subject} provides {} to {user}, but Argo CD has no health check for {}", provided.id, kind.name),
                    effect: format!(
                        "Argo CD goes on at once, so at a first sync the Pod cannot start until {} is written, and its deadline may pass.",
                        provided.id
                    ),
                    fix: fix(subject),
                });
            }
        }
    }
    findings
}

/// One finding is enough, since one health check covers every Application.
fn applications<'a>(install: &Install<'a>, gates: &Gates<'a>) -> Option<Finding<'a>> {
    let mut children: Vec<&Resource<'a>> = install
        .resources
        .installed()
        .filter(|child| child.kind() == APPLICATION)
        .collect();
    children.dedup_by_key(|child| child.step());
    let is_ordered = |pair: &[&Resource<'a>]| {
        [Awaited::Kind(APPLICATION), Awaited::Unknown]
            .iter()
            .any(|awaited| gates.stand_between(awaited, pair[0], pair[1]))
    };
    let pair = children
        .windows(2)
        .find(|pair| !is_ordered(pair))
        .filter(|_| !install.has_script(APPLICATION))?;
    Some(Finding {
        level: Level::Warning,
        subject: pair[0],
        other: Some(pair[1]),
        summary: format!(
            "{} is meant to come before {}, but Argo CD has no health check for Application",
            pair[0], pair[1]
        ),
        effect:
            "At a first sync the waves are seconds apart, so the Applications sync side by side."
                .into(),
        fix: fix(pair[0]),
    })
}

fn fix(subject: &Resource<'_>) -> String {
    let Kind { group, name } = subject.kind();
    format!(
        "put a gate in a wave between them, `waitfor k8s-condition {}.{group}/{}`; or add resource.customizations.health.{group}_{name} to argocd-cm, and give that with --argocd-cm-file",
        name.to_lowercase(),
        subject.id.name
    )
}

impl<'a> Gates<'a> {
    fn new(install: &Install<'a>) -> Self {
        let mut gates: HashMap<Awaited<'a>, BTreeSet<(Step, usize)>> = HashMap::new();
        for workload in install.blocking() {
            for target in workload.waits().flat_map(|(_, wait)| &wait.targets) {
                let awaited = match target {
                    Target::Object { id, .. } if id.kind == APPLICATION => {
                        Awaited::Kind(APPLICATION)
                    }
                    Target::Object { id, .. } => Awaited::Name(id.name.clone()),
                    Target::UnknownType { word, .. }
                        if ["app", "apps"].contains(&word.as_str()) =>
                    {
                        Awaited::Kind(APPLICATION)
                    }
                    Target::UnknownType { name, .. } if !name.is_empty() => {
                        Awaited::Name(name.clone())
                    }
                    Target::Selected { kind, .. } => Awaited::Kind(*kind),
                    // It may be served by what the earlier object brings up.
                    Target::Host(_)
                        if install
                            .providers
                            .of_target(target, workload.resource.namespace())
                            .is_none() =>
                    {
                        Awaited::Kind(APPLICATION)
                    }
                    Target::Host(_) => continue,
                    Target::UnknownType { .. } | Target::Unknown => Awaited::Unknown,
                };
                gates.entry(awaited).or_default().extend(
                    workload
                        .resource
                        .step()
                        .map(|step| (step, workload.resource.index)),
                );
            }
        }
        Self(gates)
    }

    /// A gate in the earlier object's own step counts, and so does one in the later one's own Pod.
    fn stand_between(
        &self,
        awaited: &Awaited<'a>,
        early: &Resource<'a>,
        late: &Resource<'a>,
    ) -> bool {
        let (Some(gates), Some(from), Some(to)) = (self.0.get(awaited), early.step(), late.step())
        else {
            return false;
        };
        gates.contains(&(to, late.index))
            || gates
                .range((from, 0)..)
                .next()
                .is_some_and(|&(step, _)| step < to)
    }
}
