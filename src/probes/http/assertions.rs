//! Assertions on an answer's headers and body.

use reqwest::header::{HeaderMap, HeaderName};

use super::body::Body;
use crate::base::pattern::Pattern;
use crate::base::quote::{excerpt, quote};
use crate::base::secret::is_sensitive_name;
use crate::base::text;
use crate::base::verdict::{Reason, Verdict};
use crate::jsonpath::{DocumentError, Expression, max_tree_bytes};

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub struct AssertionArgs {
    /// The body holds this text; repeatable
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    body: Vec<String>,

    /// The whole body is free of this text; repeatable
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    body_not: Vec<String>,

    /// The body matches this regular expression; repeatable
    #[arg(long, value_name = "RE")]
    body_regex: Vec<Pattern>,

    /// The answer has this header, with this value; repeatable
    #[arg(long, value_name = "NAME[: VALUE]", hide_short_help = true, value_parser = expected_header)]
    expect_header: Vec<(HeaderName, Option<String>)>,

    /// PATH is set, or PATH OP VALUE holds, with = != >= <= > < or =~; repeatable
    #[arg(long, value_name = "EXPR")]
    jsonpath: Vec<Expression>,

    /// Fail at once if this JSONPath assertion holds, on any status; repeatable
    #[arg(long, value_name = "EXPR", value_parser = failure)]
    fail_on: Vec<Expression>,
}

/// `k8s-condition` spells it with `jsonpath=`, which here would be a path that never matches.
fn failure(text: &str) -> Result<Expression, String> {
    text.strip_prefix("jsonpath=")
        .unwrap_or(text)
        .parse()
        .map(Expression::for_any_match)
}

fn expected_header(text: &str) -> Result<(HeaderName, Option<String>), String> {
    let (name, value) = text.split_once(':').unwrap_or((text, ""));
    Ok((
        crate::probes::shared::header::parse_name(name)?,
        text::non_empty(value.trim()).map(Into::into),
    ))
}

impl AssertionArgs {
    pub fn need_body(&self) -> bool {
        let has_text =
            !(self.body.is_empty() && self.body_not.is_empty() && self.body_regex.is_empty());
        has_text || !self.jsonpath.is_empty() || self.can_fail()
    }

    pub fn can_fail(&self) -> bool {
        !self.fail_on.is_empty()
    }

    /// The memory that checking a body of this length may take, beside the body.
    pub fn working_memory(&self, length: usize) -> usize {
        if self.jsonpath.is_empty() && !self.can_fail() {
            0
        } else {
            max_tree_bytes(length)
        }
    }

    pub fn check_headers(&self, headers: &HeaderMap) -> Result<(), Verdict> {
        for (name, wanted) in &self.expect_header {
            let values: Vec<_> = headers
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()))
                .collect();
            // `application/json` is met by `application/json; charset=utf-8`.
            let has = |wanted: &String| {
                values.iter().any(|value| {
                    value == wanted || value.split([';', ',']).any(|part| part.trim() == wanted)
                })
            };
            let problem = match wanted {
                _ if values.is_empty() => format!("expected the header {name}, found none"),
                Some(wanted) if has(wanted) => continue,
                None => continue,
                Some(_) if is_sensitive_name(name.as_str()) => {
                    format!("the header {name} does not have the expected value")
                }
                Some(wanted) => {
                    format!(
                        "expected the header {name}: {wanted}, found \"{}\"",
                        quote(values.join(", "))
                    )
                }
            };
            return Err(Verdict::absent(Reason::Mismatch, problem));
        }
        Ok(())
    }

    /// A verdict that is not `Failed` means that it cannot be told.
    pub fn check_no_failure(&self, body: &Body) -> Result<(), Verdict> {
        for expression in &self.fail_on {
            body.check_readable()?;
            match expression.check_text(&body.bytes) {
                Ok(Ok(())) => {
                    let message = format!(
                        "--fail-on matched: {expression}, in {}",
                        excerpt(&body.bytes)
                    );
                    return Err(Verdict::failed(Reason::Failed, message));
                }
                Err(DocumentError::TooLarge(what)) => return Err(too_large(&what)),
                // A plain `OK` holds no failed state, but JSON that was cut short may have.
                Err(DocumentError::NotJson)
                    if matches!(body.bytes.trim_ascii_start(), [b'{' | b'[', ..]) =>
                {
                    let message = format!(
                        "--fail-on cannot read the broken JSON {}",
                        excerpt(&body.bytes)
                    );
                    return Err(Verdict::not_yet(Reason::Mismatch, message));
                }
                Ok(Err(_)) | Err(DocumentError::NotJson) => {}
            }
        }
        Ok(())
    }

    pub fn check_body(&self, body: &Body) -> Result<(), Verdict> {
        self.check_wanted(&body.bytes)
            .or_else(|mismatch| body.check_readable().and(Err(mismatch)))?;
        for unwanted in &self.body_not {
            body.check_readable()?;
            if text::contains(&body.bytes, unwanted) {
                let message = format!(
                    "expected a body without \"{unwanted}\", found {}",
                    excerpt(&body.bytes)
                );
                return Err(Verdict::absent(Reason::Mismatch, message));
            }
        }
        Ok(())
    }

    fn check_wanted(&self, body: &[u8]) -> Result<(), Verdict> {
        let mismatch = |expected: String| {
            Verdict::absent(
                Reason::Mismatch,
                format!("expected {expected}, found {}", excerpt(body)),
            )
        };
        for expression in &self.jsonpath {
            match expression.check_text(body) {
                Ok(result) => result.map_err(|found| {
                    Verdict::absent(Reason::Mismatch, expression.describe(found))
                })?,
                Err(DocumentError::NotJson) => {
                    // Such as a gateway's error page, which says nothing of the value.
                    return Err(mismatch(format!("JSON with {expression}")).indirect());
                }
                Err(DocumentError::TooLarge(what)) => return Err(too_large(&what)),
            }
        }
        if let Some(wanted) = self
            .body
            .iter()
            .find(|wanted| !text::contains(body, wanted))
        {
            return Err(mismatch(format!("a body with \"{wanted}\"")));
        }
        match self
            .body_regex
            .iter()
            .find(|pattern| !pattern.is_match(body))
        {
            Some(pattern) => Err(mismatch(format!("a body that matches {pattern}"))),
            None => Ok(()),
        }
    }
}

fn too_large(what: &str) -> Verdict {
    Verdict::misconfigured(Reason::TooLarge, format!("the JSON under the path {what}"))
        .hint("start the path with more plain names")
}
