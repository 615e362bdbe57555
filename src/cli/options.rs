//! The options that all probes share.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use super::parsers;
use crate::base::duration::{duration, positive_duration};
use crate::base::invalid::Invalid;
use crate::engine::{Policy, Schedule};
use crate::output::{LogSettings, Verbosity};
use crate::report::{ReportArgs, label_name};

const DEFAULT_INTERVAL: Duration = Duration::from_millis(100);
const DEFAULT_CAP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Auto,
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of the run")]
pub struct RunArgs {
    /// The deadline: 30s, 1h30m, or seconds. 0 waits for ever
    #[arg(short, long, value_name = "DURATION", default_value = "5m", value_parser = duration, allow_hyphen_values = true)]
    timeout: Duration,

    /// Make one attempt at each target, then exit 0 or 1
    #[arg(long)]
    pub once: bool,

    /// At the deadline, warn and carry on as if all were ready
    #[arg(long)]
    pub continue_on_timeout: bool,

    /// auto is text on a terminal, else JSON
    #[arg(
        long,
        value_name = "FORMAT",
        default_value = "auto",
        ignore_case = true
    )]
    log_format: LogFormat,

    /// Log only a failure's last line
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,

    /// Log every attempt
    #[arg(short, long, conflicts_with = "quiet")]
    verbose: bool,

    /// Where to leave a failure's last line [default: /dev/termination-log, if it exists]
    #[arg(long, value_name = "PATH")]
    pub termination_log: Option<PathBuf>,

    /// Mark logs, metrics and notifications; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = parsers::label)]
    label: Vec<(String, String)>,

    #[command(flatten)]
    _expand: ExpandArgs,

    #[command(flatten)]
    pub reports: ReportArgs,
}

/// An option of the run that is needed before the others can be read.
#[derive(clap::Args)]
pub struct ExpandArgs {
    /// Expand ${NAME} and ${NAME:-default} in the arguments
    #[arg(long, help_heading = "Options of the run")]
    pub expand_env: bool,
}

impl RunArgs {
    pub fn log_settings(&self) -> Result<LogSettings, Invalid> {
        let mut names = HashSet::new();
        if let Some((key, _)) = self
            .label
            .iter()
            .find(|(key, _)| !names.insert(label_name(key)))
        {
            return Err(Invalid::new(format!("--label {key} is given twice")));
        }
        let on_terminal = std::io::stderr().is_terminal();
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        let json = self.log_format == LogFormat::Json
            || (self.log_format == LogFormat::Auto && !on_terminal);
        Ok(LogSettings {
            json,
            on_terminal,
            verbosity,
            labels: self.label.clone(),
        })
    }

    pub fn deadline(&self) -> Option<Duration> {
        Some(self.timeout).filter(|timeout| !timeout.is_zero())
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of a gate")]
pub struct GateArgs {
    /// The first pause between attempts [default: 100ms]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, allow_hyphen_values = true)]
    interval: Option<Duration>,

    /// Each pause is this many times the last
    #[arg(long, value_name = "NUMBER", default_value = "2", value_parser = parsers::number(1.0, 1000.0), allow_hyphen_values = true)]
    backoff_factor: f64,

    /// The longest pause [default: 1s, or --interval if that is longer]
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, allow_hyphen_values = true)]
    max_interval: Option<Duration>,

    /// Pauses vary by this fraction, up and down
    #[arg(long, value_name = "NUMBER", default_value = "0.25", value_parser = parsers::number(0.0, 1.0), allow_hyphen_values = true)]
    jitter: f64,

    /// The time limit of one attempt
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = positive_duration, allow_hyphen_values = true)]
    attempt_timeout: Duration,

    /// Count a target as ready only after this long without a break
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    stable_for: Option<Duration>,

    /// End the run on what looks misconfigured, such as a rejected password
    #[arg(long, conflicts_with = "keep_waiting")]
    fail_fast: bool,

    /// Keep waiting through a failure, such as a failed Job that will be replaced
    #[arg(long, conflicts_with = "fail_fast")]
    keep_waiting: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options of a gate")]
pub struct OwnGateArgs {
    /// One ready target is enough
    #[arg(long)]
    any: bool,

    /// This many ready targets, or members of a selector, are enough
    #[arg(long, value_name = "N", value_parser = parsers::positive_count, conflicts_with = "any", allow_hyphen_values = true)]
    quorum: Option<usize>,

    /// Pass over this gate, with a warning, if it is not ready this long into its stage
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, allow_hyphen_values = true)]
    skip_after: Option<Duration>,

    /// Wait until it is absent: refused, not found, or a check is false
    #[arg(long)]
    invert: bool,
}

impl GateArgs {
    pub fn into_policy(self, own: &OwnGateArgs, run: &RunArgs) -> Result<Policy, Invalid> {
        let first = self
            .interval
            .unwrap_or(DEFAULT_INTERVAL.min(self.max_interval.unwrap_or(DEFAULT_CAP)));
        let cap = self.max_interval.unwrap_or(DEFAULT_CAP.max(first));
        if cap < first {
            return Err(Invalid::new("--max-interval is shorter than --interval"));
        }
        let stable_for = self.stable_for.filter(|stretch| !stretch.is_zero());
        for (option, time) in [
            ("--stable-for", stable_for),
            ("--skip-after", own.skip_after),
        ] {
            let Some(time) = time else { continue };
            if run.once {
                return Err(Invalid::new(format!(
                    "{option} needs more than one attempt, so it does not go with --once"
                )));
            } else if run.deadline().is_some_and(|timeout| time >= timeout) {
                return Err(Invalid::new(format!(
                    "{option} must be shorter than --timeout"
                )));
            }
        }
        if stable_for
            .zip(own.skip_after)
            .is_some_and(|(stretch, patience)| stretch >= patience)
        {
            return Err(Invalid::new(
                "--stable-for must be shorter than --skip-after",
            ));
        }
        Ok(Policy {
            schedule: Schedule {
                first,
                factor: self.backoff_factor,
                cap,
                jitter: self.jitter,
            },
            attempt_limit: self.attempt_timeout,
            stable_for,
            skip_after: own.skip_after,
            any: own.any,
            quorum: own.quorum,
            invert: own.invert,
            fail_fast: self.fail_fast,
            keep_waiting: self.keep_waiting,
        })
    }
}
