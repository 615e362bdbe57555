//! Building only the parts of an object that a check reads. As a tree, JSON can take a hundred times its length.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

const TREE_LIMIT: usize = 32 << 20;
/// Bytes in the tree: the first node of a map, and a value with its name and its share of a node or list.
const OBJECT_COST: usize = 640;
const VALUE_COST: usize = 96;
/// Reached by `{"":{"":…`.
const MAX_COST_PER_BYTE: usize = 160;

#[derive(Clone)]
pub enum Fields {
    All,
    Only(BTreeMap<String, Fields>),
}

#[derive(Debug, PartialEq)]
pub enum FieldsError {
    NotJson,
    /// Says which limit it is over.
    TooLarge(String),
}

impl Fields {
    /// Each path is dotted, as in `status.phase`.
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a str>) -> Self {
        let mut fields = Self::Only(BTreeMap::new());
        paths
            .into_iter()
            .for_each(|path| fields.add(path.split('.')));
        fields
    }

    /// Adds all that is under this path.
    pub fn add(&mut self, path: impl IntoIterator<Item = impl Into<String>>) {
        let mut fields = self;
        for name in path {
            let Self::Only(members) = fields else { return };
            fields = members.entry(name.into()).or_insert_with(|| Self::of([]));
        }
        *fields = Self::All;
    }

    /// The same fields of the object that is the member `name`.
    pub fn under(self, name: &str) -> Self {
        Self::Only(BTreeMap::from([(name.to_owned(), self)]))
    }

    /// The most memory that [`Self::parse`] takes for a text of this length.
    pub fn max_memory(length: usize) -> usize {
        length.saturating_mul(MAX_COST_PER_BYTE).min(TREE_LIMIT)
    }

    pub fn parse(&self, json: &RawValue) -> Result<Value, FieldsError> {
        self.build(json, &mut 0)
    }

    fn build(&self, json: &RawValue, cost: &mut usize) -> Result<Value, FieldsError> {
        match self {
            Self::Only(wanted) if json.get().starts_with('{') => {
                let found = json
                    .deserialize_map(Members(wanted))
                    .map_err(|_| FieldsError::NotJson)?;
                let member = |(name, json): (String, _)| {
                    Ok((name.clone(), wanted[&name].build(json, cost)?))
                };
                found
                    .into_iter()
                    .map(member)
                    .collect::<Result<Map<_, _>, _>>()
                    .map(Value::Object)
            }
            Self::Only(_) => Ok(Value::Null),
            Self::All => {
                *cost += tree_cost(json.get());
                if *cost > TREE_LIMIT {
                    let limit = TREE_LIMIT >> 20;
                    return Err(FieldsError::TooLarge(format!(
                        "would take over {limit} MiB to examine"
                    )));
                }
                serde_json::from_str(json.get()).map_err(|error| {
                    if error.to_string().starts_with("recursion limit") {
                        FieldsError::TooLarge("is nested more than 127 deep".into())
                    } else {
                        FieldsError::NotJson
                    }
                })
            }
        }
    }
}

struct Members<'a>(&'a BTreeMap<String, Fields>);

impl<'de> Visitor<'de> for Members<'_> {
    type Value = BTreeMap<String, &'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut found = BTreeMap::new();
        while let Some((name, value)) = members.next_entry::<String, &RawValue>()? {
            if self.0.contains_key(&name) {
                found.insert(name, value);
            }
        }
        Ok(found)
    }
}

fn tree_cost(json: &str) -> usize {
    let (mut cost, mut rest) = (json.len(), json.as_bytes());
    while let Some((byte, after)) = rest.split_first() {
        rest = after;
        match byte {
            b'"' => {
                while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
                    let is_end = rest[at] == b'"';
                    rest = rest
                        .get(at + if is_end { 1 } else { 2 }..)
                        .unwrap_or_default();
                    if is_end {
                        break;
                    }
                }
            }
            b'{' if !rest.starts_with(b"}") => cost += OBJECT_COST + VALUE_COST,
            b'[' => cost += VALUE_COST * 3 / 2,
            b',' => cost += VALUE_COST,
            _ => {}
        }
    }
    cost
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(fields: &Fields, json: &str) -> Result<Value, FieldsError> {
        fields.parse(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn only_the_named_fields_are_built() {
        let json = r#"{"a": {"b": [1], "c": 2}, "d": {"e": 3, "f": 4}, "g": 5, "h": 6}"#;
        let fields = Fields::of(["a.b", "d.e", "d", "d.f", "g.none", "none"]);
        assert_eq!(
            parse(&fields, json),
            Ok(json!({"a": {"b": [1]}, "d": {"e": 3, "f": 4}, "g": null}))
        );
    }

    #[test]
    fn a_limit_applies_only_to_what_is_built() {
        let (dense, deep) = (
            r#"{"a":1},"#.repeat(50_000),
            "[".repeat(200) + &"]".repeat(200),
        );
        let json = format!(
            r#"{{"dense": [{dense}0], "deep": {deep}, "text": {}}}"#,
            json!(dense)
        );
        assert_eq!(
            parse(&Fields::of(["text"]), &json),
            Ok(json!({"text": dense}))
        );
        for (name, limit) in [
            ("dense", "would take over 32 MiB to examine"),
            ("deep", "is nested more than 127 deep"),
        ] {
            assert_eq!(
                parse(&Fields::of([name]), &json),
                Err(FieldsError::TooLarge(limit.into()))
            );
        }
    }
}
