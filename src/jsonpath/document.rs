//! Parsing a body in bounded memory. As a tree, JSON can take a hundred times its length.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const TREE_LIMIT: usize = 20 << 20;
/// serde_json's own limit.
const MAX_DEPTH: usize = 127;
/// Bytes in the tree and in the list of matches, as upper bounds.
const OBJECT_COST: usize = 700;
const VALUE_COST: usize = 160;

#[derive(Debug, PartialEq)]
pub enum DocumentError {
    NotJson,
    /// Says which limit it is over.
    TooLarge(String),
}

/// The value that `names` lead to.
pub fn branch(json: &[u8], names: &[String]) -> Result<Option<Value>, DocumentError> {
    let not_json = |_| DocumentError::NotJson;
    let mut raw: &RawValue =
        serde_json::from_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json))
            .map_err(not_json)?;
    for name in names {
        match raw.deserialize_map(Member(name)) {
            Ok(Some(member)) => raw = member,
            _ => return Ok(None),
        }
    }
    check_size(raw.get()).map_err(DocumentError::TooLarge)?;
    serde_json::from_str(raw.get()).map(Some).map_err(not_json)
}

struct Member<'a>(&'a str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some((name, value)) = members.next_entry::<String, &RawValue>()? {
            if name == self.0 {
                found = Some(value);
            }
        }
        Ok(found)
    }
}

fn check_size(json: &str) -> Result<(), String> {
    // Each match carries its whole path as a string.
    let mut path_lengths = vec![0];
    let (mut cost, mut string_length) = (2 * json.len(), 0);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        let path_length = path_lengths.last().copied().unwrap_or_default();
        match byte {
            b'"' => {
                string_length = 0;
                while let Some(byte) = bytes.next().filter(|byte| *byte != b'"') {
                    string_length += 1 + usize::from(byte == b'\\' && bytes.next().is_some());
                }
            }
            b'{' | b'[' => {
                path_lengths.push(path_length + std::mem::take(&mut string_length) + 8);
                cost += path_length
                    + if byte == b'{' {
                        OBJECT_COST
                    } else {
                        VALUE_COST
                    };
            }
            b'}' | b']' => drop(path_lengths.pop()),
            b',' => cost += path_length + VALUE_COST,
            _ => {}
        }
        if path_lengths.len() > MAX_DEPTH {
            return Err(format!("is nested more than {MAX_DEPTH} deep"));
        }
    }
    if cost > TREE_LIMIT {
        Err(format!(
            "would take over {} MiB to examine",
            TREE_LIMIT >> 20
        ))
    } else {
        Ok(())
    }
}

/// The most that [`branch`] may build from a document of this length.
pub fn max_tree_bytes(length: usize) -> usize {
    length.saturating_mul(OBJECT_COST / 2).min(TREE_LIMIT)
}
