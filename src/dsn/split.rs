//! Where the hosts stand in a string, so that a list of them can be taken apart.

use std::ops::Range;

use super::{hosts, keywords, schemes, url};
use crate::base::text::unquoted;

pub fn starts_with_scheme(text: &str) -> bool {
    scheme(text.trim_start()).is_some()
}

/// The path and the query, if the text is a URL or an address with valid hosts.
pub fn after_hosts(text: &str) -> Option<&str> {
    if keywords::parse(text).is_some() {
        return None;
    }
    hosts_in(text).map(|span| &text[span.end..])
}

/// The string once for each of its hosts. It is left whole if it has just one, or if it is PostgreSQL's,
/// whose hosts are alternatives.
pub fn for_each_host(whole: &str) -> Vec<String> {
    let text = unquoted(whole);
    // A template's loop leaves a comma at the end.
    let text = text
        .strip_suffix(',')
        .filter(|list| hosts::parse(list).is_ok())
        .unwrap_or(text);
    let is_postgres = scheme(text).is_some_and(|scheme| {
        scheme
            .to_lowercase()
            .split([':', '+'])
            .any(|word| schemes::POSTGRES.contains(&word))
    });
    let is_list =
        |list: &str| !list.contains('(') && hosts::parse(list).is_ok_and(|hosts| hosts.len() > 1);
    match hosts_in(text) {
        Some(span) if !is_postgres && is_list(&text[span.clone()]) => {
            let (before, after) = (&text[..span.start], &text[span.end..]);
            text[span]
                .split(',')
                .map(|host| format!("{before}{}{after}", host.trim()))
                .collect()
        }
        _ if text == unquoted(whole) => vec![whole.into()],
        _ => vec![text.into()],
    }
}

fn scheme(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-._:".contains(c))?;
    let scheme = text[..end].strip_suffix(':')?;
    (text[end..].starts_with("//") && scheme.starts_with(|c: char| c.is_ascii_alphabetic()))
        .then_some(scheme)
}

fn hosts_in(text: &str) -> Option<Range<usize>> {
    // Only here can a host be a socket's path.
    if hosts::parse(text).is_ok() {
        return Some(0..text.len());
    }
    if let Some(pairs) = keywords::parse(text) {
        // StackExchange.Redis puts its hosts first, with no key.
        let (_, first) = pairs.ok()?.into_iter().next()?;
        return text
            .starts_with(&format!("{first},"))
            .then_some(0..first.len());
    }
    let after_scheme = scheme(text).map_or(0, |scheme| scheme.len() + "://".len());
    let start = after_scheme
        + url::userinfo_end(&text[after_scheme..])
            .ok()?
            .map_or(0, |at| at + 1);
    let (authority, _, _) = url::split_location(&text[start..]);
    hosts::parse(authority)
        .is_ok()
        .then_some(start..start + authority.len())
}
