//! Reading a value that may have been written with or without quotes.

use serde_json::Value;

/// The text of a string, or of a number or a boolean that was meant as one and lacks its quotes.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => String::new(),
    }
}

/// The number that a value holds or spells out, without any fraction.
pub fn integer(value: &Value) -> Option<i64> {
    value
        .as_i64()
        .or_else(|| value.as_f64().map(|number| number as i64))
        .or_else(|| value.as_str()?.parse().ok())
}
