//! Finding where a URL's login ends, and where its hosts, its path and its query stand.

use super::{hosts, keys};
use crate::base::invalid::Invalid;
use crate::base::text::normalized;
use crate::net::syntax::{ambiguous_at_sign, percent_decoded};

/// The part of a URL that follows its login, not yet decoded.
pub struct UrlLocation<'a> {
    /// The list of hosts and ports.
    pub authority: &'a str,
    /// The path, without its first slash.
    pub path: &'a str,
    /// The query, without its `?`.
    pub query: &'a str,
}

impl<'a> UrlLocation<'a> {
    pub fn split(text: &'a str) -> Self {
        // The slashes in Go's `unix(/run/my.sock)` do not start the path.
        let search_from = if text.starts_with("unix(") {
            text.find(')').unwrap_or(0)
        } else {
            0
        };
        let authority_end = match text[search_from..].find(['/', '?']) {
            Some(at) => search_from + at,
            None => text.len(),
        };
        let (authority, rest) = text.split_at(authority_end);
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        Self {
            authority,
            path: path.strip_prefix('/').unwrap_or(path),
            query,
        }
    }

    fn has_valid_hosts(&self) -> bool {
        !self.authority.contains('@') && hosts::parse(&percent_decoded(self.authority)).is_ok()
    }

    /// Returns the normalized key of each parameter that holds an `@`. It is empty for a parameter
    /// with no `=`.
    fn keys_with_at_sign(&self) -> Vec<String> {
        let mut keys = Vec::new();
        for pair in self.query.split('&') {
            if pair.contains('@') {
                let (key, _) = pair.split_once('=').unwrap_or_default();
                keys.push(normalized(key));
            }
        }
        keys
    }
}

/// Returns the offset of the `@` that ends the login, in the text after a URL's `://`.
///
/// Charts paste passwords in unescaped, so the last `@` ends the password, unless the text is also
/// valid with that `@` in a parameter or in the database's name. Text that makes as much sense one
/// way as the other is refused, because a wrong guess would print a part of the password.
pub fn userinfo_end(text: &str) -> Result<Option<usize>, Invalid> {
    let Some(last) = text.rfind('@') else {
        return Ok(None);
    };
    let before_last = &text[..last];
    let may_have_password = starts_like_login_with_password(before_last);
    let server_follows_last = starts_like_server(&text[last + 1..]);

    // Try the other readings first: no login at all, and then a login up to each earlier `@`.
    let mut earlier_ends = vec![None];
    earlier_ends.extend(before_last.match_indices('@').map(|(at, _)| Some(at)));
    for end in earlier_ends {
        let location = UrlLocation::split(&text[end.map_or(0, |at| at + 1)..]);
        if !location.has_valid_hosts() {
            continue;
        }
        if !may_have_password {
            return Ok(end);
        }
        let keys = location.keys_with_at_sign();
        let has_login = end.is_some();
        let has_second_login = has_login && keys.iter().any(|key| key == "user");
        if has_second_login {
            return Err(ambiguous_at_sign());
        }
        // In this reading, is every remaining `@` in the value of a known parameter?
        let explains_at_signs =
            !location.path.contains('@') && keys.iter().all(|key| keys::is_known(key));
        let is_in_only_password = !has_login && keys.iter().any(|key| keys::is_password_key(key));
        match (explains_at_signs, server_follows_last) {
            // Only this reading makes sense.
            (true, false) => return Ok(end),
            // In `?password=p@ss/x`, the rest of the password merely looks like a server.
            (true, true) if is_in_only_password => return Ok(end),
            // The last `@` makes more sense than this one.
            (false, true) => {}
            (true, true) | (false, false) => return Err(ambiguous_at_sign()),
        }
    }
    Ok(Some(last))
}

/// Whether the text has a colon before any `/` or `?`, as `user:password` has.
fn starts_like_login_with_password(text: &str) -> bool {
    let start = text.split(['/', '?']).next().unwrap_or_default();
    start.contains(':')
}

/// Whether the text starts with valid hosts, and has a port or a path before any `&`.
fn starts_like_server(text: &str) -> bool {
    let start = text.split('&').next().unwrap_or_default();
    start.contains(['/', ':']) && hosts::parse(UrlLocation::split(start).authority).is_ok()
}
