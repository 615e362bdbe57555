//! The linter handles a container's words as templates, in Kubernetes' own syntax: `$(NAME)` stands
//! for a variable, and [`UNKNOWN`] for text that cannot be known. A template holds no variable's
//! value, so it cannot hold a secret from one.

/// Stands for text that is known only when the container runs. No manifest holds this character.
pub const UNKNOWN: char = '\u{1a}';

/// The name, if the whole template is one reference.
pub fn sole_reference(template: &str) -> Option<&str> {
    let name = template.strip_prefix("$(")?.strip_suffix(')')?;
    name.chars().all(is_name_character).then_some(name)
}

/// Replaces each `$(NAME)` for which `value_of` has a value. `$$` is an escaped `$`.
pub fn replace_references(
    mut template: &str,
    mut value_of: impl FnMut(&str) -> Option<String>,
) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = template.split_once('$') {
        text += before;
        if let Some((name, after)) = split_reference(rest)
            && let Some(value) = value_of(name)
        {
            text += &value;
            template = after;
        } else {
            text.push('$');
            template = rest.strip_prefix('$').unwrap_or(rest);
        }
    }
    text + template
}

/// The name in the `(NAME)` that the text starts with, and the text after that.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_prefix('(')?;
    let (name, after) = inside.split_at(inside.find(|c| !is_name_character(c))?);
    Some((name, after.strip_prefix(')')?))
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}
