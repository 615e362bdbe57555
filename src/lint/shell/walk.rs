//! Following a command from the top, to learn what surely runs and whose failure fails the container.

use super::loops::{Exit, exit_after_messages, exit_by};
use super::parser::DECLARATIONS;
use super::scope::{Scope, sets_errexit, unwrap};
use super::syntax::{Chain, Command, Joint, LoopKind, Part, Pipeline, Simple};
use super::{Effect, Script, WaitLoop};
use crate::lint::environment::Environment;

/// `command` is a container's, with its arguments.
pub fn read(command: Vec<String>, environment: &Environment<'_>) -> Script {
    let mut walk = Walk {
        scope: &Scope::new(environment),
        script: Script::default(),
        errexit: false,
        may_have_ended: false,
    };
    let place = Place {
        surely_runs: true,
        failure_counts: true,
        exit_counts: true,
        has_timeout: false,
        in_script: false,
    };
    walk.run(command, place);
    walk.script.assigned.extend(walk.scope.assigned_names());
    walk.script
}

struct Walk<'a> {
    scope: &'a Scope<'a>,
    script: Script,
    /// `set -e`.
    errexit: bool,
    /// An `exit 0` has been passed.
    may_have_ended: bool,
}

#[derive(Clone, Copy)]
struct Place {
    surely_runs: bool,
    /// If the command here fails, so does the container.
    failure_counts: bool,
    /// If this shell exits with a failure, so does the container.
    exit_counts: bool,
    has_timeout: bool,
    in_script: bool,
}

impl Place {
    fn optional(self) -> Self {
        Self {
            surely_runs: false,
            ..self
        }
    }

    fn in_new_shell(self) -> Self {
        Self {
            exit_counts: self.failure_counts,
            in_script: true,
            ..self
        }
    }
}

impl Walk<'_> {
    fn list(&mut self, list: &[Chain], place: Place) {
        for (index, chain) in list.iter().enumerate() {
            let after = &list[index + 1..];
            let mut surely_runs = place.surely_runs && !chain.in_background;
            for (position, pipeline) in chain.pipelines.iter().enumerate() {
                let rest = &chain.pipelines[position + 1..];
                let gives_status =
                    after.is_empty() && rest.iter().all(|next| next.joint == Some(Joint::And));
                let ends_shell = (self.errexit && rest.is_empty())
                    || rest.first().is_some_and(is_exit_on_failure);
                let failure_counts = !pipeline.negated
                    && pipeline.commands.len() == 1
                    && ((gives_status && place.failure_counts)
                        || (ends_shell && place.exit_counts));
                surely_runs &= pipeline.joint != Some(Joint::Or);
                for command in &pipeline.commands {
                    self.command(
                        command,
                        after,
                        Place {
                            surely_runs,
                            failure_counts,
                            ..place
                        },
                    );
                }
                // What follows `&&` is skipped if this fails, which is no matter if the container then fails.
                surely_runs &= failure_counts
                    || pipeline
                        .simple()
                        .is_some_and(|simple| simple.program() == "echo");
            }
        }
    }

    fn command(&mut self, command: &Command, after: &[Chain], place: Place) {
        match command {
            Command::Simple(simple) => self.simple(simple, place),
            // A shell ignores `set -e` within a group whose status is tested.
            Command::Group { body, is_subshell } => {
                let outer = self.errexit;
                self.errexit &= place.failure_counts;
                self.list(
                    body,
                    if *is_subshell {
                        place.in_new_shell()
                    } else {
                        place
                    },
                );
                self.errexit = outer && (self.errexit || *is_subshell || !place.failure_counts);
            }
            Command::Optional(body) => self.list(body, place.optional()),
            Command::If(branches) => {
                for (condition, body) in branches {
                    self.list(condition, place.optional());
                    self.list(body, place.optional());
                }
            }
            Command::Loop(this) => {
                if let LoopKind::For(name) = &this.kind {
                    self.scope.assign(name, None, true);
                }
                if let Some(wait) = self.scope.wait_in(this, after) {
                    let effect = match wait.effect {
                        _ if !place.surely_runs || self.may_have_ended => Effect::Unknown,
                        Effect::Hangs if !place.has_timeout => Effect::Hangs,
                        Effect::Hangs | Effect::Fails if place.exit_counts => Effect::Fails,
                        _ => Effect::Delays,
                    };
                    self.script.loops.push(WaitLoop {
                        effect,
                        has_limit: wait.has_limit || place.has_timeout,
                        ..wait
                    });
                }
                self.list(&this.condition, place.optional());
                self.list(&this.body, place.optional());
            }
        }
    }

    fn simple(&mut self, simple: &Simple, place: Place) {
        let all_words = simple
            .words
            .iter()
            .chain(simple.assignments.iter().map(|(_, value)| value));
        for part in all_words.flat_map(|word| &word.parts) {
            if let Part::Substitution(list) = part {
                self.list(list, place.optional());
            }
        }
        self.script
            .assigned
            .extend(simple.assignments.iter().map(|(name, _)| name.clone()));
        let words = self.scope.words(simple);
        match simple.program() {
            program if simple.words.is_empty() || DECLARATIONS.contains(&program) => {
                for (name, value) in &simple.assignments {
                    self.scope.assign(name, Some(value), place.surely_runs);
                }
            }
            "read" | "unset" => words
                .iter()
                .skip(1)
                .for_each(|name| self.scope.assign(name, None, true)),
            "set" if sets_errexit(&words, '+') => self.errexit = false,
            "set" => self.errexit |= place.surely_runs && sets_errexit(&words, '-'),
            "exit" => self.may_have_ended |= exit_by(simple) == Some(Exit::Success),
            "exec" if words.len() > 1 => {
                self.run(
                    words,
                    Place {
                        failure_counts: place.exit_counts,
                        ..place
                    },
                );
                self.may_have_ended = true;
            }
            _ => self.run(words, place),
        }
    }

    fn run(&mut self, words: Vec<String>, place: Place) {
        let (scope, command) = (self.scope, unwrap(words));
        let place = Place {
            has_timeout: place.has_timeout || command.has_timeout,
            ..place
        };
        let was_script = scope.within_script(&command.words, |list, errexit| {
            let outer = (
                std::mem::replace(&mut self.errexit, errexit),
                self.may_have_ended,
            );
            self.list(list, place.in_new_shell());
            (self.errexit, self.may_have_ended) = outer;
        });
        if was_script.is_none() && !command.words.is_empty() {
            let effect = match (
                place.surely_runs && !self.may_have_ended,
                place.failure_counts,
            ) {
                (true, true) => Effect::Fails,
                (true, false) => Effect::Delays,
                (false, _) => Effect::Unknown,
            };
            self.script.commands.push(super::Command {
                words: command.words,
                in_script: place.in_script,
                effect,
            });
        }
    }
}

/// `|| exit 1`, or `|| { echo …; exit 1; }`.
fn is_exit_on_failure(pipeline: &Pipeline) -> bool {
    let exit = match pipeline.commands.as_slice() {
        [Command::Simple(simple)] => exit_by(simple),
        [
            Command::Group {
                body,
                is_subshell: false,
            },
        ] => exit_after_messages(body),
        _ => None,
    };
    pipeline.joint == Some(Joint::Or) && exit == Some(Exit::Failure)
}
