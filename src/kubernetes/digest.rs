//! What a caller makes of each object of an answer. The objects themselves are not kept.
//!
//! The client handles the results as `Any`, so that the binary holds its code once, and not once
//! for each type of result.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{not_understood, too_large};
use crate::base::verdict::Verdict;
use crate::manifest::{Fields, FieldsError};

/// The result of a digest, with its type erased.
pub(super) type AnyOutput = Box<dyn Any + Send>;
type DigestFunction = dyn Fn(&RawValue) -> Result<AnyOutput, Verdict> + Send + Sync;

/// A function that reduces an object to the `T` that its caller keeps.
pub struct Digest<T> {
    pub(super) untyped: UntypedDigest,
    output: PhantomData<fn() -> T>,
}

/// A [`Digest`] whose type of result is erased.
#[derive(Clone)]
pub(super) struct UntypedDigest {
    /// How many bytes `run` may allocate, besides the parsed fields.
    pub memory: usize,
    pub run: Arc<DigestFunction>,
}

impl<T: Send + 'static> Digest<T> {
    /// `run` is called on another thread, and sees only `fields` of the object.
    pub fn new(fields: Fields, run: impl Fn(Value) -> T + Send + Sync + 'static) -> Self {
        Self::of_text(move |json| parse_fields(&fields, json).map(&run))
    }

    /// Declares that the function may allocate this many bytes, which are then reserved for it.
    pub fn needing(mut self, bytes: usize) -> Self {
        self.untyped.memory = bytes;
        self
    }

    /// Makes a digest that gets the object's text, and parses what it needs by itself.
    pub(super) fn of_text(
        run: impl Fn(&RawValue) -> Result<T, Verdict> + Send + Sync + 'static,
    ) -> Self {
        let run = Arc::new(move |json: &RawValue| Ok(Box::new(run(json)?) as AnyOutput));
        Self {
            untyped: UntypedDigest { memory: 0, run },
            output: PhantomData,
        }
    }

    /// Makes a digest whose function, `outer`, may apply this one.
    pub(super) fn wrapped<U: Send + 'static>(
        &self,
        outer: impl Fn(&Self, &RawValue) -> Result<U, Verdict> + Send + Sync + 'static,
    ) -> Digest<U> {
        let inner = self.clone();
        Digest::of_text(move |json| outer(&inner, json)).needing(self.untyped.memory)
    }

    /// Blocks.
    pub(super) fn apply(&self, json: &RawValue) -> Result<T, Verdict> {
        (self.untyped.run)(json).map(typed)
    }
}

impl<T> Clone for Digest<T> {
    fn clone(&self) -> Self {
        Self {
            untyped: self.untyped.clone(),
            output: PhantomData,
        }
    }
}

/// Gives a result its type back. `output` must come from a `Digest<T>`.
pub(super) fn typed<T: 'static>(output: AnyOutput) -> T {
    *output
        .downcast()
        .unwrap_or_else(|_| unreachable!("the output of another digest"))
}

pub(super) fn parse_fields(fields: &Fields, json: &RawValue) -> Result<Value, Verdict> {
    fields.parse(json).map_err(|error| match error {
        FieldsError::NotJson => not_understood(),
        FieldsError::TooLarge(problem) => too_large(&problem),
    })
}
