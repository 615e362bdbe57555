//! `--status`, and what other statuses mean.

use std::ops::RangeInclusive;
use std::str::FromStr;

use reqwest::StatusCode;

use crate::base::verdict::{Reason, Verdict};

#[derive(Clone)]
pub struct Statuses {
    text: String,
    ranges: Vec<RangeInclusive<u16>>,
}

impl FromStr for Statuses {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = crate::base::text::unquoted(text).to_lowercase();
        let code = |text: &str| {
            text.trim()
                .parse()
                .ok()
                .filter(|code| (100..=999).contains(code))
        };
        let range = |item: &str| match item.split_once('-') {
            _ if item == "any" => Some(100..=999),
            _ if item.ends_with("xx") => {
                Some(code(&item.replace('x', "0"))?..=code(&item.replace('x', "9"))?)
            }
            Some((first, last)) => {
                Some(code(first)?..=code(last)?).filter(|range| !range.is_empty())
            }
            None => Some(code(item)?..=code(item)?),
        };
        let ranges = text
            .split(',')
            .map(str::trim)
            .map(range)
            .collect::<Option<_>>();
        Ok(Self {
            ranges: ranges.ok_or("expected statuses such as 200, 200-299,401, 2xx or any")?,
            text,
        })
    }
}

pub fn judge(
    status: StatusCode,
    wanted: &[Statuses],
    accepts_redirect: bool,
) -> Result<String, Verdict> {
    let code = status.as_u16();
    let found = format!(
        "status {code} {}",
        status.canonical_reason().unwrap_or_default()
    )
    .trim_end()
    .to_owned();
    let is_wanted = |code: u16| {
        wanted
            .iter()
            .flat_map(|statuses| &statuses.ranges)
            .any(|range| range.contains(&code))
    };
    let (passes, expected) = match wanted {
        [] if accepts_redirect => ((200..400).contains(&code), "2xx or 3xx".into()),
        [] => (status.is_success(), "2xx".into()),
        _ => (
            is_wanted(code),
            wanted
                .iter()
                .map(|statuses| statuses.text.as_str())
                .collect::<Vec<_>>()
                .join(","),
        ),
    };
    let message = format!("{found}, expected {expected}");
    Err(match code {
        _ if passes => return Ok(found),
        401 => Verdict::misconfigured(Reason::Auth, message)
            .hint("check --bearer, -u or -H; or accept it with --status"),
        403 => Verdict::misconfigured(Reason::Forbidden, message)
            .hint("check what these credentials may do, and any policy in between"),
        407 => {
            Verdict::misconfigured(Reason::Auth, message).hint("check the login in the proxy's URL")
        }
        408 | 425 | 429 | 500.. => Verdict::not_yet(Reason::Status, message),
        _ if !accepts_redirect && (301..=308).any(is_wanted) => {
            Verdict::absent(Reason::Status, message)
                .hint("redirects are followed, unless --no-follow is given")
        }
        _ => Verdict::absent(Reason::Status, message),
    })
}
