//! Prometheus metrics, pushed or written to a file.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::Path;
use std::{fs, io};

use base64::prelude::{BASE64_URL_SAFE, Engine};
use reqwest::Method;

use super::send::send;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Summary, TargetState};
use crate::inputs::Reloaded;
use crate::net::http::Address;
use crate::output::{Ending, Labels, wording};
use crate::system::{blocking, replace_file};

/// The media type of Prometheus's text format.
const CONTENT_TYPE: &str = "text/plain; version=0.0.4";
/// How many bytes of the targets' digest the `gate` label has.
const DIGEST_BYTES: usize = 4;

/// A metric that has one series for each target.
struct Gauge {
    name: &'static str,
    help: &'static str,
    value: fn(&TargetState, &Summary) -> f64,
}

const GAUGES: [Gauge; 4] = [
    Gauge {
        name: "waitfor_ready",
        help: "1 if the target was ready when the run ended.",
        value: |target, _| target.is_ready().into(),
    },
    Gauge {
        name: "waitfor_duration_seconds",
        help: "From the start of the run until the target was ready, or the run ended.",
        value: seconds_waited,
    },
    Gauge {
        name: "waitfor_skipped",
        help: "1 if --skip-after passed over the target.",
        value: |target, _| target.is_skipped().into(),
    },
    Gauge {
        name: "waitfor_attempts",
        help: "Attempts that ended in a verdict.",
        value: |target, _| target.attempts as f64,
    },
];

/// Pushes the metrics to a Pushgateway. Those of a target that is no longer awaited disappear.
pub async fn push(
    url: &Reloaded<Address>,
    ending: &Ending,
    labels: &Labels,
) -> Result<(), Verdict> {
    let mut gateway = Address::clone(&*url.get().await?);
    let given = gateway.url.path().trim_end_matches('/');
    let names_group = given.contains("/metrics/job/") || given.contains("/metrics/job@base64/");
    let (method, path) = if names_group {
        // The user's group may hold the metrics of others too. POST replaces only our own.
        (Method::POST, given.to_owned())
    } else {
        // The group is ours alone. PUT replaces all of it.
        let base = given.trim_end_matches("/metrics");
        let group = group_path(ending, labels);
        (Method::PUT, format!("{base}/metrics{group}"))
    };
    gateway.url.set_path(&path);
    send(method, &gateway, CONTENT_TYPE, exposition(ending, labels)).await
}

/// Writes the metrics to a file.
pub async fn write(path: &Path, ending: &Ending, labels: &Labels) -> Result<(), Verdict> {
    let metrics = exposition(ending, labels);
    let owned_path = path.to_owned();
    let written = blocking(move || write_file(&owned_path, &metrics)).await;
    written.map_err(|error| {
        let message = format!("cannot write {}: {error}", path.display());
        Verdict::misconfigured(Reason::File, message)
    })
}

fn write_file(path: &Path, metrics: &str) -> io::Result<()> {
    // A rename would put a plain file in the place of a link, a pipe or a device.
    let is_special = path.symlink_metadata().is_ok_and(|file| !file.is_file());
    if is_special {
        fs::write(path, metrics)
    } else {
        replace_file(path, |draft| fs::write(draft, metrics))
    }
}

/// Turns the key of a `--label` into a name that Prometheus allows.
pub fn label_name(key: &str) -> String {
    key.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Returns the Pushgateway's grouping key as a path, such as `/job/waitfor/gate/1a2b3c4d`.
///
/// The key must be the same for a rerun, and different for another Job. So it is made of the
/// labels, and of a digest of the targets unless a `job` label already names the Job.
fn group_path(ending: &Ending, labels: &Labels) -> String {
    let mut group: Labels = labels
        .iter()
        .map(|(key, value)| (label_name(key), value.clone()))
        .collect();
    if !group.iter().any(|(name, _)| name == "job") {
        group.push(("job".into(), "waitfor".into()));
        group.push(("gate".into(), digest_of(&ending.summary.targets)));
    }
    // The Pushgateway wants `job` first.
    group.sort_by_key(|(name, _)| name != "job");
    group
        .iter()
        .map(|(name, value)| path_segment(name, value))
        .collect()
}

/// Returns a short digest of the targets' probes and names, in hexadecimal.
fn digest_of(targets: &[TargetState]) -> String {
    let subjects: Vec<String> = targets.iter().map(wording::subject).collect();
    let digest = ring::digest::digest(&ring::digest::SHA256, subjects.join("\n").as_bytes());
    let start = &digest.as_ref()[..DIGEST_BYTES];
    start.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Formats one label of a grouping key, in Base64 if its value is not safe in a path.
fn path_segment(name: &str, value: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if value.chars().all(is_safe) {
        format!("/{name}/{value}")
    } else {
        format!("/{name}@base64/{}", BASE64_URL_SAFE.encode(value))
    }
}

/// Returns all the metrics in Prometheus's text format.
fn exposition(ending: &Ending, labels: &Labels) -> String {
    let summary = &ending.summary;
    let label_sets = label_sets(&summary.targets, labels);
    let mut text = String::new();
    for Gauge { name, help, value } in GAUGES {
        let _ = writeln!(text, "# HELP {name} {help}");
        let _ = writeln!(text, "# TYPE {name} gauge");
        for (target, label_set) in summary.targets.iter().zip(&label_sets) {
            let _ = writeln!(text, "{name}{{{label_set}}} {}", value(target, summary));
        }
    }
    text
}

fn seconds_waited(target: &TargetState, summary: &Summary) -> f64 {
    let waited = if target.is_ready() {
        target.ready_after
    } else {
        summary.elapsed
    };
    waited.as_millis() as f64 / 1000.0
}

/// Returns the labels of each target's series, as they stand between the braces.
fn label_sets(targets: &[TargetState], labels: &Labels) -> Vec<String> {
    let mut times_seen: HashMap<String, usize> = HashMap::new();
    let mut label_sets = Vec::new();
    for target in targets {
        // Two gates may name one target, and Prometheus refuses a series that is given twice.
        let times = times_seen.entry(wording::subject(target)).or_default();
        *times += 1;
        let unique_name = match *times {
            1 => target.name.clone(),
            nth => format!("{} #{nth}", target.name),
        };
        let mut pairs = vec![
            label_pair("probe", &target.probe),
            label_pair("target", &unique_name),
        ];
        for (key, value) in labels {
            pairs.push(label_pair(&label_name(key), value));
        }
        label_sets.push(pairs.join(","));
    }
    label_sets
}

/// Formats `name="value"`, with the value escaped.
fn label_pair(name: &str, value: &str) -> String {
    let escaped = value
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n");
    format!("{name}=\"{escaped}\"")
}
