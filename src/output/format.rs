//! One log line, as JSON or text.

use std::fmt::{self, Write as _};
use std::time::SystemTime;

use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use super::Labels;
use crate::base::text;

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
        mut line: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let level = *event.metadata().level();
        writeln!(
            line,
            "{}",
            if self.json {
                self.as_json(level, fields)
            } else {
                self.as_text(level, &fields)
            }
        )
    }
}

impl LineFormat {
    fn as_json(&self, level: Level, fields: Fields<'_>) -> String {
        let now = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let head = [("timestamp", now.into()), ("level", level.as_str().into())];
        let labels = self
            .labels
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str().into()));
        let member = |(key, value): (&str, Value)| format!("{}:{value}", Value::from(key));
        let members: Vec<String> = head
            .into_iter()
            .chain(fields.0)
            .chain(labels)
            .map(member)
            .collect();
        format!("{{{}}}", members.join(","))
    }

    fn as_text(&self, level: Level, fields: &Fields<'_>) -> String {
        let colour = match level {
            Level::ERROR => 31,
            Level::WARN => 33,
            Level::INFO => 32,
            _ => 2,
        };
        let mut line = if self.colour {
            format!("\x1b[{colour}m{level}\x1b[0m")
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

#[derive(Default)]
struct Fields<'a>(Vec<(&'a str, Value)>);

impl Fields<'_> {
    fn text(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| *key == name)?.1.as_str()
    }
}

impl Visit for Fields<'_> {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.push((field.name(), value.into()));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.push((field.name(), text::one_line(value).into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
