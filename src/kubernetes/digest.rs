//! What a caller makes of each object of an answer. The objects themselves are not kept.
//!
//! The client handles the results as `Any`, so that the binary holds its code once and not for each type.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

use crate::manifest::Fields;

pub type Output = Box<dyn Any + Send>;

pub struct Digest<T> {
    pub(super) untyped: Untyped,
    output: PhantomData<fn() -> T>,
}

#[derive(Clone)]
pub struct Untyped {
    pub fields: Fields,
    /// What `run` may allocate besides.
    pub memory: usize,
    pub run: Arc<dyn Fn(Value) -> Output + Send + Sync>,
}

impl<T: Send + 'static> Digest<T> {
    /// `run` gets only `fields`, on another thread.
    pub fn new(fields: Fields, run: impl Fn(Value) -> T + Send + Sync + 'static) -> Self {
        let run = Arc::new(move |object| Box::new(run(object)) as Output);
        Self {
            untyped: Untyped {
                fields,
                memory: 0,
                run,
            },
            output: PhantomData,
        }
    }

    /// For a `run` that may allocate much.
    pub fn needing(mut self, bytes: usize) -> Self {
        self.untyped.memory = bytes;
        self
    }
}

/// `output` must come from a `Digest<T>`.
pub fn typed<T: 'static>(output: Output) -> T {
    *output
        .downcast()
        .unwrap_or_else(|_| unreachable!("the output of another digest"))
}
