//! Checking the names of objects and namespaces.

use crate::base::invalid::Invalid;

/// No valid name is longer.
pub const MAX_NAME_BYTES: usize = 253;
/// A name goes into a path and a field selector, where these would change the meaning.
const SPECIAL_CHARACTERS: &str = "/%,=!\\${}*?\"'";

/// Returns the name, if it is safe to put in a request to the API server.
pub fn check_name(name: &str) -> Result<String, Invalid> {
    let is_special =
        |c: char| c.is_whitespace() || c.is_control() || SPECIAL_CHARACTERS.contains(c);
    if ["", ".", ".."].contains(&name) || name.len() > MAX_NAME_BYTES || name.contains(is_special) {
        return Err(Invalid::new("not a valid Kubernetes name"));
    }
    Ok(name.to_owned())
}

/// Parses the value of a `--namespace` flag.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    let is_label = text
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    match check_name(text) {
        Ok(name) if is_label => Ok(name),
        _ => Err("a namespace is lower-case letters, digits and dashes"),
    }
}
