//! Assertions on an answer's headers and body.

use clap::builder::NonEmptyStringValueParser;
use reqwest::header::{HeaderMap, HeaderName};

use super::body::ResponseBody;
use crate::base::pattern::Pattern;
use crate::base::quote::{excerpt, quote};
use crate::base::secret::is_sensitive_name;
use crate::base::text;
use crate::base::verdict::{Reason, Verdict};
use crate::jsonpath::{DocumentError, Expression, max_tree_bytes};
use crate::probes::shared::header;

/// The flags that make assertions on an answer's headers and body.
#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct AssertionArgs {
    /// The body holds this text; repeatable
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    body: Vec<String>,

    /// The whole body is free of this text; repeatable
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    body_not: Vec<String>,

    /// The body matches this regular expression; repeatable
    #[arg(long, value_name = "RE")]
    body_regex: Vec<Pattern>,

    /// The answer has this header, with this value; repeatable
    #[arg(
        long,
        value_name = "NAME[: VALUE]",
        hide_short_help = true,
        value_parser = ExpectedHeader::parse
    )]
    expect_header: Vec<ExpectedHeader>,

    /// PATH is set, or PATH OP VALUE holds, with = != >= <= > < or =~; repeatable
    #[arg(long, value_name = "EXPR")]
    jsonpath: Vec<Expression>,

    /// Fail at once if this JSONPath assertion holds, on any status; repeatable
    #[arg(long, value_name = "EXPR", value_parser = parse_fail_on)]
    fail_on: Vec<Expression>,
}

/// `k8s-condition --fail-on` takes the prefix `jsonpath=`. Here that would be a path that never
/// matches, so it is dropped.
fn parse_fail_on(text: &str) -> Result<Expression, String> {
    let expression: Expression = text.strip_prefix("jsonpath=").unwrap_or(text).parse()?;
    Ok(expression.for_any_match())
}

/// The value of one `--expect-header`.
#[derive(Clone)]
struct ExpectedHeader {
    name: HeaderName,
    /// With no value, the header only has to be there.
    value: Option<String>,
}

impl ExpectedHeader {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once(':').unwrap_or((text, ""));
        Ok(Self {
            name: header::parse_name(name)?,
            value: text::non_empty(value.trim()).map(Into::into),
        })
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), Verdict> {
        let name = &self.name;
        let values: Vec<_> = headers
            .get_all(name)
            .iter()
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        if values.is_empty() {
            let message = format!("expected the header {name}, found none");
            return Err(Verdict::absent(Reason::Mismatch, message));
        }
        let Some(wanted) = &self.value else {
            return Ok(());
        };
        if values.iter().any(|value| header_has(value, wanted)) {
            return Ok(());
        }
        let message = if is_sensitive_name(name.as_str()) {
            format!("the header {name} does not have the expected value")
        } else {
            let found = quote(values.join(", "));
            format!("expected the header {name}: {wanted}, found \"{found}\"")
        };
        Err(Verdict::absent(Reason::Mismatch, message))
    }
}

/// Whether `wanted` is a header's whole value or one item of it. So `application/json` is met by
/// `application/json; charset=utf-8`.
fn header_has(value: &str, wanted: &str) -> bool {
    value == wanted || value.split([';', ',']).any(|item| item.trim() == wanted)
}

impl AssertionArgs {
    /// Whether any assertion reads the body.
    pub fn need_body(&self) -> bool {
        let searches_text =
            !self.body.is_empty() || !self.body_not.is_empty() || !self.body_regex.is_empty();
        searches_text || self.reads_json()
    }

    pub fn has_fail_on(&self) -> bool {
        !self.fail_on.is_empty()
    }

    fn reads_json(&self) -> bool {
        !self.jsonpath.is_empty() || self.has_fail_on()
    }

    /// The memory that checking a body of this length may take, beside the body.
    pub fn working_memory(&self, length: usize) -> usize {
        if self.reads_json() {
            max_tree_bytes(length)
        } else {
            0
        }
    }

    pub fn check_headers(&self, headers: &HeaderMap) -> Result<(), Verdict> {
        for expected in &self.expect_header {
            expected.check(headers)?;
        }
        Ok(())
    }

    /// Checks that no `--fail-on` holds. The verdict is `Failed` if one does. Any other verdict
    /// means that the body cannot show whether one does.
    pub fn check_fail_on(&self, body: &ResponseBody) -> Result<(), Verdict> {
        let found = || excerpt(&body.bytes);
        for expression in &self.fail_on {
            body.check_readable()?;
            match expression.check_text(&body.bytes) {
                Ok(Ok(())) => {
                    let message = format!("--fail-on matched: {expression}, in {}", found());
                    return Err(Verdict::failed(Reason::Failed, message));
                }
                Err(DocumentError::TooLarge(what)) => return Err(too_large(&what)),
                // A plain `OK` holds no failed state, but JSON that was cut short may have.
                Err(DocumentError::NotJson) if starts_like_json(&body.bytes) => {
                    let message = format!("--fail-on cannot read the broken JSON {}", found());
                    return Err(Verdict::not_yet(Reason::Mismatch, message));
                }
                Ok(Err(_)) | Err(DocumentError::NotJson) => {}
            }
        }
        Ok(())
    }

    /// Checks `--jsonpath`, `--body`, `--body-regex` and `--body-not`, in that order.
    pub fn check_body(&self, body: &ResponseBody) -> Result<(), Verdict> {
        if let Err(mismatch) = self.check_wanted(&body.bytes) {
            // In a body that is not plain text, a miss proves nothing.
            body.check_readable()?;
            return Err(mismatch);
        }
        for unwanted in &self.body_not {
            body.check_readable()?;
            if text::contains(&body.bytes, unwanted) {
                return Err(mismatch(
                    &format!("a body without \"{unwanted}\""),
                    &body.bytes,
                ));
            }
        }
        Ok(())
    }

    /// Checks the assertions that look for something in the body.
    fn check_wanted(&self, body: &[u8]) -> Result<(), Verdict> {
        for expression in &self.jsonpath {
            check_jsonpath(expression, body)?;
        }
        for wanted in &self.body {
            if !text::contains(body, wanted) {
                return Err(mismatch(&format!("a body with \"{wanted}\""), body));
            }
        }
        for pattern in &self.body_regex {
            if !pattern.is_match(body) {
                return Err(mismatch(&format!("a body that matches {pattern}"), body));
            }
        }
        Ok(())
    }
}

fn check_jsonpath(expression: &Expression, body: &[u8]) -> Result<(), Verdict> {
    match expression.check_text(body) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(found)) => Err(Verdict::absent(
            Reason::Mismatch,
            expression.describe(found),
        )),
        // A body that is not JSON, such as a gateway's error page, says nothing of the value.
        Err(DocumentError::NotJson) => {
            Err(mismatch(&format!("JSON with {expression}"), body).indirect())
        }
        Err(DocumentError::TooLarge(what)) => Err(too_large(&what)),
    }
}

fn starts_like_json(body: &[u8]) -> bool {
    matches!(body.trim_ascii_start(), [b'{' | b'[', ..])
}

fn mismatch(expected: &str, body: &[u8]) -> Verdict {
    let message = format!("expected {expected}, found {}", excerpt(body));
    Verdict::absent(Reason::Mismatch, message)
}

fn too_large(what: &str) -> Verdict {
    Verdict::misconfigured(Reason::TooLarge, format!("the JSON under the path {what}"))
        .hint("start the path with more plain names")
}
