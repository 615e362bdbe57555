//! The live view: a line for each target that is being waited for.

use std::fmt;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressState, ProgressStyle};

use super::wording;
use crate::base::text;
use crate::engine::TargetState;

const MAX_ROWS: usize = 12;
const TICK: Duration = Duration::from_millis(100);

pub struct LiveView {
    screen: MultiProgress,
    style: ProgressStyle,
    bars: Vec<ProgressBar>,
}

/// A row for each target of the stage that is not ready. A long one wraps, since the cause comes last.
pub fn rows<'a>(stage: impl Iterator<Item = &'a TargetState>) -> Vec<String> {
    let mut waiting = stage.filter(|target| target.is_awaited() && !target.is_ready());
    let describe = |target| {
        text::one_line(&format!(
            "{}: {}",
            wording::subject(target),
            wording::finding(target)
        ))
    };
    let mut rows: Vec<String> = waiting.by_ref().take(MAX_ROWS).map(describe).collect();
    rows.extend(
        Some(waiting.count())
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more")),
    );
    rows
}

impl LiveView {
    pub fn new(timeout: Option<Duration>, colour: bool) -> Self {
        let started = Instant::now();
        let time_left = move |_: &ProgressState, out: &mut dyn fmt::Write| {
            let whole = |time: Duration| text::duration(Duration::from_secs(time.as_secs() + 1));
            let _ = match timeout {
                Some(timeout) => write!(
                    out,
                    "({} left)",
                    whole(timeout.saturating_sub(started.elapsed()))
                ),
                None => write!(out, "(for {})", whole(started.elapsed())),
            };
        };
        let template = if colour {
            "{spinner:.cyan} {msg} {left:.dim}"
        } else {
            "{spinner} {msg} {left}"
        };
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_spinner())
            .tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ")
            .with_key("left", time_left);
        Self {
            screen: MultiProgress::new(),
            style,
            bars: Vec::new(),
        }
    }

    /// Clears the view while `print` writes above it.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.screen.suspend(print)
    }

    pub fn show(&mut self, rows: &[String]) {
        for spare in self.bars.drain(rows.len().min(self.bars.len())..) {
            spare.finish_and_clear();
            self.screen.remove(&spare);
        }
        self.bars.resize_with(rows.len(), || {
            let bar = self
                .screen
                .add(ProgressBar::new_spinner().with_style(self.style.clone()));
            bar.enable_steady_tick(TICK);
            bar
        });
        for (bar, row) in self.bars.iter().zip(rows) {
            bar.set_message(row.clone());
        }
    }
}
