//! One log line, as JSON or text.

use std::fmt::{self, Write as _};
use std::time::SystemTime;

use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::base::text;

// The ANSI codes for the colour of a line's level.
const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;
const DIM: u8 = 2;

/// The keys and values of `--label`, which go on every log line and into every report.
pub type Labels = Vec<(String, String)>;

/// How a log line is written.
pub struct LineFormat {
    pub json: bool,
    pub colour: bool,
    pub labels: Labels,
}

impl<S, N> FormatEvent<S, N> for LineFormat
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut fields = LineFields::default();
        event.record(&mut fields);
        let level = *event.metadata().level();
        let line = if self.json {
            self.as_json(level, &fields)
        } else {
            self.as_text(level, &fields)
        };
        writeln!(writer, "{line}")
    }
}

impl LineFormat {
    /// Joins the members itself, so that they keep their order.
    fn as_json(&self, level: Level, fields: &LineFields) -> String {
        let member = |key: &str, value: Value| format!("{}:{value}", Value::from(key));
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let mut members = vec![
            member("timestamp", now.into()),
            member("level", level.as_str().into()),
        ];
        for (name, value) in &fields.values {
            members.push(member(name, value.clone()));
        }
        for (key, value) in &self.labels {
            members.push(member(key, value.as_str().into()));
        }
        format!("{{{}}}", members.join(","))
    }

    fn as_text(&self, level: Level, fields: &LineFields) -> String {
        let mut line = if self.colour {
            coloured(level)
        } else {
            level.to_string()
        };
        let _ = write!(line, " {}", fields.text("message").unwrap_or_default());
        if let Some(hint) = fields.text("hint") {
            let _ = write!(line, " (hint: {hint})");
        }
        for (key, value) in &self.labels {
            let _ = write!(line, " {key}={value}");
        }
        line
    }
}

fn coloured(level: Level) -> String {
    let colour = match level {
        Level::ERROR => RED,
        Level::WARN => YELLOW,
        Level::INFO => GREEN,
        _ => DIM,
    };
    format!("\x1b[{colour}m{level}\x1b[0m")
}

/// The names and values of the fields of one log line, in their order.
#[derive(Default)]
struct LineFields {
    values: Vec<(&'static str, Value)>,
}

impl LineFields {
    fn text(&self, name: &str) -> Option<&str> {
        let (_, value) = self.values.iter().find(|(key, _)| *key == name)?;
        value.as_str()
    }
}

impl Visit for LineFields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.values.push((field.name(), value.into()));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        let value = text::one_line(value);
        self.values.push((field.name(), value.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
