//! Telling other systems how a run ended. No receiver can change the exit code.

mod events;
mod messages;
mod metrics;
mod notify;
mod send;

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{LocalBoxFuture, join_all};
use tokio::time::timeout;

use self::events::PodEvents;
pub use self::metrics::label_name;
use self::notify::{Format, When};
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::Verdict;
use crate::engine::Run;
use crate::inputs::{Holds, Inputs, MayBeSecret, Reloaded};
use crate::net::http::Address;
use crate::output::{Ending, Labels};

/// Leaves time to write the last line and exit within five seconds.
const LIMIT: Duration = Duration::from_millis(4_800);

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Post the outcome to this Slack, Teams or JSON webhook; repeatable
    #[arg(long, value_name = "URL", add = Holds::Address, add = MayBeSecret)]
    notify: Vec<Source>,

    /// The payload for --notify; auto goes by the URL's host
    #[arg(long, value_name = "FORMAT", default_value = "auto")]
    notify_format: Format,

    /// Which outcomes to post
    #[arg(long, value_name = "WHEN", default_value = "failure")]
    notify_on: When,

    /// Push metrics to this Prometheus Pushgateway
    #[arg(long, value_name = "URL", add = Holds::Address)]
    pushgateway: Option<Source>,

    /// Write metrics to this file: atomically, or through it if it is a link or a pipe
    #[arg(long, value_name = "PATH")]
    metrics_file: Option<PathBuf>,

    /// Record Kubernetes Events on this process's own Pod
    #[arg(long)]
    k8s_events: bool,
}

pub struct Reports {
    args: ReportArgs,
    labels: Labels,
    webhooks: Vec<Reloaded<Address>>,
    pushgateway: Option<Reloaded<Address>>,
    events: Option<PodEvents>,
}

impl Reports {
    pub fn new(args: ReportArgs, labels: Labels, inputs: &Inputs) -> Result<Self, Invalid> {
        let receiver = |option: &str, url: &Source| {
            send::receiver(url, inputs).map_err(|problem| problem.about(option))
        };
        Ok(Self {
            webhooks: args
                .notify
                .iter()
                .map(|url| receiver("--notify", url))
                .collect::<Result<_, _>>()?,
            pushgateway: args
                .pushgateway
                .as_ref()
                .map(|url| receiver("--pushgateway", url))
                .transpose()?,
            events: args.k8s_events.then(PodEvents::default),
            args,
            labels,
        })
    }

    pub async fn while_waiting(&self, run: &Run<'_>) -> Infallible {
        match &self.events {
            Some(events) => events.while_waiting(run).await,
            _ => std::future::pending().await,
        }
    }

    pub async fn send(&self, ending: &Ending) {
        let (args, labels) = (&self.args, &self.labels);
        let mut reports: Vec<(&str, LocalBoxFuture<'_, Result<(), Verdict>>)> = Vec::new();
        if args.notify_on == When::Always || !ending.is_clean() {
            let post = |url| {
                (
                    "--notify",
                    notify::post(url, args.notify_format, ending, labels).boxed_local(),
                )
            };
            reports.extend(self.webhooks.iter().map(post));
        }
        if let Some(url) = &self.pushgateway {
            reports.push((
                "--pushgateway",
                metrics::push(url, ending, labels).boxed_local(),
            ));
        }
        if let Some(path) = &args.metrics_file {
            reports.push((
                "--metrics-file",
                metrics::write(path, ending, labels).boxed_local(),
            ));
        }
        if let Some(events) = &self.events {
            reports.push(("--k8s-events", events.ended(ending).boxed_local()));
        }
        let deliver = |(option, report)| async move {
            if let Err(problem) = timeout(LIMIT, report)
                .await
                .unwrap_or_else(|_| Err(Verdict::no_answer(LIMIT)))
            {
                tracing::warn!(event = "note", "{option} was not delivered: {problem}");
            }
        };
        join_all(reports.into_iter().map(deliver)).await;
    }
}

/// The Pod that this runs in, from the downward API; else the host's name.
fn pod_name() -> Option<String> {
    crate::base::variable::variable("POD_NAME").or_else(|| whoami::hostname().ok())
}
