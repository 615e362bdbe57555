//! Which type, and which name, from kubectl's three ways of saying it.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::inputs::Inputs;
use crate::manifest::check_name;

#[derive(Clone, PartialEq)]
pub struct Subject {
    pub kind: String,
    /// `None` with a selector.
    pub name: Option<String>,
}

/// A subject as the arguments give it.
pub enum Written {
    /// `TYPE/NAME`.
    Joined(Source),
    /// `TYPE NAME`, or `TYPE` with a selector.
    Apart(Source, Option<Source>),
}

impl Written {
    pub fn all_in(targets: &[Source], selects: bool, inputs: &Inputs) -> Result<Vec<Self>, Invalid> {
        let texts = targets.iter().map(|target| inputs.read(target)).collect::<Result<Vec<_>, _>>()?;
        let any_joined = texts.iter().flatten().any(|text| text.contains('/'));
        match targets {
            [kind] if selects && !any_joined => Ok(vec![Self::Apart(kind.clone(), None)]),
            _ if selects => Err(Invalid::new("give names or a selector, not both")),
            _ if any_joined || texts.iter().all(Option::is_none) => {
                Ok(targets.iter().cloned().map(Self::Joined).collect())
            }
            [kind, names @ ..] if !names.is_empty() => {
                Ok(names.iter().map(|name| Self::Apart(kind.clone(), Some(name.clone()))).collect())
            }
            _ => Err(Invalid::new("a type needs a name, a selector or --all")),
        }
    }

    pub fn name(&self, inputs: &Inputs) -> Result<String, Invalid> {
        let shown = |source: &Source, parser: fn(&str) -> Result<String, Invalid>| {
            Ok(inputs.parse(source, parser)?.unwrap_or_else(|| source.placeholder()))
        };
        match self {
            Self::Joined(both) => {
                shown(both, |text| split(text).map(|(kind, name)| format!("{kind}/{name}")))
            }
            Self::Apart(kind, None) => shown(kind, checked_type),
            Self::Apart(kind, Some(name)) => {
                Ok(format!("{}/{}", shown(kind, checked_type)?, shown(name, checked_name)?))
            }
        }
    }

    pub fn read(&self, inputs: &Inputs) -> Result<Option<Subject>, Invalid> {
        let named = |(kind, name)| Subject { kind, name: Some(name) };
        Ok(match self {
            Self::Joined(both) => inputs.parse(both, split)?.map(named),
            Self::Apart(kind, None) => {
                inputs.parse(kind, checked_type)?.map(|kind| Subject { kind, name: None })
            }
            Self::Apart(kind, Some(name)) => {
                inputs.parse(kind, checked_type)?.zip(inputs.parse(name, checked_name)?).map(named)
            }
        })
    }
}

fn split(text: &str) -> Result<(String, String), Invalid> {
    let (kind, name) = unquoted(text)
        .split_once('/')
        .ok_or_else(|| Invalid::new("write every target as TYPE/NAME, or none"))?;
    Ok((checked_type(kind)?, checked_name(name)?))
}

fn checked_name(text: &str) -> Result<String, Invalid> {
    check_name(unquoted(text))
        .map_err(|problem| problem.hint("a namespace goes after -n, and a pattern needs -l"))
}

fn checked_type(text: &str) -> Result<String, Invalid> {
    let text = unquoted(text);
    if !text.starts_with(|c: char| c.is_ascii_alphabetic())
        || !text.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    {
        return Err(
            Invalid::new("not a valid type").hint("expected one kind, plural, short name or plural.group")
        );
    }
    Ok(text.to_owned())
}
