//! What is known of an environment variable.

use std::cell::Cell;
use std::ffi::OsString;
use std::rc::Rc;

/// The state of a variable. A run knows each of its own; the linter, which reads a container's
/// manifest, often does not.
#[derive(Clone)]
pub enum Variable {
    Unset,
    Set(OsString),
    /// It may be set, to any value. Whatever depends on it is left unchecked.
    Unknown,
    /// Its value is unknown, and the caller wants to see what a made-up one would lead to.
    Guessed(Guess),
}

/// A made-up value. It is used where a call names the variable, but not for the many variables that
/// a probe looks at on its own, such as `PGSSLMODE`.
#[derive(Clone)]
pub struct Guess {
    text: &'static str,
    pub declared: Declared,
    was_used: Rc<Cell<bool>>,
}

impl Guess {
    /// `was_used` is set once anything has taken the text, and so may depend on it.
    pub fn new(text: &'static str, declared: Declared, was_used: Rc<Cell<bool>>) -> Self {
        Self {
            text,
            declared,
            was_used,
        }
    }

    pub fn into_text(self) -> String {
        self.was_used.set(true);
        self.text.into()
    }
}

/// Whether a container's manifest gives it a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Declared {
    Yes,
    /// The container takes all the keys of an object that is not in the input.
    Maybe,
    /// Only the image or a webhook could still set it.
    No,
}
