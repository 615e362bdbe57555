//! The syntax of `${NAME}` and `${NAME:-default}`.

use crate::base::invalid::Invalid;

const MAX_DEPTH: usize = 8;

#[derive(Debug, PartialEq)]
pub enum Part {
    Text(String),
    Variable {
        name: String,
        default: Option<Vec<Part>>,
    },
}

pub fn parse(mut text: &str) -> Result<Vec<Part>, Invalid> {
    parts(&mut text, 0)
}

/// Inside a default, it stops after the brace that closes it.
fn parts(rest: &mut &str, depth: usize) -> Result<Vec<Part>, Invalid> {
    if depth > MAX_DEPTH {
        return Err(Invalid::new(format!(
            "defaults are nested more than {MAX_DEPTH} deep"
        )));
    }
    let (mut parts, mut text) = (Vec::new(), String::new());
    loop {
        let is_over = if depth == 0 {
            rest.is_empty()
        } else {
            take(rest, "}")
        };
        if is_over {
            parts.push(Part::Text(text));
            return Ok(parts);
        } else if take(rest, "$${") {
            text += "${";
        } else if take(rest, "${") {
            parts.extend([
                Part::Text(std::mem::take(&mut text)),
                variable(rest, depth)?,
            ]);
        } else {
            let mut characters = rest.chars();
            text.push(characters.next().ok_or_else(malformed)?);
            *rest = characters.as_str();
        }
    }
}

fn variable(rest: &mut &str, depth: usize) -> Result<Part, Invalid> {
    let end = rest
        .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .unwrap_or(rest.len());
    let name;
    (name, *rest) = rest.split_at(end);
    let default = if take(rest, ":-") {
        Some(parts(rest, depth + 1)?)
    } else {
        None
    };
    let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
    if !is_name || default.is_none() && !take(rest, "}") {
        return Err(malformed());
    }
    Ok(Part::Variable {
        name: name.into(),
        default,
    })
}

fn take(rest: &mut &str, prefix: &str) -> bool {
    rest.strip_prefix(prefix)
        .map(|after| *rest = after)
        .is_some()
}

fn malformed() -> Invalid {
    Invalid::new("expected ${NAME} or ${NAME:-default}").hint("write $${ for a plain ${")
}
