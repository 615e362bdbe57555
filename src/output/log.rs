//! Which events become log lines.

use std::io;
use std::num::NonZero;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::ending::Ending;
use super::format::LineFormat;
use super::stderr::Queue;
use super::terminal::{self, LiveView};
use super::{Labels, wording};
use crate::base::text;
use crate::base::verdict::{Reason, Status};
use crate::engine::{Event, Observer, Outcome, Plan, TargetState};

/// `waiting` lines between two reminders, in a run of many targets.
const MAX_LINES: usize = 20;
const MANY_TARGETS: usize = 50;
/// Lines between two reminders for one target whose message changes while its reason does not.
const MAX_REWORDINGS: usize = 5;

/// How long a slow reader of the log may hold up the exit: hardly at all at the deadline or a signal.
const MIN_FLUSH: Duration = Duration::from_millis(20);
const MAX_FLUSH: Duration = Duration::from_secs(1);

/// `tracing` wants each level as a constant.
macro_rules! log_at {
    ($level:expr, $($line:tt)*) => {
        match $level {
            Level::ERROR => tracing::error!($($line)*),
            Level::WARN => tracing::warn!($($line)*),
            Level::INFO => tracing::info!($($line)*),
            _ => tracing::debug!($($line)*),
        }
    };
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    Quiet,
    Normal,
    Verbose,
}

pub struct LogSettings {
    pub json: bool,
    pub on_terminal: bool,
    pub verbosity: Verbosity,
    pub labels: Labels,
}

/// What was last logged of a target.
#[derive(Clone, Default)]
struct Logged {
    reason: Option<Option<Reason>>,
    finding: String,
    rewordings: usize,
}

pub struct Log {
    stderr: Arc<Queue>,
    /// The targets of the present stage, if there is a live view.
    live: Option<Range<usize>>,
    timeout: Option<Duration>,
    once: bool,
    logged: Vec<Logged>,
    waiting_lines: usize,
    _listening: tracing::subscriber::DefaultGuard,
}

impl Log {
    pub fn start(
        settings: LogSettings,
        plan: &Plan,
        stderr: impl io::Write + Send + 'static,
    ) -> io::Result<Self> {
        let LogSettings {
            json,
            on_terminal,
            verbosity,
            labels,
        } = settings;
        let is_interactive = on_terminal
            && !json
            && crate::base::variable::variable("TERM").is_some_and(|term| term != "dumb");
        let colour = is_interactive && crate::base::variable::variable("NO_COLOR").is_none();
        let view = (is_interactive && verbosity != Verbosity::Quiet)
            .then(|| LiveView::new(plan.timeout, colour));
        let live = view.is_some().then_some(0..0);
        let stderr = Arc::new(Queue::start(stderr, view)?);
        let level = match verbosity {
            Verbosity::Quiet => Level::ERROR,
            Verbosity::Normal => Level::INFO,
            Verbosity::Verbose => Level::DEBUG,
        };
        let lines = tracing_subscriber::fmt::layer().event_format(LineFormat {
            json,
            colour,
            labels,
        });
        // Libraries log URLs and packets, so only this crate is heard.
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
        let _listening = tracing_subscriber::registry()
            .with(lines.with_writer(stderr.clone()))
            .with(ours)
            .set_default();

        Ok(Self {
            stderr,
            live,
            timeout: plan.timeout,
            once: plan.once,
            logged: vec![
                Logged::default();
                plan.stages
                    .iter()
                    .flatten()
                    .map(|gate| gate.targets.len())
                    .sum()
            ],
            waiting_lines: 0,
            _listening,
        })
    }

    pub fn done(&self, ending: &Ending) {
        self.stderr.show(Vec::new());
        let level = match (ending.is_clean(), ending.is_success()) {
            (true, _) => Level::INFO,
            (_, true) => Level::WARN,
            _ => Level::ERROR,
        };
        log_at!(
            level,
            event = "done",
            outcome = ending.word(),
            elapsed_ms = ending.summary.elapsed.as_millis() as u64,
            targets = ending.summary.targets.len(),
            targets_ready = ending.targets_ready(),
            targets_skipped = NonZero::new(ending.targets_skipped()),
            "{}",
            ending.message
        );
        let left = self.timeout.map_or(MAX_FLUSH, |timeout| {
            timeout.saturating_sub(ending.summary.elapsed)
        });
        let is_interrupted = matches!(ending.outcome, Outcome::Interrupted(_));
        self.stderr.drain(if is_interrupted {
            MIN_FLUSH
        } else {
            left.clamp(MIN_FLUSH, MAX_FLUSH)
        });
    }

    /// For an `exec` that fails in a way that could not be foreseen.
    pub fn after_done(&self, message: &str) {
        tracing::error!(event = "note", "{message}");
        self.stderr.drain(MAX_FLUSH);
    }

    fn changed(&mut self, index: usize, target: &TargetState, elapsed: Duration) {
        let (Some(verdict), true) = (&target.verdict, target.is_awaited()) else {
            return;
        };
        let (logged, finding) = (&mut self.logged[index], wording::finding(target));
        let new_reason = logged.reason != Some(verdict.reason);
        let reworded =
            !verdict.is_ready() && logged.finding != finding && logged.rewordings < MAX_REWORDINGS;
        if !new_reason && !reworded {
            return self.line(Level::DEBUG, target, elapsed);
        }
        *logged = Logged {
            reason: Some(verdict.reason),
            finding,
            rewordings: logged.rewordings + usize::from(!new_reason),
        };
        let level = self.level_of_change(target);
        self.line(level, target, elapsed);
    }

    fn remind(&mut self, blockers: &[usize], targets: &[TargetState], elapsed: Duration) {
        self.logged
            .iter_mut()
            .for_each(|logged| logged.rewordings = 0);
        self.waiting_lines = 0;
        if self.live.is_some() {
            return;
        }
        let shown = if targets.len() > MANY_TARGETS {
            MAX_LINES
        } else {
            blockers.len()
        };
        for target in blockers.iter().take(shown).map(|&index| &targets[index]) {
            self.line(default_level(target), target, elapsed);
        }
        if blockers.len() > shown {
            tracing::info!(
                event = "note",
                "{} more targets are not ready",
                blockers.len() - shown
            );
        }
    }

    fn level_of_change(&mut self, target: &TargetState) -> Level {
        let level = default_level(target);
        if target.looks_ready() {
            return level;
        }
        if self.live.is_some() && level == Level::INFO {
            return Level::DEBUG; // The live view has it.
        }
        self.waiting_lines += 1;
        if self.logged.len() <= MANY_TARGETS || self.waiting_lines <= MAX_LINES {
            return level;
        }
        if self.waiting_lines == MAX_LINES + 1 {
            tracing::info!(
                event = "note",
                "more targets are not ready; -v lists them all"
            );
        }
        Level::DEBUG
    }

    fn line(&self, level: Level, target: &TargetState, elapsed: Duration) {
        let (subject, finding) = (wording::subject(target), wording::finding(target));
        let left = self
            .timeout
            .map(|timeout| format!(", {} left", text::duration(timeout.saturating_sub(elapsed))));
        let (event, message) = match target.status() {
            Some(Status::Ready) if target.is_ready() => {
                ("ready", format!("{subject} is ready: {finding}"))
            }
            _ if target.is_skipped() => ("skipped", format!("{subject} is skipped: {finding}")),
            status if self.once || status == Some(Status::Failed) => {
                ("waiting", format!("{subject}: {finding}"))
            }
            _ => (
                "waiting",
                format!(
                    "{subject}: {finding}; still waiting{}",
                    left.unwrap_or_default()
                ),
            ),
        };
        let reason = target
            .verdict
            .as_ref()
            .map_or(Some(Reason::Timeout), |verdict| verdict.reason);
        log_at!(
            level,
            event,
            probe = target.probe,
            target = target.name,
            attempt = target.attempts.max(1),
            elapsed_ms = elapsed.as_millis() as u64,
            reason = reason.map(tracing::field::display),
            hint = wording::hint(target),
            "{message}"
        );
    }
}

impl Observer for Log {
    fn observe(&mut self, event: Event<'_>, targets: &[TargetState], elapsed: Duration) {
        if let Some(stage) = &mut self.live {
            if let Event::Stage(members) = &event {
                *stage = members.clone();
            }
            self.stderr
                .show(terminal::rows(targets[stage.clone()].iter()));
        }
        match event {
            Event::Start(plan) => announce(plan),
            Event::Stage(_) => {}
            Event::Changed(index) => self.changed(index, &targets[index], elapsed),
            Event::Skipped(gate) => {
                for target in targets[gate]
                    .iter()
                    .filter(|target| target.is_skipped())
                    .take(MAX_LINES)
                {
                    self.line(Level::WARN, target, elapsed);
                }
            }
            Event::Reminder(blockers) => self.remind(blockers, targets, elapsed),
        }
    }
}

/// Writes the `start` line.
fn announce(plan: &Plan) {
    let gates = plan.stages.iter().flatten();
    let targets: Vec<_> = gates
        .flat_map(|gate| gate.targets.iter().map(move |target| (&gate.probe, target)))
        .collect();
    let names = text::list(
        targets
            .iter()
            .map(|(probe, target)| format!("{probe} {}", target.name)),
        5,
        ", ",
    );
    let what = match plan.timeout {
        _ if plan.once => "checking".into(),
        Some(timeout) => format!("waiting up to {} for", text::duration(timeout)),
        None => "waiting with no deadline for".into(),
    };
    tracing::info!(
        event = "start",
        targets = targets.len(),
        version = env!("CARGO_PKG_VERSION"),
        "{what} {names}"
    );
    for (probe, target) in &targets {
        for warning in &target.warnings {
            tracing::warn!(
                event = "note",
                probe,
                target = target.name,
                "{probe} {}: {warning}",
                target.name
            );
        }
        for note in &target.notes {
            tracing::debug!(
                event = "note",
                probe,
                target = target.name,
                "{probe} {}: {note}",
                target.name
            );
        }
    }
}

fn default_level(target: &TargetState) -> Level {
    let doubtful = target.looks_ready() && wording::hint(target).is_some();
    if doubtful || target.status() >= Some(Status::Misconfigured) {
        Level::WARN
    } else {
        Level::INFO
    }
}
