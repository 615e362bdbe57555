//! Parsing a body in bounded memory. As a tree, JSON can take a hundred times its length.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The most memory that a branch may take, together with a path's matches in it.
const TREE_LIMIT: usize = 20 << 20;
/// The deepest nesting that serde_json accepts.
const MAX_DEPTH: usize = 127;
/// The most bytes that an object takes, in the tree and in the list of matches.
const OBJECT_COST: usize = 700;
/// The same for any other value.
const VALUE_COST: usize = 160;
/// What a level adds to the path of a match besides its name: brackets, and quotes or an index.
const PATH_SEGMENT_COST: usize = 8;

/// The reason why a body could not be examined.
#[derive(Debug, PartialEq)]
pub enum DocumentError {
    NotJson,
    /// Says which limit it is over.
    TooLarge(String),
}

/// Builds the value that `names` lead to, if there is one, and no other part of the document.
pub fn branch(json: &[u8], names: &[String]) -> Result<Option<Value>, DocumentError> {
    let not_json = |_| DocumentError::NotJson;
    let json = json.strip_prefix(BYTE_ORDER_MARK).unwrap_or(json);
    let mut raw: &RawValue = serde_json::from_slice(json).map_err(not_json)?;
    for name in names {
        match raw.deserialize_map(NamedMember(name)) {
            Ok(Some(member)) => raw = member,
            _ => return Ok(None),
        }
    }
    check_size(raw.get()).map_err(DocumentError::TooLarge)?;
    serde_json::from_str(raw.get()).map(Some).map_err(not_json)
}

/// The most memory that [`branch`] may take for a document of this length.
pub fn max_tree_bytes(length: usize) -> usize {
    // The shortest object, `{}`, has two bytes.
    length.saturating_mul(OBJECT_COST / 2).min(TREE_LIMIT)
}

/// Picks the member with this name out of a JSON object, as text.
struct NamedMember<'a>(&'a str);

impl<'de> Visitor<'de> for NamedMember<'_> {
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

/// Estimates the memory that the JSON would take, without building it. The library keeps the whole
/// path of each match as a string, so a value costs more the deeper it is.
fn check_size(json: &str) -> Result<(), String> {
    let mut cost = 2 * json.len();
    // The length of the path to each list and object that is open.
    let mut path_lengths = vec![0];
    // The length of the last string, which names the list or object that follows it.
    let mut name_length = 0;
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        let path_length = path_lengths.last().copied().unwrap_or_default();
        match byte {
            b'"' => name_length = skip_string(&mut bytes),
            b'{' | b'[' => {
                let own_cost = if byte == b'{' {
                    OBJECT_COST
                } else {
                    VALUE_COST
                };
                cost += path_length + own_cost;
                path_lengths.push(path_length + name_length + PATH_SEGMENT_COST);
                name_length = 0;
            }
            b'}' | b']' => {
                path_lengths.pop();
            }
            b',' => cost += path_length + VALUE_COST,
            _ => {}
        }
        if path_lengths.len() > MAX_DEPTH {
            return Err(format!("is nested more than {MAX_DEPTH} deep"));
        }
    }
    if cost > TREE_LIMIT {
        let mebibytes = TREE_LIMIT >> 20;
        return Err(format!("would take over {mebibytes} MiB to examine"));
    }
    Ok(())
}

/// Reads up to and including a string's closing quote, and returns the length before that.
fn skip_string(bytes: &mut impl Iterator<Item = u8>) -> usize {
    let mut length = 0;
    let mut is_escaped = false;
    for byte in bytes {
        if byte == b'"' && !is_escaped {
            break;
        }
        is_escaped = byte == b'\\' && !is_escaped;
        length += 1;
    }
    length
}
