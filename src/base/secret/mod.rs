//! Text that must never be printed.

mod escapes;
mod guess;
mod mask;

pub use self::guess::{is_sensitive_name, looks_like_secret};
pub use self::mask::{EXAMINED_BYTES, Secrets, mask, mask_url_passwords, remember};

/// Has no `Display` and no `Debug`, so it cannot reach a message by accident.
#[derive(Clone, PartialEq)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        remember(&text);
        Self(text)
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// For a value that may or may not be a secret, such as one in a URL's query.
pub fn remember_if_secret(name: &str, value: &str) {
    if is_sensitive_name(name) || looks_like_secret(value) {
        remember(value);
    }
}
