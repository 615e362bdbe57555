//! The `OP VALUE` of an expression, and whether a JSON value passes it.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use serde_json::Value;

use crate::base::pattern::Pattern;
use crate::base::text::unquoted;

/// An operator comes before any that is its own first character.
const OPERATORS: [&str; 8] = ["==", "!=", ">=", "<=", "=~", "=", ">", "<"];
const UNKNOWN_OPERATOR: &str = "the operator must be =, !=, >=, <=, >, < or =~";
const MISTYPED_OPERATOR: &str = "the operator is mistyped or lacks its value; \
                                 put quotes around a value that starts with = or ~";

/// What an expression asks of the values at its path.
#[derive(Clone)]
pub enum Comparison {
    /// The expression has no operator, so the value must not be null, false or empty.
    IsSet,
    Equals(String),
    Differs(String),
    /// The value must be a number that stands to `bound` in one of the `passing` orders.
    Orders {
        bound: String,
        passing: &'static [Ordering],
    },
    Matches(Pattern),
}

impl Comparison {
    /// `text` is all that follows the path, which may be nothing.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Ok(Self::IsSet);
        }
        let mut operators = OPERATORS.into_iter();
        let operator = operators
            .find(|operator| text.starts_with(operator))
            .ok_or(UNKNOWN_OPERATOR)?;
        let operand = text[operator.len()..].trim();
        let value = unquoted(operand);
        if operand.starts_with(['=', '~']) || (operator == "=~" && value.is_empty()) {
            return Err(MISTYPED_OPERATOR.into());
        }
        match operator {
            "=~" => Ok(Self::Matches(value.parse()?)),
            "!=" => Ok(Self::Differs(value.into())),
            ">=" => Self::orders(value, &[Greater, Equal]),
            "<=" => Self::orders(value, &[Less, Equal]),
            ">" => Self::orders(value, &[Greater]),
            "<" => Self::orders(value, &[Less]),
            _ => Ok(Self::Equals(value.into())),
        }
    }

    fn orders(bound: &str, passing: &'static [Ordering]) -> Result<Self, String> {
        if finite_number(bound).is_none() {
            return Err("after <, <=, > or >= there must be a number".into());
        }
        let bound = bound.to_owned();
        Ok(Self::Orders { bound, passing })
    }

    pub fn passes(&self, found: &Value) -> bool {
        match self {
            Self::IsSet => is_set(found),
            Self::Equals(wanted) => equals(found, wanted),
            Self::Differs(unwanted) => !equals(found, unwanted),
            Self::Orders { bound, passing } => {
                let order = compare_numbers(&as_text(found), bound);
                order.is_some_and(|order| passing.contains(&order))
            }
            Self::Matches(pattern) => pattern.is_match(as_text(found).as_bytes()),
        }
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
        Value::Bool(true) | Value::Number(_) => true,
    }
}

/// Only a JSON number is compared as a number: the string "1.10" does not equal 1.1.
fn equals(found: &Value, wanted: &str) -> bool {
    let text = as_text(found);
    text == wanted || (found.is_number() && compare_numbers(&text, wanted) == Some(Equal))
}

/// A string without its quotes, and any other value as JSON.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Integers are compared exactly, since a float cannot tell large ones apart.
fn compare_numbers(left: &str, right: &str) -> Option<Ordering> {
    match (left.parse::<i128>(), right.parse::<i128>()) {
        (Ok(left), Ok(right)) => Some(left.cmp(&right)),
        _ => finite_number(left)?.partial_cmp(&finite_number(right)?),
    }
}

fn finite_number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
