//! Files that are read once, before the first attempt.

use std::sync::{Arc, LazyLock};

use crate::base::invalid::Invalid;

type Loader<T> = Box<dyn FnOnce() -> Result<T, Invalid> + Send>;

/// A value that is loaded once, by the engine, before the first attempt.
pub struct Deferred<T>(Arc<LazyLock<Result<T, Invalid>, Loader<T>>>);

/// The work that loads one [`Deferred`].
#[derive(Clone)]
pub struct Setup {
    /// What to say if it stalls, such as "reading a file, the kubeconfig".
    pub doing: String,
    /// Does the work, and may block.
    pub run: Arc<dyn Fn() -> Result<(), Invalid> + Send + Sync>,
}

impl<T: Send + Sync + 'static> Deferred<T> {
    pub(super) fn new(load: impl FnOnce() -> Result<T, Invalid> + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(load))))
    }

    pub(super) fn setup(&self, doing: String) -> Setup {
        let same = self.clone();
        Setup {
            doing,
            run: Arc::new(move || same.get().map(drop)),
        }
    }

    /// The value. In an attempt this neither blocks nor fails, since the engine has run its setup.
    pub fn get(&self) -> Result<&T, Invalid> {
        self.0.as_ref().as_ref().map_err(Clone::clone)
    }
}

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
