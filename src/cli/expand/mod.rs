//! `--expand-env`.
//!
//! A variable must never become a flag, so the call is parsed twice. The first time every value is taken as
//! it stands, which settles what each word is. Then the values are expanded and written out again, in a form
//! that has one reading: `--name=value`, and the targets after `--`.

mod place;
mod secrets;
mod template;
mod value;

use std::any::TypeId;
use std::ffi::OsString;
use std::rc::Rc;

use clap::builder::Resettable;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, Id, value_parser};

use self::secrets::masked;
use self::value::Kind;
use super::commands::Wait;
use super::layers::takes_value;
use crate::base::invalid::Invalid;
use crate::base::secret::Secrets;
use crate::base::source::Source;
use crate::inputs::{Inputs, Variable};

/// By clap's id.
const CREDENTIALS: [&str; 5] = ["bearer", "password", "token", "user", "username"];

/// What expanding a call has met.
#[derive(Default)]
pub struct Expansion {
    /// Expanded secrets that a probe could print, as in a URL's path or an assertion.
    secrets: Secrets,
    warnings: Vec<String>,
    /// It happens only in the linter.
    pub has_unknown_variable: bool,
}

/// A quick look, before any parsing.
pub fn may_be_asked_for(words: &[OsString], inputs: &Inputs) -> bool {
    words.iter().any(|word| word == "--expand-env")
        || matches!(inputs.raw_variable("WAITFOR_EXPAND_ENV"), Variable::Set(_))
}

/// The same grammar, with no check of a value. Options do not conflict either, since one may come out empty.
pub fn lenient(mut grammar: Command) -> Command {
    let any_value = |arg: Arg| {
        if takes_value(&arg) {
            arg.value_parser(value_parser!(OsString))
                .value_delimiter(None)
                .conflicts_with(Resettable::<Id>::Reset)
        } else {
            arg
        }
    };
    grammar.build();
    grammar
        .mut_args(any_value)
        .mut_subcommands(|gate| gate.mut_args(any_value))
}

impl Expansion {
    /// The words of a segment, with their variables expanded. `grammar` has been built.
    pub fn words(
        &mut self,
        typed: &ArgMatches,
        grammar: &Command,
        inputs: &Inputs,
    ) -> Result<Vec<OsString>, Invalid> {
        let (mut options, mut targets) = (Vec::new(), Vec::new());
        for (arg, raw) in given(typed, grammar) {
            let flag = arg
                .get_long()
                .map(|long| format!("--{long}"))
                .or(arg.get_short().map(|short| format!("-{short}")));
            let value = match raw.into_string() {
                Ok(text) => {
                    let about = |problem: Invalid| {
                        problem.about(flag.as_deref().unwrap_or(grammar.get_name()))
                    };
                    self.value(&text, kind_of(arg, grammar), inputs)
                        .map_err(about)?
                        .map(OsString::from)
                }
                Err(bytes) => Some(bytes),
            };
            match (flag, value) {
                (_, None) => {}
                (None, Some(target)) => targets.push(target),
                (Some(flag), Some(value)) if takes_value(arg) => {
                    options.push(OsString::from_iter([format!("{flag}=").into(), value]))
                }
                (Some(flag), _) => options.push(flag.into()),
            }
        }
        if let Some((gate, own)) = typed
            .subcommand()
            .and_then(|(name, own)| Some((grammar.find_subcommand(name)?, own)))
        {
            options.push(gate.get_name().into());
            options.extend(self.words(own, gate, inputs)?);
        } else {
            options.push("--".into());
            options.extend(targets);
        }
        Ok(options)
    }

    pub fn mask_error(&self, problem: Invalid) -> Invalid {
        if self.secrets.is_empty() {
            return problem;
        }
        Invalid {
            message: self.secrets.mask(&problem.message),
            hint: problem.hint.map(|hint| self.secrets.mask(&hint)),
        }
    }

    /// Adds the warnings, and masks the secrets.
    pub fn apply(&self, wait: &mut Wait) {
        if let Some(first) = wait
            .plan
            .stages
            .iter_mut()
            .flatten()
            .flat_map(|gate| &mut gate.targets)
            .next()
        {
            first.warnings.extend(self.warnings.iter().cloned());
        }
        if self.secrets.is_empty() {
            return;
        }
        let secrets = Rc::new(self.secrets.clone());
        for gate in wait.plan.stages.iter_mut().flatten() {
            gate.targets = gate
                .targets
                .drain(..)
                .map(|target| masked(target, &secrets))
                .collect();
        }
    }
}

/// Each value and switch that was typed, in order.
fn given<'a>(typed: &ArgMatches, grammar: &'a Command) -> Vec<(&'a Arg, OsString)> {
    let mut given = Vec::new();
    for (arg, id) in grammar
        .get_arguments()
        .map(|arg| (arg, arg.get_id().as_str()))
    {
        if typed.value_source(id) == Some(ValueSource::CommandLine) {
            let values = typed
                .indices_of(id)
                .into_iter()
                .flatten()
                .zip(typed.get_raw(id).into_iter().flatten());
            given.extend(values.map(|(index, value)| (index, arg, value.to_owned())));
        }
    }
    given.sort_by_key(|(index, ..)| *index);
    given
        .into_iter()
        .map(|(_, arg, value)| (arg, value))
        .collect()
}

fn kind_of(arg: &Arg, gate: &Command) -> Kind {
    let is_source = arg.get_value_parser().type_id() == TypeId::of::<Source>();
    match arg.get_id().as_str() {
        "targets" if gate.get_name() == "exec" => Kind::CommandLine,
        "targets" if gate.get_name() == "dns" => Kind::DnsName,
        "targets" if gate.get_name() == "file" => Kind::Source,
        "targets" | "dbname" | "uri" | "notify" | "pushgateway" => Kind::Target,
        "label" => Kind::Label,
        "header" => Kind::Header,
        id if CREDENTIALS.contains(&id) => Kind::Credential,
        _ if is_source => Kind::Source,
        _ => Kind::Plain,
    }
}
