//! Header values.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};

use crate::base::invalid::Invalid;
use crate::base::secret::{remember, remember_if_secret};

/// The `User-Agent` that is sent unless the user gives another.
pub const USER_AGENT: &str = concat!("waitfor/", env!("CARGO_PKG_VERSION"));

/// Makes the `Authorization` header of basic authentication, and remembers its secrets.
pub fn basic_login(user: &str, password: &str) -> Result<HeaderValue, Invalid> {
    // With no password, the user is a token.
    let secret = if password.is_empty() { user } else { password };
    remember(secret);
    let encoded = BASE64_STANDARD.encode(format!("{user}:{password}"));
    secret_header(&AUTHORIZATION, &format!("Basic {encoded}"))
}

/// Makes a header value that no library's log shows. If it seems to be a secret, it is also masked
/// when a server echoes it.
pub fn secret_header(name: &HeaderName, value: &str) -> Result<HeaderValue, Invalid> {
    remember_if_secret(name.as_str(), value);
    // A server may echo just the token of `Bearer TOKEN`, or just the value of a cookie.
    for part in value.split([' ', ';', '=']).skip(1) {
        remember_if_secret(name.as_str(), part);
    }
    let mut header = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| {
        Invalid::new(format!(
            "the value of the header {name} has a line break or a control character"
        ))
    })?;
    header.set_sensitive(true);
    Ok(header)
}

/// Returns the pause that `Retry-After` asks for, if it gives one in seconds.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let seconds: u32 = value.trim().parse().ok()?;
    Some(Duration::from_secs(seconds.into()))
}
