//! Durations as people type them.

use std::time::Duration;

use super::text::unquoted;

const MAX_DURATION: Duration = Duration::from_secs(365 * 24 * 3600);

/// Reads a number of seconds, or a duration with units, such as `1h30m`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let text = unquoted(text);
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // Use lower case, because humantime would read `5M` as five months.
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    match parsed {
        Some(duration) if duration <= MAX_DURATION => Ok(duration),
        _ => Err("expected a duration of at most a year, such as 500ms, 30s, 2m or 1h30m".into()),
    }
}

/// Reads a [`duration`] of at least one millisecond.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    let parsed = duration(text)?;
    if parsed.as_millis() == 0 {
        return Err("must be at least 1ms".into());
    }
    Ok(parsed)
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
        for text in [
            "",
            "abc",
            "-5",
            "-5s",
            "nan",
            "inf",
            "1e99",
            "99999999999999999999h",
            "400d",
            "5 parsecs",
        ] {
            assert!(duration(text).is_err(), "{text}");
        }
    }
}
