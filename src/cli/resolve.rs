//! From a call and its variables to a plan. It reads no file and contacts nothing.

use std::collections::HashSet;

use clap::{ArgMatches, FromArgMatches};

use super::commands::Wait;
use super::error::describe;
use super::layers;
use super::options::{GateArgs, OwnGateArgs, RunArgs};
use super::parse::Call;
use super::typos::words_of;
use crate::base::invalid::Invalid;
use crate::base::pattern::Pattern;
use crate::base::source::Source;
use crate::base::text;
use crate::engine::{Gate, Plan};
use crate::inputs::{Inputs, Variable};
use crate::probes;
use crate::report::Reports;

pub fn resolve(call: Call, inputs: Inputs) -> Result<Wait, Invalid> {
    let run: RunArgs = layers::merge(&[layers::everywhere(&call.stages)], &inputs)?;
    let gates = |stage: &Vec<ArgMatches>| {
        stage
            .iter()
            .map(|segment| gate(segment, &call.stages[0][0], &run, &inputs))
            .collect()
    };
    let stages = call.stages.iter().map(gates).collect::<Result<_, _>>()?;

    for pattern in Pattern::take_unchecked() {
        inputs.check_later("compiling a regular expression", move || pattern.check());
    }

    let (log, timeout) = (run.log_settings()?, run.deadline());
    Ok(Wait {
        reports: Reports::new(run.reports, log.labels.clone(), &inputs)?,
        plan: Plan {
            setup: inputs.into_setup(),
            stages,
            timeout,
            once: run.once,
        },
        log,
        continue_on_timeout: run.continue_on_timeout,
        termination_log: run.termination_log,
        application: call.application,
    })
}

fn gate(
    segment: &ArgMatches,
    first_segment: &ArgMatches,
    run: &RunArgs,
    inputs: &Inputs,
) -> Result<Gate, Invalid> {
    let found = segment
        .subcommand()
        .and_then(|(name, own)| Some((probes::find(name)?, own)));
    let (probe, own) = found.ok_or_else(|| Invalid::new("a subcommand is missing"))?;
    let shared: GateArgs = layers::merge(&[vec![own], vec![segment], vec![first_segment]], inputs)?;
    let policy = shared.into_policy(
        &OwnGateArgs::from_arg_matches(own).map_err(|error| describe(&error))?,
        run,
    )?;
    let mut targets =
        (probe.targets)(own, inputs, &policy).map_err(|problem| problem.about(probe.name))?;
    if let Some(first) = targets.first_mut() {
        first.warnings.extend(unexpanded_variables(own, inputs));
    }
    let gate = Gate {
        probe: probe.name.to_owned(),
        targets,
        policy,
    };
    if gate.targets_needed() > gate.targets.len() {
        let (needed, has) = (
            gate.targets_needed(),
            text::count(gate.targets.len(), "target"),
        );
        return Err(
            Invalid::new(format!("--quorum is {needed}, but the gate has {has}")).about(probe.name),
        );
    }
    // The names of these two leave out the arguments and the query.
    if gate.policy.quorum.is_some() && !["exec", "http"].contains(&probe.name) {
        let mut names = HashSet::new();
        if let Some(twice) = gate
            .targets
            .iter()
            .find(|target| !names.insert(&target.name))
        {
            return Err(
                Invalid::new(format!("{} would count twice toward --quorum", twice.name))
                    .about(probe.name),
            );
        }
    }
    Ok(gate)
}

/// Only some options read `env:NAME`. Any other looks for that very text, and under `--invert` passes at once.
fn unexpanded_variables(gate: &ArgMatches, inputs: &Inputs) -> Vec<String> {
    let expands =
        |id: &str| ["header", "user"].contains(&id) || gate.try_get_one::<Source>(id).is_ok();
    let literal_words = gate
        .ids()
        .map(clap::Id::as_str)
        .filter(|id| !expands(id))
        .flat_map(|id| words_of(gate, id));
    let warning = |(_, word): (usize, String)| {
        let (before, name) = word.rsplit_once("env:")?;
        let is_value = before.is_empty() || before.ends_with(['=', '~', '<', '>', ' ']);
        (is_value && matches!(inputs.raw_variable(name), Variable::Set(_))).then(|| {
            format!("env:{name} is taken as it stands here, not as the variable; in a Pod, write $({name}), or anywhere ${{{name}}} with --expand-env")
        })
    };
    let mut warnings: Vec<String> = literal_words.filter_map(warning).collect();
    warnings.dedup();
    warnings
}
