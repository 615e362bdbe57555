//! Formatting, trimming and searching text.

use std::fmt::Display;
use std::time::Duration;

/// Drops what could break a line or drive a terminal.
pub fn one_line(text: &str) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.split(is_unsafe)
        .map(str::trim)
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// At most `bytes` long, with an ellipsis where something is missing.
pub fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!(
        "{}…",
        &text[..text.floor_char_boundary(bytes - '…'.len_utf8())]
    )
}

/// `250ms`, `1.5s`, `4m12s`, `1h30m`.
pub fn duration(time: Duration) -> String {
    let seconds = time.as_secs_f64().round() as u64;
    match time.as_millis() {
        millis @ ..1_000 => format!("{millis}ms"),
        millis @ ..10_000 => format!("{}s", (millis / 100) as f64 / 10.0),
        _ => [
            (seconds / 3600, 'h'),
            (seconds / 60 % 60, 'm'),
            (seconds % 60, 's'),
        ]
        .iter()
        .filter(|(amount, _)| *amount > 0)
        .map(|(amount, unit)| format!("{amount}{unit}"))
        .collect(),
    }
}

/// `1 target`, `2 targets`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// The first `max` items, and how many more there are.
pub fn list(items: impl IntoIterator<Item = impl Display>, max: usize, separator: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items
        .by_ref()
        .take(max)
        .map(|item| item.to_string())
        .collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("and {more} more"));
    }
    shown.join(separator)
}

/// Drops the spaces and the pair of quotes that `.env` files and templates leave around a value.
pub fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['"', '\'']
        .iter()
        .find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
        .trim()
}

pub fn without_line_end(text: &str) -> &str {
    let text = text.strip_suffix('\n').unwrap_or(text);
    text.strip_suffix('\r').unwrap_or(text)
}

/// `SSL Mode`, `ssl-mode` and `sslMode` are all `sslmode`.
pub fn normalized(word: &str) -> String {
    word.replace([' ', '_', '-'], "").to_lowercase()
}

pub fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_durations_as_people_do() {
        let written = [250, 1_000, 1_540, 59_600, 252_000, 5_400_000]
            .map(|ms| duration(Duration::from_millis(ms)));
        assert_eq!(written, ["250ms", "1s", "1.5s", "1m", "4m12s", "1h30m"]);
    }

    #[test]
    fn strips_terminal_controls_and_cuts_between_characters() {
        assert_eq!(one_line("a\r\n  b\x1b[2J\u{202e}c"), "a b [2J c");
        assert_eq!(cut("ééééé", 8), "éé…");
    }
}
