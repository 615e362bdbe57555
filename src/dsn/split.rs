//! Where the hosts stand in a string, so that a list of them can be taken apart.

use std::ops::Range;

use super::location::{UrlLocation, userinfo_end};
use super::names::is_scheme_character;
use super::{hosts, keywords, schemes};
use crate::base::text::unquoted;

/// Whether the text starts with `SCHEME://`, after any spaces.
pub fn starts_with_scheme(text: &str) -> bool {
    scheme(text.trim_start()).is_some()
}

/// Returns the path and the query, if the text is a URL or an address with valid hosts.
pub fn after_hosts(text: &str) -> Option<&str> {
    if keywords::parse(text).is_some() {
        return None;
    }
    let span = find_hosts(text)?;
    Some(&text[span.end..])
}

/// Returns the string once for each of its hosts. It is left whole if it has just one, or if it is
/// PostgreSQL's, whose hosts are alternatives.
pub fn for_each_host(whole: &str) -> Vec<String> {
    let text = unquoted(whole);
    // A template's loop leaves a comma at the end of a list of hosts.
    if let Some(list) = text.strip_suffix(',')
        && hosts::parse(list).is_ok()
    {
        return split_by_host(list).unwrap_or_else(|| vec![list.into()]);
    }
    split_by_host(text).unwrap_or_else(|| vec![whole.into()])
}

/// Returns a copy of the text for each host, or `None` if it is to be left whole.
fn split_by_host(text: &str) -> Option<Vec<String>> {
    let span = find_hosts(text)?;
    let before = &text[..span.start];
    let after = &text[span.end..];
    let list = &text[span];
    if is_postgres_url(text) || !has_several_hosts(list) {
        return None;
    }
    let with_host = |host: &str| format!("{before}{}{after}", host.trim());
    Some(list.split(',').map(with_host).collect())
}

fn is_postgres_url(text: &str) -> bool {
    let scheme = scheme(text).unwrap_or_default().to_lowercase();
    scheme
        .split([':', '+'])
        .any(|word| schemes::POSTGRES.contains(&word))
}

fn has_several_hosts(list: &str) -> bool {
    // Go's `tcp(…)` cannot be split at its commas.
    !list.contains('(') && hosts::parse(list).is_ok_and(|hosts| hosts.len() > 1)
}

/// Returns the scheme with which the text starts, such as `redis` or `jdbc:mysql`.
fn scheme(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !is_scheme_character(c) && c != ':')?;
    let (start, rest) = text.split_at(end);
    let scheme = start.strip_suffix(':')?;
    let starts_with_letter = scheme.starts_with(|c: char| c.is_ascii_alphabetic());
    (starts_with_letter && rest.starts_with("//")).then_some(scheme)
}

/// Returns the place of the list of hosts in the text, if it has a valid one.
fn find_hosts(text: &str) -> Option<Range<usize>> {
    // Try a bare list first, because only there can a host be a socket's path.
    if hosts::parse(text).is_ok() {
        return Some(0..text.len());
    }
    if let Some(pairs) = keywords::parse(text) {
        // StackExchange.Redis puts its hosts first, with no key.
        let pairs = pairs.ok()?;
        let list = &pairs.first()?.value;
        let has_no_key = text.starts_with(&format!("{list},"));
        return has_no_key.then_some(0..list.len());
    }
    find_hosts_in_url(text)
}

fn find_hosts_in_url(text: &str) -> Option<Range<usize>> {
    let mut start = scheme(text).map_or(0, |scheme| scheme.len() + "://".len());
    if let Some(at) = userinfo_end(&text[start..]).ok()? {
        start += at + 1;
    }
    let authority = UrlLocation::split(&text[start..]).authority;
    hosts::parse(authority).ok()?;
    Some(start..start + authority.len())
}
