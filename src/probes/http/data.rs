//! The request's body, from `-d` and its relatives.

use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Inputs, MayBeSecret};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(clap::Args)]
#[command(next_help_heading = "Request")]
pub struct DataArgs {
    /// The body; may be env:NAME, file:PATH or @PATH; repeated, joined by &
    #[arg(short, long, value_parser = data, allow_hyphen_values = true, alias = "data-ascii", add = MayBeSecret)]
    data: Vec<Source>,

    /// As --data, but taken as it stands
    #[arg(
        id = "data-raw",
        long,
        value_name = "DATA",
        allow_hyphen_values = true,
        hide_short_help = true, add = MayBeSecret
    )]
    raw: Vec<String>,

    /// As --data-raw, but @PATH is refused
    #[arg(id = "data-binary", long, value_name = "DATA", value_parser = binary, allow_hyphen_values = true, hide_short_help = true, add = MayBeSecret)]
    binary: Vec<String>,

    /// A field of a form, whose value is escaped; also NAME@PATH
    #[arg(id = "data-urlencode", long, value_name = "NAME=VALUE", value_parser = field, hide_short_help = true, add = MayBeSecret)]
    fields: Vec<(String, Source)>,

    /// As --data, and Content-Type and Accept say JSON
    #[arg(long, value_name = "DATA", value_parser = data, hide_short_help = true, conflicts_with_all = ["data", "data-raw", "data-binary", "data-urlencode"], add = MayBeSecret)]
    json: Vec<Source>,

    /// Put the data in the URL's query, and send GET
    #[arg(short = 'G', long, hide_short_help = true)]
    pub get: bool,

    #[arg(skip)]
    last_body: Mutex<Bytes>,
}

fn data(text: &str) -> Result<Source, &'static str> {
    text.strip_prefix('@').map_or_else(|| text.parse(), file)
}

fn file(path: &str) -> Result<Source, &'static str> {
    match path {
        "" => Err("@ needs a path"),
        "-" => Err("stdin cannot be read at each attempt; give the data itself, or @PATH"),
        _ => Ok(Source::File(path.into())),
    }
}

fn binary(text: &str) -> Result<String, &'static str> {
    if text.starts_with('@') {
        return Err(
            "a file is not sent byte for byte; -d @PATH sends its text, without the last line end",
        );
    }
    Ok(text.into())
}

fn field(text: &str) -> Result<(String, Source), &'static str> {
    Ok(match (text.split_once('='), text.split_once('@')) {
        (Some((name, value)), _) => (name.into(), Source::Text(value.into())),
        (_, Some((name, path))) => (name.into(), file(path)?),
        _ => (String::new(), Source::Text(text.into())),
    })
}

impl DataArgs {
    pub fn is_json(&self) -> bool {
        !self.json.is_empty()
    }

    /// `None` if no flag gives any.
    pub fn read(&self, inputs: &Inputs) -> Result<Option<Bytes>, Invalid> {
        let mut parts = Vec::new();
        for source in self.data.iter().chain(&self.json) {
            parts.push(inputs.read(source)?.unwrap_or_default());
        }
        parts.extend(self.raw.iter().chain(&self.binary).cloned());
        for (name, source) in &self.fields {
            let value = inputs.read(source)?.unwrap_or_default();
            let value = utf8_percent_encode(&value, RESERVED)
                .to_string()
                .replace("%20", "+");
            parts.push(if name.is_empty() {
                value
            } else {
                format!("{name}={value}")
            });
        }
        parts.iter().for_each(|part| remember_data(part));
        Ok((!parts.is_empty())
            .then(|| self.shared_body(parts.join(if self.is_json() { "" } else { "&" }))))
    }

    /// One copy for all the gate's targets.
    fn shared_body(&self, body: String) -> Bytes {
        let mut last = self
            .last_body
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if *last != body {
            *last = body.into();
        }
        last.clone()
    }
}

/// A server may echo the body, or only the fields of a form or of JSON that hold secrets.
fn remember_data(data: &str) {
    crate::base::secret::remember(data);
    let fields = data
        .split(['&', ',', '{', '}'])
        .filter_map(|field| field.split_once(['=', ':']));
    for (_, value) in fields.filter(|(name, _)| crate::base::secret::is_sensitive_name(name)) {
        crate::base::secret::remember(crate::base::text::unquoted(value));
        crate::base::secret::remember(&value.replace('+', " "));
    }
}
