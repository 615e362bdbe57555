//! A gate's ServiceAccount is in the input, and the input's RBAC does not let it read what it waits for.

use super::Rule;
use crate::health::needs_endpoint;
use crate::lint::access::{Access, Answer, Read};
use crate::lint::environment::{Secrets, UNKNOWN};
use crate::lint::finding::{Finding, Level, move_before};
use crate::lint::install::Install;
use crate::lint::kinds::{SERVICE, SERVICE_ACCOUNT};
use crate::lint::resource::{Id, Resource};
use crate::lint::shell::Effect;
use crate::lint::workload::call::Gate;
use crate::lint::workload::subjects::subjects;
use crate::lint::workload::{Container, Workload};

pub const RULE: Rule = Rule {
    name: "gate-forbidden",
    check,
};

fn check<'a>(install: &Install<'a>) -> Vec<Finding<'a>> {
    let (access, mut findings) = (Access::new(install), Vec::new());
    for workload in &install.workloads {
        let id = Id::new(
            SERVICE_ACCOUNT,
            workload.resource.namespace(),
            workload.service_account(),
        );
        let Some(account) = install.resources.get(&id) else {
            continue;
        };
        for container in &workload.containers {
            for call in container.calls.iter().filter(|call| call.error.is_none()) {
                for gate in call
                    .gates
                    .iter()
                    .filter(|gate| gate.probe == "k8s-condition")
                {
                    let targets = subjects(gate, &container.environment).len();
                    let may_pass = gate.quorum().is_some_and(|needed| needed < targets)
                        || gate.has("skip_after");
                    let level = if call.effect >= Effect::Fails && !may_pass {
                        Level::Error
                    } else {
                        Level::Warning
                    };
                    let reads = reads(install, workload, container, gate);
                    findings.extend(reads.iter().filter_map(|read| {
                        judge(install, &access, workload, account, read, level)
                    }));
                }
            }
        }
    }
    findings
}

fn judge<'a>(
    install: &Install<'a>,
    access: &Access<'a>,
    workload: &Workload<'a>,
    account: &'a Resource<'a>,
    read: &Read<'a>,
    level: Level,
) -> Option<Finding<'a>> {
    let subject = workload.resource;
    // A Pod that the engine does not wait for gets the RBAC of later steps in time.
    let by_step = subject.step().filter(|_| install.blocks(workload));
    let always = "The API server answers 403 at every attempt, so the gate times out.";
    let grant = format!("bind a {} to {}", read.role_that_allows(), account.id);
    let (level, other, but, effect, fix) = match access.ask(account, read, by_step) {
        Answer::Allowed | Answer::Unknown => return None,
        Answer::Unbound => {
            let effect =
                "Unless it is bound elsewhere, the API server answers 403, and the gate times out.";
            (
                Level::Warning,
                account,
                format!("nothing in the input binds {account}"),
                effect.into(),
                grant,
            )
        }
        Answer::Denied => (
            level,
            account,
            format!("no role of {account} allows that"),
            always.into(),
            grant,
        ),
        Answer::AllowedLater(late) => {
            let effect = format!(
                "At a first {}, the API server answers 403 until the gate times out.",
                install.engine().run()
            );
            let moves: Vec<String> = late
                .iter()
                .filter_map(|resource| move_before(resource, subject))
                .collect();
            (
                level,
                *late.first()?,
                format!("{} allows that only later", late[0]),
                effect,
                moves.join(", and "),
            )
        }
    };
    let summary = format!("the gate in {subject} must {read}, but {but}");
    Some(Finding {
        level,
        subject,
        other: Some(other),
        summary,
        effect,
        fix,
    })
}

/// Without these the gate cannot pass. Without `watch` it only polls.
fn reads<'a>(
    install: &Install<'a>,
    workload: &Workload<'a>,
    container: &Container<'a>,
    gate: &Gate,
) -> Vec<Read<'a>> {
    let mut reads = Vec::new();
    let subjects = subjects(gate, &container.environment);
    let read = |word: &str, name: Option<&str>, namespace: Option<&str>, is_own_namespace| Read {
        word: word.into(),
        known: install.types.find(word),
        name: name.map(String::from),
        namespace: namespace.map(String::from),
        is_own_namespace,
    };
    for subject in &subjects {
        let own = subject
            .namespace
            .as_deref()
            .unwrap_or(workload.resource.namespace());
        let namespace = (!gate.has("all-namespaces")).then_some(own);
        let is_own_namespace = own == workload.resource.namespace();
        // RBAC takes a field selector on the name for that name.
        let by_field = gate
            .value("field-selector")
            .and_then(|fields| fields.split_once("metadata.name="));
        if by_field.is_none() {
            reads.push(read(
                &subject.type_word,
                subject.name.as_deref(),
                namespace,
                is_own_namespace,
            ));
        }
        let is_service = install
            .types
            .find(&subject.type_word)
            .is_some_and(|found| found.kind == SERVICE);
        let service = subject
            .name
            .as_ref()
            .and_then(|name| install.resources.get(&Id::new(SERVICE, own, name)));
        let has_selector = service.is_some_and(|service| needs_endpoint(service.object));
        let wants_health = !gate.has("for") || gate.values("for").any(|want| want == "healthy");
        if is_service && has_selector && wants_health && !gate.has("invert") {
            reads.push(read("endpointslices", None, namespace, is_own_namespace));
        }
    }
    let config_map = gate
        .value("argocd-cm")
        .map(|template| container.environment.expand(template, Secrets::Hidden));
    if let Some((namespace, name)) = config_map
        .as_deref()
        .and_then(|text| text.split_once('/'))
        .filter(|_| !subjects.is_empty())
    {
        reads.push(read("configmaps", Some(name), Some(namespace), false));
    }
    reads.retain(|read| {
        [
            Some(&read.word),
            read.name.as_ref(),
            read.namespace.as_ref(),
        ]
        .iter()
        .flatten()
        .all(|text| !text.contains(UNKNOWN))
    });
    reads
}
