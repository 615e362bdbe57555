//! Assertions on an answer's headers and body.

use regex::bytes::Regex;
use reqwest::Response;
use reqwest::header::{HeaderMap, HeaderName};

use crate::base::quote::{excerpt, quote};
use crate::base::secret::is_sensitive_name;
use crate::base::text;
use crate::base::verdict::{Reason, Verdict};
use crate::jsonpath::{DocumentError, Expression};
use crate::net::classify;
use crate::system::memory::{self, Reservation};

const BODY_LIMIT: usize = 16 << 20;

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct AssertionArgs {
    /// The body holds this text; repeatable
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    body: Vec<String>,

    /// The body matches this regular expression; repeatable
    #[arg(long, value_name = "RE", value_parser = text::pattern)]
    body_regex: Vec<Regex>,

    /// The answer has this header, with this value; repeatable
    #[arg(long, value_name = "NAME[: VALUE]", value_parser = expected_header)]
    expect_header: Vec<(HeaderName, Option<String>)>,

    /// PATH is set, or PATH OP VALUE holds, with = != >= <= > < or =~; repeatable
    #[arg(long, value_name = "EXPR")]
    jsonpath: Vec<Expression>,
}

fn expected_header(text: &str) -> Result<(HeaderName, Option<String>), String> {
    let (name, value) = text.split_once(':').unwrap_or((text, ""));
    Ok((crate::probes::shared::header::parse_name(name)?, text::non_empty(value.trim()).map(Into::into)))
}

impl AssertionArgs {
    pub fn need_body(&self) -> bool {
        !(self.body.is_empty() && self.body_regex.is_empty() && self.jsonpath.is_empty())
    }

    pub fn check_headers(&self, headers: &HeaderMap) -> Result<(), Verdict> {
        for (name, wanted) in &self.expect_header {
            let values: Vec<_> =
                headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
            // `application/json` is met by `application/json; charset=utf-8`.
            let has = |wanted: &String| {
                values
                    .iter()
                    .any(|value| value == wanted || value.split([';', ',']).any(|part| part.trim() == wanted))
            };
            let problem = match wanted {
                _ if values.is_empty() => format!("expected the header {name}, found none"),
                Some(wanted) if has(wanted) => continue,
                None => continue,
                Some(_) if is_sensitive_name(name.as_str()) => {
                    format!("the header {name} does not have the expected value")
                }
                Some(wanted) => {
                    format!("expected the header {name}: {wanted}, found \"{}\"", quote(values.join(", ")))
                }
            };
            return Err(Verdict::absent(Reason::Mismatch, problem));
        }
        Ok(())
    }

    pub fn check_body(&self, body: &[u8]) -> Result<(), Verdict> {
        let mismatch = |expected: String| {
            Verdict::absent(Reason::Mismatch, format!("expected {expected}, found {}", excerpt(body)))
        };
        for expression in &self.jsonpath {
            match expression.check_text(body) {
                Ok(result) => {
                    result.map_err(|found| Verdict::absent(Reason::Mismatch, expression.describe(found)))?
                }
                Err(DocumentError::NotJson) => {
                    return Err(mismatch(format!("JSON with {expression}")));
                }
                Err(DocumentError::TooLarge(what)) => {
                    return Err(Verdict::misconfigured(
                        Reason::TooLarge,
                        format!("the JSON under the path {what}"),
                    )
                    .hint("start the path with more plain names"));
                }
            }
        }
        if let Some(wanted) = self.body.iter().find(|wanted| !text::contains(body, wanted)) {
            return Err(mismatch(format!("a body with \"{wanted}\"")));
        }
        match self.body_regex.iter().find(|pattern| !pattern.is_match(body)) {
            Some(pattern) => Err(mismatch(format!("a body that matches {pattern}"))),
            None => Ok(()),
        }
    }
}

pub async fn reserve_body(response: &Response) -> Reservation {
    memory::reserve(response.content_length().map_or(BODY_LIMIT, |length| BODY_LIMIT.min(length as usize)))
        .await
}

pub async fn read_body(mut response: Response) -> Result<Vec<u8>, Verdict> {
    let mut body = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(|error| classify(&error.without_url()).about("in the body"))?
    {
        if body.len() + chunk.len() > BODY_LIMIT {
            return Err(Verdict::misconfigured(
                Reason::TooLarge,
                format!("the body is over the limit of {} MiB", BODY_LIMIT >> 20),
            )
            .hint("check a smaller page, or only the status"));
        }
        // Growing by doubling would hold a large body twice.
        if body.len() > BODY_LIMIT / 16 {
            body.reserve_exact(BODY_LIMIT - body.len());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
