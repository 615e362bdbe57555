//! Whether a loop waits, for what, and how it ends if that never comes.
//!
//! A loop waits by its condition (`until CHECK; do sleep 1; done`) or by a guard in its body
//! (`while true; do CHECK && break; sleep 1; done`).

use super::conditions::{Required, is_counter};
use super::scope::Scope;
use super::syntax::{Chain, Command, Joint, Loop, LoopKind, Simple, visit_commands};
use super::{Effect, WaitLoop};

/// What a loop may run beside its check, and still be only a wait.
const IDLE: [&str; 13] = [
    "", ":", "((", "break", "date", "echo", "exit", "let", "printf", "return", "sleep", "true",
    "continue",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    /// `break` or `return`.
    Loop,
    Success,
    Failure,
}

pub fn exit_by(simple: &Simple) -> Option<Exit> {
    match simple.program() {
        "break" | "return" => Some(Exit::Loop),
        "exit" if simple.literal(1).parse::<u8>().is_ok_and(|code| code != 0) => {
            Some(Exit::Failure)
        }
        "exit" => Some(Exit::Success),
        _ => None,
    }
}

/// How `list` leaves, if it does so after nothing but messages.
pub fn exit_after_messages(list: &[Chain]) -> Option<Exit> {
    let is_message = |chain: &&Chain| {
        chain
            .simple()
            .is_some_and(|simple| matches!(simple.program(), "echo" | "printf"))
    };
    list.iter()
        .find(|chain| !is_message(chain))?
        .simple()
        .and_then(exit_by)
}

impl Scope<'_> {
    /// `after` is what follows the loop.
    pub fn wait_in(&self, this: &Loop, after: &[Chain]) -> Option<WaitLoop> {
        let (mut exits, mut sleeps, mut others) = (Vec::new(), false, 0);
        visit_commands(&this.body, false, &mut |simple, in_inner_loop| {
            let is_inner_break =
                in_inner_loop && simple.program() == "break" && simple.words.len() == 1;
            exits.extend(exit_by(simple).filter(|_| !is_inner_break));
            sleeps |= simple.program() == "sleep";
            let is_idle = simple
                .words
                .first()
                .is_none_or(|word| word.literal().is_some())
                && IDLE.contains(&simple.program());
            others += usize::from(!is_idle && !is_counter(simple));
        });
        let failures = exits.iter().filter(|&&exit| exit == Exit::Failure).count();
        let non_failing_exits = exits.len() - failures;
        let gives_up = if failures > 0 {
            Effect::Fails
        } else {
            Effect::Hangs
        };

        let only_test = match this.condition.as_slice() {
            [chain] => chain.simple(),
            _ => None,
        };
        let is_endless = only_test.is_some_and(|test| {
            matches!(
                (&this.kind, test.program()),
                (LoopKind::While, "true" | ":") | (LoopKind::Until, "false")
            )
        });
        // `while [ $ready -eq 0 ]` tests a flag.
        let is_flag = only_test.is_some_and(|test| {
            matches!(
                (test.literal(2), test.literal(3)),
                ("-eq" | "-ne", "0" | "1")
            )
        });
        let is_counted = matches!(this.kind, LoopKind::For(_))
            || (only_test.is_some_and(is_counter) && !is_flag);
        let (required, effect, has_limit, is_plain) = if is_endless || is_counted {
            let (required, exit) = this
                .body
                .iter()
                .find_map(|chain| self.guard(chain))
                .filter(|_| sleeps)?;
            let fails_after =
                exit == Exit::Success && exit_after_messages(after) == Some(Exit::Failure);
            let effect = match non_failing_exits {
                1 if is_endless => gives_up,
                1 if fails_after => Effect::Fails,
                _ => Effect::Delays,
            };
            (required, effect, is_counted || exits.len() > 1, others <= 1)
        } else {
            let reads_input =
                only_test.is_some_and(|test| matches!(test.program(), "read" | "getopts"));
            let required = self.required(&this.condition, this.kind == LoopKind::Until);
            if reads_input || (!sleeps && (others > 0 || required.checks.is_empty())) {
                return None;
            }
            let mut counts = false;
            visit_commands(&this.condition, false, &mut |simple, _| {
                counts |= is_counter(simple)
            });
            let effect = if non_failing_exits == 0 {
                gives_up
            } else {
                Effect::Delays
            };
            (
                required,
                effect,
                (counts && !is_flag) || !exits.is_empty(),
                others == 0,
            )
        };
        Some(WaitLoop {
            effect: if required.has_way_out {
                Effect::Delays
            } else {
                effect
            },
            has_limit,
            is_plain: is_plain && !required.has_extra_conditions && required.checks.len() == 1,
            checks: required.checks,
        })
    }

    /// What it takes for this chain to leave the loop, if it is there to do that.
    fn guard(&self, chain: &Chain) -> Option<(Required, Exit)> {
        let leaves = |body: &[Chain]| {
            body.iter()
                .filter_map(Chain::simple)
                .find_map(exit_by)
                .filter(|&exit| exit != Exit::Failure)
        };
        let (last, before) = chain.pipelines.split_last()?;
        let (required, exit) = match (last.commands.as_slice(), last.joint) {
            ([Command::If(branches)], None) => match branches.as_slice() {
                [(condition, body), ..] if leaves(body).is_some() => {
                    (self.required(condition, true), leaves(body)?)
                }
                [(condition, _), (otherwise, body)] if otherwise.is_empty() => {
                    (self.required(condition, false), leaves(body)?)
                }
                _ => return None,
            },
            ([command], Some(joint)) => {
                let exit = match command {
                    Command::Simple(simple) => {
                        exit_by(simple).filter(|&exit| exit != Exit::Failure)?
                    }
                    Command::Group {
                        body,
                        is_subshell: false,
                    } => leaves(body)?,
                    _ => return None,
                };
                (self.required_by_chain(before, joint == Joint::And), exit)
            }
            _ => return None,
        };
        Some((required, exit))
    }
}
