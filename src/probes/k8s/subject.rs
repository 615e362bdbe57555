//! Which types, and which name, from kubectl's three ways of saying it.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::inputs::Inputs;
use crate::manifest::check_name;

#[derive(Clone, PartialEq)]
pub struct Subject {
    /// Only a selector has several.
    pub types: Vec<String>,
    /// `None` with a selector.
    pub name: Option<String>,
}

/// A subject as the arguments give it.
pub enum Written {
    /// `TYPE/NAME`.
    Joined(Source),
    /// `TYPE NAME`.
    Apart(Source, Source),
    /// `TYPE,...` with a selector.
    Selected(Source),
}

impl Written {
    pub fn all_in(
        targets: &[Source],
        selects: bool,
        inputs: &Inputs,
    ) -> Result<Vec<Self>, Invalid> {
        let texts = targets
            .iter()
            .map(|target| inputs.read(target))
            .collect::<Result<Vec<_>, _>>()?;
        let words: Vec<&str> = texts
            .iter()
            .map(|text| text.as_deref().unwrap_or_default())
            .collect();
        if let ["wait" | "get", _, ..] | ["rollout", "status", _, ..] = words[..] {
            return Err(Invalid::new("kubectl's command is not a type")
                .hint("leave it out: waitfor k8s TYPE/NAME"));
        }
        let any_joined = words.iter().any(|text| text.contains('/'));
        let mut lists = targets
            .iter()
            .zip(&words)
            .map(|(target, text)| match text.contains(',') {
                true => unquoted(text)
                    .split(',')
                    .map(|item| Source::Text(item.into()))
                    .collect(),
                false => vec![target.clone()],
            });
        match targets {
            [types] if selects && !any_joined => Ok(vec![Self::Selected(types.clone())]),
            _ if selects => {
                Err(Invalid::new("give names or a selector, not both")
                    .hint("list types as pod,svc"))
            }
            _ if any_joined || texts.iter().all(Option::is_none) => {
                Ok(lists.flatten().map(Self::Joined).collect())
            }
            [_, _, ..] => {
                let (types, names): (_, Vec<_>) =
                    (lists.next().unwrap_or_default(), lists.flatten().collect());
                let of_type = |kind: Source| {
                    names
                        .iter()
                        .map(move |name| Self::Apart(kind.clone(), name.clone()))
                };
                Ok(types.into_iter().flat_map(of_type).collect())
            }
            _ => Err(Invalid::new("a type needs a name, a selector or --all")),
        }
    }

    pub fn name(&self, inputs: &Inputs) -> Result<String, Invalid> {
        let shown = |source: &Source, parser: fn(&str) -> Result<String, Invalid>| {
            Ok(inputs
                .parse(source, parser)?
                .unwrap_or_else(|| source.placeholder()))
        };
        match self {
            Self::Joined(both) => shown(both, |text| {
                split(text).map(|(kind, name)| format!("{kind}/{name}"))
            }),
            Self::Selected(types) => shown(types, |text| Ok(checked_types(text)?.join(","))),
            Self::Apart(kind, name) => Ok(format!(
                "{}/{}",
                shown(kind, checked_type)?,
                shown(name, checked_name)?
            )),
        }
    }

    pub fn read(&self, inputs: &Inputs) -> Result<Option<Subject>, Invalid> {
        let named = |(kind, name)| Subject {
            types: vec![kind],
            name: Some(name),
        };
        Ok(match self {
            Self::Joined(both) => inputs.parse(both, split)?.map(named),
            Self::Selected(types) => inputs
                .parse(types, checked_types)?
                .map(|types| Subject { types, name: None }),
            Self::Apart(kind, name) => inputs
                .parse(kind, checked_type)?
                .zip(inputs.parse(name, checked_name)?)
                .map(named),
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

fn checked_types(text: &str) -> Result<Vec<String>, Invalid> {
    unquoted(text).split(',').map(checked_type).collect()
}

fn checked_type(text: &str) -> Result<String, Invalid> {
    let text = unquoted(text);
    if !text.starts_with(|c: char| c.is_ascii_alphabetic())
        || !text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    {
        return Err(Invalid::new("not a valid type")
            .hint("expected a kind, plural, short name or plural.group"));
    }
    Ok(text.to_owned())
}
