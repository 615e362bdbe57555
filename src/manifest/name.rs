//! Objects' names.

use crate::base::invalid::Invalid;

/// A name goes into a path and a field selector, where these characters would change the meaning.
pub fn check_name(name: &str) -> Result<String, Invalid> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || "/%,=!\\${}*?\"'".contains(c);
    if ["", ".", ".."].contains(&name) || name.len() > 253 || name.contains(is_special) {
        return Err(Invalid::new("not a valid Kubernetes name"));
    }
    Ok(name.to_owned())
}

pub fn namespace(text: &str) -> Result<String, &'static str> {
    let is_label = text
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    match check_name(text) {
        Ok(name) if is_label => Ok(name),
        _ => Err("a namespace is lower-case letters, digits and dashes"),
    }
}
