//! `--status`, and what other statuses mean.

use std::ops::RangeInclusive;
use std::str::FromStr;

use reqwest::StatusCode;

use crate::base::text::unquoted;
use crate::base::verdict::{Reason, Verdict};

const ANY_STATUS: RangeInclusive<u16> = 100..=999;
/// A user who waits for one of these has probably forgotten that redirects are followed.
const REDIRECTS: RangeInclusive<u16> = 301..=308;
/// Besides 5xx, these ask the client to try again later.
const TRY_LATER: [StatusCode; 3] = [
    StatusCode::REQUEST_TIMEOUT,
    StatusCode::TOO_EARLY,
    StatusCode::TOO_MANY_REQUESTS,
];

/// The value of one `--status`: a list such as `200-299,401`.
#[derive(Clone)]
pub struct Statuses {
    /// The list as it was given, for messages.
    text: String,
    ranges: Vec<RangeInclusive<u16>>,
}

impl FromStr for Statuses {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = unquoted(text).to_lowercase();
        let mut ranges = Vec::new();
        for item in text.split(',') {
            let range = parse_range(item.trim());
            ranges.push(range.ok_or("expected statuses such as 200, 200-299,401, 2xx or any")?);
        }
        Ok(Self { text, ranges })
    }
}

/// Reads `any`, `2xx`, `200-299` or `200`.
fn parse_range(item: &str) -> Option<RangeInclusive<u16>> {
    if item == "any" {
        Some(ANY_STATUS)
    } else if item.ends_with("xx") {
        let first = parse_code(&item.replace('x', "0"))?;
        let last = parse_code(&item.replace('x', "9"))?;
        Some(first..=last)
    } else {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let range = parse_code(first)?..=parse_code(last)?;
        (!range.is_empty()).then_some(range)
    }
}

fn parse_code(text: &str) -> Option<u16> {
    let code = text.trim().parse().ok()?;
    ANY_STATUS.contains(&code).then_some(code)
}

/// Judges `status` by the lists of `--status`, and returns the ready message. With no list, 2xx
/// passes, and so does 3xx under `--no-follow`.
pub fn judge(status: StatusCode, wanted: &[Statuses], no_follow: bool) -> Result<String, Verdict> {
    let found = describe(status);
    let passes = if wanted.is_empty() {
        status.is_success() || (no_follow && status.is_redirection())
    } else {
        is_listed(wanted, status.as_u16())
    };
    if passes {
        return Ok(found);
    }
    let message = format!("{found}, expected {}", describe_wanted(wanted, no_follow));
    let wants_redirect = REDIRECTS.into_iter().any(|code| is_listed(wanted, code));
    Err(classify(status, message, wants_redirect && !no_follow))
}

/// The verdict on a status that does not pass. `hides_redirect` says that the call waits for a
/// redirect, which it cannot see because it follows them.
fn classify(status: StatusCode, message: String, hides_redirect: bool) -> Verdict {
    if status.as_u16() >= 500 || TRY_LATER.contains(&status) {
        return Verdict::not_yet(Reason::Status, message);
    }
    match status {
        StatusCode::UNAUTHORIZED => Verdict::misconfigured(Reason::Auth, message)
            .hint("check --bearer, -u or -H; or accept it with --status"),
        StatusCode::FORBIDDEN => Verdict::misconfigured(Reason::Forbidden, message)
            .hint("check what these credentials may do, and any policy in between"),
        StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
            Verdict::misconfigured(Reason::Auth, message).hint("check the login in the proxy's URL")
        }
        _ if hides_redirect => Verdict::absent(Reason::Status, message)
            .hint("redirects are followed, unless --no-follow is given"),
        _ => Verdict::absent(Reason::Status, message),
    }
}

fn is_listed(wanted: &[Statuses], code: u16) -> bool {
    let mut ranges = wanted.iter().flat_map(|list| &list.ranges);
    ranges.any(|range| range.contains(&code))
}

fn describe(status: StatusCode) -> String {
    let code = status.as_u16();
    match status.canonical_reason() {
        Some(reason) => format!("status {code} {reason}"),
        None => format!("status {code}"),
    }
}

fn describe_wanted(wanted: &[Statuses], no_follow: bool) -> String {
    match wanted {
        [] if no_follow => "2xx or 3xx".into(),
        [] => "2xx".into(),
        lists => {
            let texts: Vec<&str> = lists.iter().map(|list| list.text.as_str()).collect();
            texts.join(",")
        }
    }
}
