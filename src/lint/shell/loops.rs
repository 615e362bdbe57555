//! Whether a loop waits, for what, and how it ends if that never comes.
//!
//! A loop waits by its condition (`until CHECK; do sleep 1; done`) or by a guard in its body
//! (`while true; do CHECK && break; sleep 1; done`).

use super::conditions::{LoopRequirements, NeededStatus, is_counter};
use super::jumps::Jump;
use super::scope::ShellScope;
use super::script::{Effect, WaitLoop};
use super::syntax::{
    Chain, ChainOperator, IfBranch, Loop, LoopKind, SimpleCommand, Statement, commands_in,
};

/// What a loop may run beside its check, and still be only a wait.
const IDLE_PROGRAMS: [&str; 13] = [
    "", ":", "((", "break", "date", "echo", "exit", "let", "printf", "return", "sleep", "true",
    "continue",
];

/// A count of what the body of a loop does.
#[derive(Default)]
struct LoopBody {
    sleeps: bool,
    /// Commands that end the script with a failure.
    failing_jumps: usize,
    /// Commands that leave the loop in any other way.
    other_jumps: usize,
    /// Commands that do more than pause, print, count or jump.
    working_commands: usize,
}

impl LoopBody {
    fn count(body: &[Chain]) -> Self {
        let mut counts = Self::default();
        for nested in commands_in(body) {
            let command = nested.command;
            counts.sleeps |= command.program() == "sleep";
            if !is_idle(command) && !is_counter(command) {
                counts.working_commands += 1;
            }
            let leaves_only_inner_loop =
                nested.in_inner_loop && command.program() == "break" && command.words.len() == 1;
            if leaves_only_inner_loop {
                continue;
            }
            match Jump::of(command) {
                Some(Jump::ExitWithFailure) => counts.failing_jumps += 1,
                Some(Jump::OutOfLoop | Jump::ExitWithSuccess) => counts.other_jumps += 1,
                None => {}
            }
        }
        counts
    }

    fn jumps(&self) -> usize {
        self.failing_jumps + self.other_jumps
    }

    /// The loop's effect when only its check can end it well.
    fn fails_or_hangs(&self) -> Effect {
        if self.failing_jumps > 0 {
            Effect::Fails
        } else {
            Effect::Hangs
        }
    }
}

/// A statement in a loop's body that leaves the loop once its check passes.
struct LoopGuard {
    required: LoopRequirements,
    jump: Jump,
}

impl ShellScope<'_> {
    /// Reads `the_loop` as a wait, if it is one. `after` is what follows it in its list.
    pub fn wait_in(&self, the_loop: &Loop, after: &[Chain]) -> Option<WaitLoop> {
        if is_endless(the_loop) || is_counted(the_loop) {
            self.wait_by_guard(the_loop, after)
        } else {
            self.wait_by_condition(the_loop)
        }
    }

    fn wait_by_guard(&self, the_loop: &Loop, after: &[Chain]) -> Option<WaitLoop> {
        let guard = the_loop.body.iter().find_map(|chain| self.guard(chain))?;
        let body = LoopBody::count(&the_loop.body);
        if !body.sleeps {
            return None;
        }
        let has_other_way_out = guard.required.has_way_out || body.other_jumps != 1;
        // As in `for …; do CHECK && exit 0; sleep 1; done; exit 1`.
        let fails_after_last_round = guard.jump == Jump::ExitWithSuccess
            && Jump::after_messages(after) == Some(Jump::ExitWithFailure);
        let effect = if has_other_way_out {
            Effect::Delays
        } else if is_endless(the_loop) {
            body.fails_or_hangs()
        } else if fails_after_last_round {
            Effect::Fails
        } else {
            Effect::Delays
        };
        // The guard accounts for one of the body's jumps, and for one of its working commands.
        Some(WaitLoop {
            effect,
            has_limit: is_counted(the_loop) || body.jumps() > 1,
            is_plain: body.working_commands <= 1 && is_single_check(&guard.required),
            checks: guard.required.checks,
        })
    }

    fn wait_by_condition(&self, the_loop: &Loop) -> Option<WaitLoop> {
        let status = match the_loop.kind {
            LoopKind::Until => NeededStatus::Success,
            LoopKind::While | LoopKind::For { .. } => NeededStatus::Failure,
        };
        let required = self.required_by_list(&the_loop.condition, status);
        let body = LoopBody::count(&the_loop.body);
        let reads_input = only_condition(the_loop)
            .is_some_and(|command| matches!(command.program(), "read" | "getopts"));
        // As in `until CHECK; do :; done`.
        let is_busy_wait = body.working_commands == 0 && !required.checks.is_empty();
        if reads_input || !(body.sleeps || is_busy_wait) {
            return None;
        }
        let effect = if required.has_way_out || body.other_jumps > 0 {
            Effect::Delays
        } else {
            body.fails_or_hangs()
        };
        let condition_counts = commands_in(&the_loop.condition)
            .iter()
            .any(|nested| is_counter(nested.command));
        Some(WaitLoop {
            effect,
            has_limit: (condition_counts && !tests_flag(the_loop)) || body.jumps() > 0,
            is_plain: body.working_commands == 0 && is_single_check(&required),
            checks: required.checks,
        })
    }

    /// Reads `chain` as a guard: an `if`, `CHECK && break` or `CHECK || break`.
    fn guard(&self, chain: &Chain) -> Option<LoopGuard> {
        let (last, before) = chain.pipelines.split_last()?;
        let [statement] = last.statements.as_slice() else {
            return None;
        };
        let status = match (last.operator, statement) {
            (None, Statement::If(branches)) => return self.if_guard(branches),
            (None, _) => return None,
            (Some(ChainOperator::And), _) => NeededStatus::Success,
            (Some(ChainOperator::Or), _) => NeededStatus::Failure,
        };
        let jump = match statement {
            Statement::Simple(command) => unless_failure(Jump::of(command))?,
            Statement::Group {
                body,
                is_subshell: false,
            } => unless_failure(Jump::first_in(body))?,
            _ => return None,
        };
        let required = self.required_by_chain(before, status);
        Some(LoopGuard { required, jump })
    }

    /// Reads an `if` that leaves the loop in its first branch, or in an `else` right after that.
    fn if_guard(&self, branches: &[IfBranch]) -> Option<LoopGuard> {
        let (first, others) = branches.split_first()?;
        if let Some(jump) = unless_failure(Jump::first_in(&first.body)) {
            let required = self.required_by_list(&first.condition, NeededStatus::Success);
            return Some(LoopGuard { required, jump });
        }
        match others {
            [otherwise] if otherwise.condition.is_empty() => {
                let required = self.required_by_list(&first.condition, NeededStatus::Failure);
                let jump = unless_failure(Jump::first_in(&otherwise.body))?;
                Some(LoopGuard { required, jump })
            }
            _ => None,
        }
    }
}

/// A jump that fails the script is the loop giving up, so it makes no guard.
fn unless_failure(jump: Option<Jump>) -> Option<Jump> {
    jump.filter(|jump| !jump.is_failure())
}

fn is_single_check(required: &LoopRequirements) -> bool {
    required.checks.len() == 1 && !required.has_extra_conditions
}

fn is_idle(command: &SimpleCommand) -> bool {
    // A program that comes from an expansion has the empty name too, but it may do anything.
    let first_word = command.words.first();
    let is_known = first_word.is_none_or(|word| word.literal().is_some());
    is_known && IDLE_PROGRAMS.contains(&command.program())
}

/// The loop's condition, if that is a single simple command.
fn only_condition(the_loop: &Loop) -> Option<&SimpleCommand> {
    match the_loop.condition.as_slice() {
        [chain] => chain.as_simple(),
        _ => None,
    }
}

fn is_endless(the_loop: &Loop) -> bool {
    let program = only_condition(the_loop).map(SimpleCommand::program);
    matches!(
        (&the_loop.kind, program),
        (LoopKind::While, Some("true" | ":")) | (LoopKind::Until, Some("false"))
    )
}

/// Whether the loop ends by itself, after a number of rounds or at a certain time.
fn is_counted(the_loop: &Loop) -> bool {
    let tests_counter = only_condition(the_loop).is_some_and(is_counter) && !tests_flag(the_loop);
    matches!(the_loop.kind, LoopKind::For { .. }) || tests_counter
}

/// Whether the condition is like `[ $ready -eq 0 ]`, which looks like a counter but sets no limit.
fn tests_flag(the_loop: &Loop) -> bool {
    only_condition(the_loop).is_some_and(|test| {
        let operator = test.literal(2);
        let value = test.literal(3);
        matches!(operator, "-eq" | "-ne") && matches!(value, "0" | "1")
    })
}
