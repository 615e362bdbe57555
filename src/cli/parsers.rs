//! Values of the shared options. No error repeats the value, which could be a misplaced secret.

use crate::base::text::unquoted;
use crate::report::label_name;

const MAX_LABEL_BYTES: usize = 256;
/// The fields of log lines and the labels of the metrics, which a label must not hide.
const TAKEN_LABELS: [&str; 15] = [
    "attempt",
    "elapsed_ms",
    "event",
    "gate",
    "hint",
    "level",
    "message",
    "outcome",
    "probe",
    "reason",
    "target",
    "targets",
    "targets_ready",
    "timestamp",
    "version",
];

pub fn positive_count(text: &str) -> Result<usize, &'static str> {
    unquoted(text)
        .parse()
        .ok()
        .filter(|count| *count > 0)
        .ok_or("expected a whole number, 1 or more")
}

/// A parser for numbers from `min` to `max`.
pub fn number(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = unquoted(text)
            .parse()
            .ok()
            .filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| format!("expected a number from {min} to {max}"))
    }
}

/// Parses `KEY=VALUE`.
pub fn label(text: &str) -> Result<(String, String), String> {
    let (key, value) = text
        .split_once('=')
        .filter(|(_, value)| !value.is_empty())
        .ok_or("expected KEY=VALUE")?;
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    if !is_name {
        return Err(
            "the key must start with a letter, and hold only letters, digits and _-./".into(),
        );
    }
    if TAKEN_LABELS.contains(&label_name(key).as_str()) {
        return Err(format!("{key} is a name that waitfor uses itself"));
    }
    if text.len() > MAX_LABEL_BYTES || value.contains(char::is_control) {
        return Err(format!(
            "a label is one line of at most {MAX_LABEL_BYTES} bytes"
        ));
    }
    Ok((key.into(), value.into()))
}
