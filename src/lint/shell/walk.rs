//! Following a command from the top, to learn what surely runs and whose failure fails the
//! container.

use super::jumps::Jump;
use super::scope::{InnerScript, ShellScope};
use super::script::{Effect, ScriptCommand, ShellScript};
use super::syntax::{
    Chain, ChainOperator, Loop, LoopKind, Pipeline, SimpleCommand, Statement, WordPart,
    is_declaration,
};
use super::wrappers::{disables_errexit, enables_errexit, without_wrappers};
use crate::lint::environment::Environment;

/// Reads a container's `command`, followed by its arguments.
pub fn read(command: Vec<String>, environment: &Environment<'_>) -> ShellScript {
    let mut walk = ScriptWalk {
        scope: ShellScope::new(environment),
        script: ShellScript::default(),
        errexit: false,
        may_have_ended: false,
    };
    walk.program(command, Surroundings::CONTAINER);
    walk.script.assigned.extend(walk.scope.assigned_names());
    walk.script
}

/// What has been found so far, and the state of the shell at this point of the script.
struct ScriptWalk<'a> {
    scope: ShellScope<'a>,
    script: ShellScript,
    /// `set -e` is on, so a command that fails ends the shell.
    errexit: bool,
    /// An `exit 0` or an `exec` has been passed, so what follows may never run.
    may_have_ended: bool,
}

/// What the statements around a command mean for it.
#[derive(Clone, Copy)]
struct Surroundings {
    /// No condition, function or `&` stands between the container's start and the command.
    surely_runs: bool,
    /// If the command fails, so does the container.
    failure_counts: bool,
    /// If the command's shell exits with a failure, so does the container.
    exit_counts: bool,
    /// The command runs under `timeout`.
    has_timeout: bool,
    /// A shell runs the command.
    in_script: bool,
}

impl Surroundings {
    /// The surroundings of the container's own command.
    const CONTAINER: Self = Self {
        surely_runs: true,
        failure_counts: true,
        exit_counts: true,
        has_timeout: false,
        in_script: false,
    };

    fn optional(self) -> Self {
        Self {
            surely_runs: false,
            ..self
        }
    }

    /// The exit of a new shell matters as much as the failure of the command that starts it.
    fn in_new_shell(self) -> Self {
        Self {
            exit_counts: self.failure_counts,
            in_script: true,
            ..self
        }
    }

    /// A command after `exec` replaces its shell, so its failure is the shell's exit.
    fn replacing_shell(self) -> Self {
        Self {
            failure_counts: self.exit_counts,
            ..self
        }
    }
}

impl ScriptWalk<'_> {
    fn list(&mut self, list: &[Chain], around: Surroundings) {
        for (index, chain) in list.iter().enumerate() {
            self.chain(chain, &list[index + 1..], around);
        }
    }

    /// `after` is what follows the chain in its list.
    fn chain(&mut self, chain: &Chain, after: &[Chain], around: Surroundings) {
        let mut surely_runs = around.surely_runs && !chain.in_background;
        for (index, pipeline) in chain.pipelines.iter().enumerate() {
            let later = &chain.pipelines[index + 1..];
            let failure_counts =
                has_status_of_its_command(pipeline) && self.fails_container(later, after, around);
            if pipeline.operator == Some(ChainOperator::Or) {
                surely_runs = false;
            }
            let around_pipeline = Surroundings {
                surely_runs,
                failure_counts,
                ..around
            };
            for statement in &pipeline.statements {
                self.statement(statement, after, around_pipeline);
            }
            // A failure here skips what follows `&&`. That leaves no doubt if the container then
            // fails anyway, or if the command is an `echo`, which does not fail.
            let is_echo = pipeline
                .as_simple()
                .is_some_and(|command| command.program() == "echo");
            surely_runs &= failure_counts || is_echo;
        }
    }

    /// Whether the container fails with a pipeline that is followed by `later` in its chain, and by
    /// `after` in its list.
    fn fails_container(&self, later: &[Pipeline], after: &[Chain], around: Surroundings) -> bool {
        let skips_later = later
            .iter()
            .all(|next| next.operator == Some(ChainOperator::And));
        let fails_list = after.is_empty() && skips_later;
        let ends_shell = match later.first() {
            Some(next) => is_exit_on_failure(next),
            None => self.errexit,
        };
        (fails_list && around.failure_counts) || (ends_shell && around.exit_counts)
    }

    fn statement(&mut self, statement: &Statement, after: &[Chain], around: Surroundings) {
        match statement {
            Statement::Simple(command) => self.simple_command(command, around),
            Statement::Group { body, is_subshell } => self.group(body, *is_subshell, around),
            Statement::Optional(body) => self.list(body, around.optional()),
            Statement::If(branches) => {
                for branch in branches {
                    self.list(&branch.condition, around.optional());
                    self.list(&branch.body, around.optional());
                }
            }
            Statement::Loop(the_loop) => self.loop_statement(the_loop, after, around),
        }
    }

    fn group(&mut self, body: &[Chain], is_subshell: bool, around: Surroundings) {
        let errexit_before = self.errexit;
        // A shell ignores `set -e` within a group whose status is tested.
        let ignores_errexit = !around.failure_counts;
        if ignores_errexit {
            self.errexit = false;
        }
        if is_subshell {
            self.list(body, around.in_new_shell());
        } else {
            self.list(body, around);
        }
        if is_subshell || ignores_errexit {
            self.errexit = errexit_before;
        } else {
            // A `set +e` within braces lasts beyond them. A `set -e` there is not relied on.
            self.errexit &= errexit_before;
        }
    }

    fn loop_statement(&mut self, the_loop: &Loop, after: &[Chain], around: Surroundings) {
        if let LoopKind::For { variable } = &the_loop.kind {
            self.scope.assign_unknown(variable);
        }
        if let Some(mut wait) = self.scope.wait_in(the_loop, after) {
            wait.effect = self.effect_on_container(wait.effect, around);
            wait.has_limit |= around.has_timeout;
            self.script.loops.push(wait);
        }
        self.list(&the_loop.condition, around.optional());
        self.list(&the_loop.body, around.optional());
    }

    /// What a loop does to the container, given what it does to its own shell.
    fn effect_on_container(&self, on_shell: Effect, around: Surroundings) -> Effect {
        if !self.is_surely_reached(around) {
            return Effect::Unknown;
        }
        match on_shell {
            Effect::Hangs if !around.has_timeout => Effect::Hangs,
            Effect::Hangs | Effect::Fails if around.exit_counts => Effect::Fails,
            _ => Effect::Delays,
        }
    }

    fn is_surely_reached(&self, around: Surroundings) -> bool {
        around.surely_runs && !self.may_have_ended
    }

    fn simple_command(&mut self, command: &SimpleCommand, around: Surroundings) {
        self.substitutions(command, around);
        for assignment in &command.assignments {
            self.script.assigned.push(assignment.name.clone());
        }
        if command.words.is_empty() || is_declaration(command.program()) {
            for assignment in &command.assignments {
                self.scope
                    .assign(&assignment.name, &assignment.value, around.surely_runs);
            }
            return;
        }
        let words = self.scope.words(command);
        match command.program() {
            "read" | "unset" => {
                for name in words.iter().skip(1) {
                    self.scope.assign_unknown(name);
                }
            }
            "set" if disables_errexit(&words) => self.errexit = false,
            "set" => self.errexit |= around.surely_runs && enables_errexit(&words),
            "exit" => self.may_have_ended |= Jump::of(command) == Some(Jump::ExitWithSuccess),
            "exec" if words.len() > 1 => {
                self.program(words, around.replacing_shell());
                self.may_have_ended = true;
            }
            _ => self.program(words, around),
        }
    }

    /// Follows each `$(…)` in the command's words and assignments.
    fn substitutions(&mut self, command: &SimpleCommand, around: Surroundings) {
        let values = command
            .assignments
            .iter()
            .map(|assignment| &assignment.value);
        for word in command.words.iter().chain(values) {
            for part in &word.parts {
                if let WordPart::Substitution(list) = part {
                    self.list(list, around.optional());
                }
            }
        }
    }

    /// Records the call of a program, or follows its script if the program is a shell.
    fn program(&mut self, words: Vec<String>, mut around: Surroundings) {
        let command = without_wrappers(words);
        around.has_timeout |= command.has_timeout;
        if let Some(script) = self.scope.parse_inner_script(&command.words) {
            self.inner_script(&script, around);
            return;
        }
        if command.words.is_empty() {
            return;
        }
        let effect = if !self.is_surely_reached(around) {
            Effect::Unknown
        } else if around.failure_counts {
            Effect::Fails
        } else {
            Effect::Delays
        };
        self.script.commands.push(ScriptCommand {
            words: command.words,
            in_script: around.in_script,
            effect,
        });
    }

    /// Follows the script of a new shell, whose `set -e` and `exit` do not reach the outer one.
    fn inner_script(&mut self, script: &InnerScript, around: Surroundings) {
        let outer_errexit = self.errexit;
        let outer_may_have_ended = self.may_have_ended;
        self.errexit = script.errexit;
        self.list(&script.list, around.in_new_shell());
        self.errexit = outer_errexit;
        self.may_have_ended = outer_may_have_ended;
    }
}

/// Whether `pipeline` fails whenever a command in it does. A `!` or a `|` can hide the failure.
fn has_status_of_its_command(pipeline: &Pipeline) -> bool {
    !pipeline.negated && pipeline.statements.len() == 1
}

/// Whether `pipeline` is `|| exit 1`, or `|| { echo …; exit 1; }`.
fn is_exit_on_failure(pipeline: &Pipeline) -> bool {
    let jump = match pipeline.statements.as_slice() {
        [Statement::Simple(command)] => Jump::of(command),
        [Statement::Group { body, is_subshell }] if !is_subshell => Jump::after_messages(body),
        _ => None,
    };
    pipeline.operator == Some(ChainOperator::Or) && jump == Some(Jump::ExitWithFailure)
}
