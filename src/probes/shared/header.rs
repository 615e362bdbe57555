//! `-H 'Name: value'`, for `http` and `grpc`.

use std::str::FromStr;

use http::{HeaderMap, HeaderName};

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::Inputs;
use crate::net::http::secret_header;

#[derive(Clone)]
pub struct Header {
    name: HeaderName,
    value: Source,
    /// As curl reads `Name:`.
    is_removal: bool,
}

impl FromStr for Header {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.starts_with('@') {
            return Err(
                "a file of headers is not read; a value may be one, as in 'X-Key: file:PATH'"
                    .into(),
            );
        }
        // curl writes an empty header as `Name;`.
        let (name, value) = text
            .split_once(':')
            .or_else(|| Some((text.strip_suffix(';')?, "")))
            .ok_or("expected 'NAME: VALUE'")?;
        if ["env", "file"].contains(&name) && !value.starts_with(' ') {
            return Err(
                "only a header's value can come from env: or file:, as in 'X-Key: env:KEY'".into(),
            );
        }
        let is_removal = value.trim().is_empty() && text.contains(':');
        Ok(Self {
            name: parse_name(name)?,
            value: value.trim().parse()?,
            is_removal,
        })
    }
}

impl Header {
    /// The header that is not to be sent, if this one has no value.
    pub fn removes(&self) -> Option<&HeaderName> {
        self.is_removal.then_some(&self.name)
    }
}

pub fn parse_name(text: &str) -> Result<HeaderName, &'static str> {
    text.trim().parse().map_err(|_| "not a header's name")
}

pub fn read_all(headers: &[Header], inputs: &Inputs) -> Result<HeaderMap, Invalid> {
    let mut map = HeaderMap::new();
    for header in headers {
        if let Some(value) = inputs.read(&header.value)? {
            if !matches!(header.value, Source::Text(_)) {
                crate::base::secret::remember(&value);
            }
            map.append(&header.name, secret_header(&header.name, &value)?);
        }
    }
    Ok(map)
}
