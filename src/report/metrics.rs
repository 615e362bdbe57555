//! Prometheus metrics, pushed or written to a file.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE, Engine};
use reqwest::Method;

use super::send::send;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::TargetState;
use crate::inputs::Reloaded;
use crate::net::http::Address;
use crate::output::{Ending, Labels, wording};
use crate::system::{blocking, replace_file};

pub async fn push(
    url: &Reloaded<Address>,
    ending: &Ending,
    labels: &Labels,
) -> Result<(), Verdict> {
    let mut gateway = Address::clone(&*url.get().await?);
    let given = gateway.url.path().trim_end_matches('/');
    // Either way a target that is no longer awaited disappears. PUT replaces the whole group, and POST only
    // our own metrics, since a group that the URL names may hold those of others.
    let (method, path) = if ["/metrics/job/", "/metrics/job@base64/"]
        .iter()
        .any(|key| given.contains(key))
    {
        (Method::POST, given.to_owned())
    } else {
        let base = given.trim_end_matches("/metrics");
        (
            Method::PUT,
            format!("{base}/metrics{}", grouping_key(ending, labels)),
        )
    };
    gateway.url.set_path(&path);
    send(
        method,
        &gateway,
        "text/plain; version=0.0.4",
        exposition(ending, labels),
    )
    .await
}

pub async fn write(path: &Path, ending: &Ending, labels: &Labels) -> Result<(), Verdict> {
    let (path, metrics) = (path.to_owned(), exposition(ending, labels));
    blocking(move || {
        let write = |path: &Path| std::fs::write(path, metrics);
        // A rename would put a plain file in the place of a link, a pipe or a device.
        let is_special = path.symlink_metadata().is_ok_and(|file| !file.is_file());
        if is_special {
            write(&path)
        } else {
            replace_file(&path, write)
        }
        .map_err(|error| {
            Verdict::misconfigured(
                Reason::File,
                format!("cannot write {}: {error}", path.display()),
            )
        })
    })
    .await
}

/// A `--label` key as Prometheus allows it.
pub fn label_name(key: &str) -> String {
    key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The same for a rerun, and different for another Job: the labels, and a digest of the targets
/// unless a `job` label names the Job.
fn grouping_key(ending: &Ending, labels: &Labels) -> String {
    let mut key: Labels = labels
        .iter()
        .map(|(key, value)| (label_name(key), value.clone()))
        .collect();
    if !key.iter().any(|(name, _)| name == "job") {
        let subjects: Vec<String> = ending
            .summary
            .targets
            .iter()
            .map(wording::subject)
            .collect();
        let digest = ring::digest::digest(&ring::digest::SHA256, subjects.join("\n").as_bytes());
        let gate = digest.as_ref()[..4]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        key.extend([("job".into(), "waitfor".into()), ("gate".into(), gate)]);
    }
    key.sort_by_key(|(name, _)| name != "job");
    let segment = |(name, value): &(String, String)| {
        if value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
        {
            format!("/{name}/{value}")
        } else {
            format!("/{name}@base64/{}", BASE64_URL_SAFE.encode(value))
        }
    };
    key.iter().map(segment).collect()
}

fn exposition(ending: &Ending, labels: &Labels) -> String {
    let summary = &ending.summary;
    let series = label_sets(&summary.targets, labels);
    let mut text = String::new();
    let mut gauge = |name: &str, help: &str, value: &dyn Fn(&TargetState) -> f64| {
        let _ = writeln!(text, "# HELP {name} {help}\n# TYPE {name} gauge");
        for (target, labels) in summary.targets.iter().zip(&series) {
            let _ = writeln!(text, "{name}{{{labels}}} {}", value(target));
        }
    };
    let waited = |target: &TargetState| -> Duration {
        if target.is_ready() {
            target.ready_after
        } else {
            summary.elapsed
        }
    };
    gauge(
        "waitfor_ready",
        "1 if the target was ready when the run ended.",
        &|target| target.is_ready().into(),
    );
    gauge(
        "waitfor_duration_seconds",
        "From the start of the run until the target was ready, or the run ended.",
        &|target| waited(target).as_millis() as f64 / 1000.0,
    );
    gauge(
        "waitfor_skipped",
        "1 if --skip-after passed over the target.",
        &|target| target.is_skipped().into(),
    );
    gauge(
        "waitfor_attempts",
        "Attempts that ended in a verdict.",
        &|target| target.attempts as f64,
    );
    text
}

fn label_sets(targets: &[TargetState], labels: &Labels) -> Vec<String> {
    let pair = |name: &str, value: &str| {
        format!(
            "{name}=\"{}\"",
            value
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        )
    };
    // Two gates may name one target, and Prometheus refuses a series given twice.
    let mut times_seen: HashMap<String, usize> = HashMap::new();
    let label_set = |target: &TargetState| {
        let name = match *times_seen
            .entry(wording::subject(target))
            .and_modify(|times| *times += 1)
            .or_insert(1)
        {
            1 => target.name.clone(),
            time => format!("{} #{time}", target.name),
        };
        let own = [pair("probe", &target.probe), pair("target", &name)];
        own.into_iter()
            .chain(
                labels
                    .iter()
                    .map(|(key, value)| pair(&label_name(key), value)),
            )
            .collect::<Vec<_>>()
            .join(",")
    };
    targets.iter().map(label_set).collect()
}
