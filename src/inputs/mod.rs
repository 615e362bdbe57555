//! What a call refers to outside its arguments: variables and files.
//!
//! A parser never reads either by itself. It asks [`Inputs`], which answers at once or not at all:
//!
//! - A variable is answered from the environment that `Inputs` was made with. That is the process's own
//!   for a run, and a container's for the linter.
//! - A `file:` value is unknown at first. [`Reloaded`] reads it at each attempt, and parses again.
//! - A file that is read only once, such as a kubeconfig, is [`Deferred`]. The engine reads it before the
//!   first attempt, where the deadline and signals can end a read that stalls.

mod deferred;
mod reloaded;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

pub use self::deferred::{Deferred, Setup};
pub use self::reloaded::Reloaded;
use crate::base::file::{FileError, Problem};
use crate::base::invalid::Invalid;
use crate::base::source::{FILE_LIMIT, Source};
use crate::base::variable::trimmed;

pub enum Variable {
    Unset,
    Set(OsString),
    /// It may be set, to any value.
    Unknown,
}

pub struct Inputs {
    variables: Rc<dyn Fn(&str) -> Variable>,
    /// The `file:` values that have been read.
    files: HashMap<PathBuf, String>,
    /// Those that were asked for, and have not been.
    unread: RefCell<Vec<PathBuf>>,
    setup: Rc<RefCell<Vec<Setup>>>,
}

impl Inputs {
    pub fn new(variables: impl Fn(&str) -> Variable + 'static) -> Self {
        let variables = Rc::new(variables);
        Self {
            variables,
            files: HashMap::new(),
            unread: RefCell::default(),
            setup: Rc::default(),
        }
    }

    pub fn of_process() -> Self {
        Self::new(|name| std::env::var_os(name).map_or(Variable::Unset, Variable::Set))
    }

    pub fn raw_variable(&self, name: &str) -> Variable {
        (self.variables)(name)
    }

    /// `None` if it is unset, empty or unknown.
    pub fn variable(&self, name: &str) -> Option<String> {
        let Variable::Set(value) = self.raw_variable(name) else {
            return None;
        };
        trimmed(&value)
    }

    /// `None` if the text is not known yet.
    pub fn read(&self, source: &Source) -> Result<Option<String>, Invalid> {
        match source {
            Source::Text(text) => Ok(Some(text.clone())),
            Source::Variable(name) => {
                let problem = |what| Invalid::new(format!("the variable {name} is {what}"));
                match self.raw_variable(name) {
                    Variable::Unset => Err(problem("not set")),
                    Variable::Set(value) if value.to_str().is_none() => Err(problem("not UTF-8")),
                    Variable::Set(value) => {
                        trimmed(&value).map(Some).ok_or_else(|| problem("empty"))
                    }
                    Variable::Unknown => Ok(None),
                }
            }
            Source::File(path) => {
                let text = self.files.get(path).cloned();
                if text.is_none() && !self.unread.borrow().contains(path) {
                    self.unread.borrow_mut().push(path.clone());
                    self.check_size_later(path.clone());
                }
                Ok(text)
            }
        }
    }

    /// `None` also if the option was not given.
    pub fn read_option(&self, source: &Option<Source>) -> Result<Option<String>, Invalid> {
        source.as_ref().map_or(Ok(None), |source| self.read(source))
    }

    /// `None` if the text is not known yet.
    pub fn parse<T>(
        &self,
        source: &Source,
        parser: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Invalid> {
        self.read(source)?.as_deref().map(parser).transpose()
    }

    pub fn knows(&self, source: &Source) -> bool {
        !matches!(self.read(source), Ok(None))
    }

    /// `load` may block. Its error is a usage error. `what` names the file, in case the read stalls.
    pub fn defer<T: Send + Sync + 'static>(
        &self,
        what: impl Into<String>,
        load: impl FnOnce() -> Result<T, Invalid> + Send + 'static,
    ) -> Deferred<T> {
        let deferred = Deferred::new(load);
        self.setup
            .borrow_mut()
            .push(deferred.setup(format!("reading a file, {}", what.into())));
        deferred
    }

    /// For a check that takes long. `doing` completes "still …".
    pub fn check_later(
        &self,
        doing: &str,
        check: impl FnOnce() -> Result<(), Invalid> + Send + 'static,
    ) {
        self.setup
            .borrow_mut()
            .push(Deferred::new(check).setup(doing.into()));
    }

    /// For an argument that is a mistake, and perhaps a secret, unless a file of that name exists.
    pub fn require_file(&self, path: PathBuf, otherwise: Invalid) {
        self.defer("named in an argument", move || {
            if path.exists() {
                Ok(())
            } else {
                Err(otherwise)
            }
        });
    }

    /// All that was deferred, in order.
    pub fn into_setup(self) -> Vec<Setup> {
        self.setup.take()
    }

    fn check_size_later(&self, path: PathBuf) {
        self.defer(path.display().to_string(), move || match path.metadata() {
            Ok(file) if file.len() > FILE_LIMIT => {
                Err(FileError(path, Problem::TooLarge { limit: FILE_LIMIT }).into())
            }
            _ => Ok(()),
        });
    }
}
