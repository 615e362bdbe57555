//! A container's variables, as far as the input tells them.
//!
//! The linter handles a container's words as templates, in Kubernetes' own syntax: `$(NAME)` stands for a
//! variable, and [`UNKNOWN`] for text that cannot be known. A template holds no variable's value.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::kinds::{CONFIG_MAP, Kind, SECRET};
use super::resource::{Id, Resource, Resources, scalar};
use crate::base::secret::is_sensitive_name;
use crate::manifest::Object;

pub const UNKNOWN: char = '\u{1a}';
/// What a parser is given for unknown text. It passes for a host, a port, a name or a duration.
pub const STAND_IN: &str = "64713";
/// What references may make of one value. Each could double the last.
pub const MAX_VALUE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Secrets {
    /// They are unknown, so the result may be printed.
    Hidden,
    Read,
}

pub struct Environment<'a> {
    /// From `env`: each value with secrets hidden, and with them read.
    own: HashMap<String, [String; 2]>,
    /// From `envFrom`: a prefix, and the object if it is in the input.
    sources: Vec<(&'a str, Option<&'a Resource<'a>>)>,
}

impl<'a> Environment<'a> {
    pub fn new(container: Object<'a>, namespace: &str, resources: &'a Resources<'a>) -> Self {
        let find = |kind: Kind<'a>, reference: &Value| {
            resources.get(&Id::new(kind, namespace, reference["name"].as_str()?))
        };
        let source = |entry: &'a Value| {
            let object = find(CONFIG_MAP, &entry["configMapRef"])
                .or_else(|| find(SECRET, &entry["secretRef"]));
            (entry["prefix"].as_str().unwrap_or_default(), object)
        };
        let mut this = Self {
            own: HashMap::new(),
            sources: container.list("envFrom").iter().map(source).collect(),
        };
        for entry in container.list("env") {
            let (name, from) = (Object::new(entry).text("name"), &entry["valueFrom"]);
            let value = |secrets| {
                let key_of = |kind, reference: &Value| {
                    data(find(kind, reference)?, reference["key"].as_str()?, secrets)
                };
                let value = if secrets == Secrets::Hidden && is_sensitive_name(name) {
                    None
                } else if from.is_null() {
                    Some(this.expand(&scalar(&entry["value"]), secrets))
                } else if from["fieldRef"]["fieldPath"] == "metadata.namespace" {
                    Some(namespace.to_owned())
                } else {
                    key_of(CONFIG_MAP, &from["configMapKeyRef"])
                        .or_else(|| key_of(SECRET, &from["secretKeyRef"]))
                };
                value
                    .filter(|value| value.len() <= MAX_VALUE_BYTES)
                    .unwrap_or(UNKNOWN.into())
            };
            let values = [value(Secrets::Hidden), value(Secrets::Read)];
            this.own.insert(name.into(), values);
        }
        this
    }

    /// For variables that the container's script sets.
    pub fn make_unknown(&mut self, names: &[String]) {
        self.own.extend(
            names
                .iter()
                .map(|name| (name.clone(), [UNKNOWN.into(), UNKNOWN.into()])),
        );
    }

    /// `None` if the manifests surely do not define it. The image or the cluster still may.
    pub fn get(&self, name: &str, secrets: Secrets) -> Option<String> {
        if let Some(values) = self.own.get(name) {
            return Some(values[secrets as usize].clone());
        }
        self.sources.iter().rev().find_map(|&(prefix, source)| {
            let key = name.strip_prefix(prefix)?;
            match source {
                Some(source) if !keys_of(source).any(|keys| keys.contains_key(key)) => None,
                Some(_) if secrets == Secrets::Hidden && is_sensitive_name(name) => {
                    Some(UNKNOWN.into())
                }
                _ => Some(
                    source
                        .and_then(|source| data(source, key, secrets))
                        .unwrap_or(UNKNOWN.into()),
                ),
            }
        })
    }

    pub fn may_define(&self, name: &str) -> bool {
        self.get(name, Secrets::Hidden).is_some()
    }

    /// The variables that the input surely defines.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let imported = self.sources.iter().flat_map(|&(prefix, source)| {
            source
                .into_iter()
                .flat_map(keys_of)
                .flatten()
                .map(move |(key, _)| format!("{prefix}{key}"))
        });
        self.own.keys().cloned().chain(imported)
    }

    /// A reference that the manifests do not define is unknown: a Service's link may define it.
    pub fn expand(&self, template: &str, secrets: Secrets) -> String {
        let mut room = MAX_VALUE_BYTES;
        replace_references(template, |name| {
            let value = self.get(name, secrets).filter(|value| value.len() <= room);
            room -= value.as_ref().map_or(0, String::len);
            Some(value.unwrap_or(UNKNOWN.into()))
        })
    }

    /// Kubernetes expands `$(NAME)` before a shell sees it. Any other `$(…)` is the shell's.
    pub fn for_shell(&self, script: &str) -> String {
        replace_references(script, |name| {
            let is_variable = self.own.contains_key(name)
                || (!name.contains(char::is_lowercase) && self.may_define(name));
            is_variable.then(|| format!("${{{name}}}"))
        })
    }
}

/// The name, if the whole template is one reference.
pub fn sole_reference(template: &str) -> Option<&str> {
    template
        .strip_prefix("$(")?
        .strip_suffix(')')
        .filter(|name| name.chars().all(is_name_character))
}

/// `$$` is an escaped `$`. A reference stays as it is where `value_of` gives `None`.
pub fn replace_references(
    mut template: &str,
    mut value_of: impl FnMut(&str) -> Option<String>,
) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = template.split_once('$') {
        text += before;
        let reference = rest.strip_prefix('(').and_then(|inside| {
            let (name, after) = inside.split_at(inside.find(|c| !is_name_character(c))?);
            Some((after.strip_prefix(')')?, value_of(name)?))
        });
        let (after, value) =
            reference.unwrap_or_else(|| (rest.strip_prefix('$').unwrap_or(rest), "$".into()));
        text += &value;
        template = after;
    }
    text + template
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

fn keys_of<'a>(
    source: &Resource<'a>,
) -> impl Iterator<Item = &'a serde_json::Map<String, Value>> + use<'a> {
    let json = source.object.json;
    ["data", "stringData"]
        .into_iter()
        .filter_map(move |field| json[field].as_object())
}

fn data(source: &Resource<'_>, key: &str, secrets: Secrets) -> Option<String> {
    let text = |field: &str| {
        source.object.json[field][key]
            .as_str()
            .filter(|text| text.len() <= MAX_VALUE_BYTES)
    };
    match (source.kind() == SECRET, secrets) {
        (false, _) => text("data").map(String::from),
        (true, Secrets::Hidden) => None,
        (true, Secrets::Read) => text("stringData")
            .map(String::from)
            .or_else(|| String::from_utf8(BASE64_STANDARD.decode(text("data")?).ok()?).ok()),
    }
}
