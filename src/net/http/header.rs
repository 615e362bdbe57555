//! Header values.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};

use crate::base::invalid::Invalid;
use crate::base::secret::{remember, remember_if_secret};

pub fn basic_login(user: &str, password: &str) -> Result<HeaderValue, Invalid> {
    // With no password, the user is a token.
    remember(if password.is_empty() { user } else { password });
    secret_header(
        &AUTHORIZATION,
        &format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("{user}:{password}"))
        ),
    )
}

/// A value that no log of a library shows, and that is masked if a server echoes it.
pub fn secret_header(name: &HeaderName, value: &str) -> Result<HeaderValue, Invalid> {
    remember_if_secret(name.as_str(), value);
    value
        .split([' ', ';', '='])
        .skip(1)
        .for_each(|part| remember_if_secret(name.as_str(), part));
    let mut header = HeaderValue::from_bytes(value.trim().as_bytes()).map_err(|_| {
        Invalid::new(format!(
            "the value of the header {name} has a line break or a control character"
        ))
    })?;
    header.set_sensitive(true);
    Ok(header)
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds: u32 = headers
        .get(RETRY_AFTER)?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()?;
    Some(Duration::from_secs(seconds.into()))
}
