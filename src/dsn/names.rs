//! Typos that would move a password into a host, a user or a database, all of which are printed.

use super::schemes;
use crate::base::invalid::Invalid;

/// For a user or a database. `app:password` is far more common than a name with a colon.
pub fn check_name(name: &str, what: &str) -> Result<(), Invalid> {
    if name.contains("://") {
        return Err(Invalid::new(format!(
            "{what} holds a connection string, or a part of one"
        )));
    } else if name.contains(':') {
        return Err(
            Invalid::new(format!("{what} holds a colon, so it may hold a password")).hint(
                "give the password with --password; a name with a colon goes in the URL, as %3A",
            ),
        );
    }
    Ok(())
}

/// For text that has no `SCHEME://`: refuses `postgres//…`, `postgres:/…` and the like.
pub fn check_no_broken_scheme(text: &str) -> Result<(), Invalid> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "+-._".contains(c);
    let (word, rest) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
    let is_scheme = word
        .to_lowercase()
        .split('+')
        .next()
        .is_some_and(schemes::is_database);
    let after_colon = rest
        .trim_start()
        .strip_prefix([':', ';'])
        .map(|rest| rest.trim_start_matches([':', ' ']));
    if rest.starts_with("//")
        || is_scheme && after_colon.is_some_and(|rest| rest.starts_with(['/', '\\']))
    {
        return Err(Invalid::new("the URL's scheme is not followed by ://"));
    }
    Ok(())
}

/// For a URL's user and path, before they are decoded.
pub fn check_unescaped(user: &str, path: &str) -> Result<(), Invalid> {
    if user.contains(char::is_whitespace) || path.contains([':', '@']) {
        return Err(Invalid::new("the URL's user holds a space, or its database a colon or an @").hint(
            "expected SCHEME://USER:PASSWORD@HOST/DATABASE; in a name, write them as %20, %3A and %40",
        ));
    }
    Ok(())
}
