//! Values of the shared options. No error repeats the value: a misplaced secret could be it.

use std::time::Duration;

use crate::base::text::unquoted;
use crate::report::label_name;

const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);
const MAX_LABEL_BYTES: usize = 256;
/// Fields of log lines, and labels of the metrics.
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

pub fn duration(text: &str) -> Result<Duration, String> {
    let text = unquoted(text);
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // humantime would read `5M` as five months.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    parsed
        .filter(|duration| *duration <= MAX_DURATION)
        .ok_or_else(|| "expected a duration of at most a year, such as 500ms, 30s, 2m or 1h30m".into())
}

pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?).filter(|time| time.as_millis() > 0).ok_or_else(|| "must be at least 1ms".into())
}

pub fn number(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = unquoted(text).parse().ok().filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| format!("expected a number from {min} to {max}"))
    }
}

pub fn label(text: &str) -> Result<(String, String), String> {
    let (key, value) =
        text.split_once('=').filter(|(_, value)| !value.is_empty()).ok_or("expected KEY=VALUE")?;
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    if !is_name {
        Err("the key must start with a letter, and hold only letters, digits and _-./".into())
    } else if TAKEN_LABELS.contains(&label_name(key).as_str()) {
        Err(format!("{key} is a name that waitfor uses itself"))
    } else if text.len() > MAX_LABEL_BYTES || value.contains(char::is_control) {
        Err(format!("a label is one line of at most {MAX_LABEL_BYTES} bytes"))
    } else {
        Ok((key.into(), value.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_durations() {
        for (text, millis) in [
            ("500ms", 500),
            ("1.5s", 1_500),
            ("1h30m", 5_400_000),
            ("90", 90_000),
            ("0.5", 500),
            (" 5M\n", 300_000),
            ("0", 0),
        ] {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in
            ["", "abc", "-5", "-5s", "nan", "inf", "1e99", "99999999999999999999h", "400d", "5 parsecs"]
        {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
