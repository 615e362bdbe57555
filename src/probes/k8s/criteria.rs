//! All the checks of a gate: from one object to a verdict.

use serde_json::Value;

use super::want::Want;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::health::{self, Scripts};
use crate::manifest::{Fields, Object};

/// What evaluating one JSONPath expression may take.
const JSONPATH_MEMORY: usize = 20 << 20;

pub struct Criteria {
    wants: Vec<Want>,
    fail_on: Vec<Want>,
    ignores_generation: bool,
    by_selector: bool,
}

impl Criteria {
    pub fn new(
        wants: Vec<Want>,
        fail_on: Vec<Want>,
        ignores_generation: bool,
        by_selector: bool,
    ) -> Result<Self, Invalid> {
        let criteria = Self {
            wants,
            fail_on,
            ignores_generation,
            by_selector,
        };
        if criteria.wants_deletion() && criteria.wants.len() > 1 {
            return Err(Invalid::new("--for delete does not go with another --for"));
        }
        Ok(criteria)
    }

    pub fn wants_deletion(&self) -> bool {
        self.wants.iter().any(|want| matches!(want, Want::Delete))
    }

    pub fn wants_health(&self) -> bool {
        self.wants.iter().any(|want| matches!(want, Want::Healthy))
    }

    /// The fields that [`Self::judge`] reads, and the memory that it takes besides.
    pub fn needs(&self, has_script: bool) -> (Fields, usize) {
        if has_script && self.wants_health() {
            return (Fields::All, health::SCRIPT_MEMORY);
        }
        let (mut fields, all) = (health::fields(), || self.wants.iter().chain(&self.fail_on));
        all().for_each(|want| want.add_fields(&mut fields));
        (
            fields,
            if all().any(|want| matches!(want, Want::JsonPath(_))) {
                JSONPATH_MEMORY
            } else {
                0
            },
        )
    }

    /// `None` for a Pod that no longer counts among a selector's.
    pub fn judge(&self, json: &Value, scripts: &Scripts) -> Option<Verdict> {
        let object = Object {
            json,
            ignores_generation: self.ignores_generation,
        };
        if let Some(held) = self
            .fail_on
            .iter()
            .find_map(|want| want.check(object, scripts).ok())
        {
            return Some(Verdict::failed(
                Reason::Failed,
                format!("--fail-on matched: {}", held.message),
            ));
        }
        let only_existence = self
            .wants
            .iter()
            .all(|want| matches!(want, Want::Create | Want::Delete));
        if object.is("batch", "Job")
            && !only_existence
            && !self.wants.iter().any(Want::expects_failure)
        {
            let health = health::assess_for_gate(object, &Scripts::default());
            if health.is_terminal {
                return Some(Verdict::failed(Reason::Failed, quote(health.message)));
            }
        }
        let verdict = self.check_all(object, scripts);
        if verdict.is_ready()
            || !object.is("", "Pod")
            || !object.has_finished()
            || self.wants_deletion()
        {
            return Some(verdict);
        }
        self.about_finished_pod(object, verdict)
    }

    fn check_all(&self, object: Object<'_>, scripts: &Scripts) -> Verdict {
        let (mut held, mut warning, mut worst) = (Vec::new(), None, None::<Verdict>);
        for want in &self.wants {
            match want.check(object, scripts) {
                Ok(ready) => {
                    held.push(ready.message);
                    warning = warning.or(ready.hint);
                }
                Err(mut verdict) => {
                    if !self.by_selector
                        && verdict.reason == Some(Reason::Condition)
                        && want.is_too_late(object)
                    {
                        verdict = Verdict::failed(Reason::Failed, verdict.message)
                            .about("it has finished");
                    }
                    if worst
                        .as_ref()
                        .is_none_or(|worst| verdict.status > worst.status)
                    {
                        worst = Some(verdict);
                    }
                }
            }
        }
        worst.unwrap_or_else(|| Verdict {
            hint: warning,
            ..Verdict::ready(held.join("; "))
        })
    }

    /// A failure that will be replaced does not end the run.
    fn about_finished_pod(&self, pod: Object<'_>, verdict: Verdict) -> Option<Verdict> {
        let name_is_reused = pod
            .list("metadata.ownerReferences")
            .iter()
            .any(|owner| owner["kind"] == "StatefulSet");
        Some(match verdict.reason {
            // An eviction or a node's shutdown leaves it there for days, beside its replacement.
            _ if self.by_selector && health::is_stopped_server(pod) => return None,
            Some(Reason::Failed) if self.by_selector => {
                Verdict::misconfigured(Reason::Degraded, verdict.message)
            }
            Some(Reason::Failed) if name_is_reused => {
                let message = format!("{}; its StatefulSet will replace it", verdict.message);
                Verdict::not_yet(Reason::Progressing, message)
            }
            _ => verdict,
        })
    }
}
