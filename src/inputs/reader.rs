//! Answering a parser's questions about variables and files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::deferred::{Deferred, Setup};
use super::variable::{Declared, Variable};
use crate::base::file::{FileError, Problem};
use crate::base::invalid::Invalid;
use crate::base::source::{FILE_LIMIT, Source};
use crate::base::variable::trimmed;

/// The variables and files of one call. It never blocks: what would have to be read is noted for
/// later.
pub struct Inputs {
    variables: Rc<dyn Fn(&str) -> Variable>,
    /// The `file:` values that have been read.
    files: HashMap<PathBuf, String>,
    /// The `file:` values that were asked for, and have not been read.
    unread: RefCell<Vec<PathBuf>>,
    setup: Rc<RefCell<Vec<Setup>>>,
}

impl Inputs {
    pub fn new(variables: impl Fn(&str) -> Variable + 'static) -> Self {
        Self {
            variables: Rc::new(variables),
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

    /// A variable that a probe looks at on its own. `None` if it is unset, empty or not known.
    pub fn variable(&self, name: &str) -> Option<String> {
        match self.raw_variable(name) {
            Variable::Set(value) => trimmed(&value),
            _ => None,
        }
    }

    /// As [`Self::variable`], for one that names the server, such as `PGHOST`. If it may be set,
    /// the guess is given, so that the probe does not seem to fall back to another server.
    pub fn server_variable(&self, name: &str) -> Option<String> {
        match self.raw_variable(name) {
            Variable::Guessed(guess) if guess.declared != Declared::No => Some(guess.into_text()),
            _ => self.variable(name),
        }
    }

    /// Whether it is surely set, to a value that may not be known.
    pub fn is_set(&self, name: &str) -> bool {
        match self.raw_variable(name) {
            Variable::Set(_) => true,
            Variable::Guessed(guess) => guess.declared == Declared::Yes,
            Variable::Unset | Variable::Unknown => false,
        }
    }

    /// The text of an argument. `None` if it is not known yet.
    pub fn read(&self, source: &Source) -> Result<Option<String>, Invalid> {
        match source {
            Source::Text(text) => Ok(Some(text.clone())),
            Source::Variable(name) => self.read_variable(name),
            Source::File(path) => Ok(self.read_file(path)),
        }
    }

    /// As [`Self::read`], and `None` also if the option was not given.
    pub fn read_option(&self, source: &Option<Source>) -> Result<Option<String>, Invalid> {
        source.as_ref().map_or(Ok(None), |source| self.read(source))
    }

    /// Reads an argument and parses it. `None` if its text is not known yet.
    pub fn parse<T>(
        &self,
        source: &Source,
        parser: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Invalid> {
        self.read(source)?.as_deref().map(parser).transpose()
    }

    /// Whether the text of an argument, or its error, is known already.
    pub fn knows(&self, source: &Source) -> bool {
        !matches!(self.read(source), Ok(None))
    }

    /// Leaves `load`, which may block, until just before the first attempt. Its error is a usage
    /// error. `what` names the file, in case the read stalls.
    pub fn defer<T: Send + Sync + 'static>(
        &self,
        what: impl Into<String>,
        load: impl FnOnce() -> Result<T, Invalid> + Send + 'static,
    ) -> Deferred<T> {
        let deferred = Deferred::new(load);
        let setup = deferred.setup(format!("reading a file, {}", what.into()));
        self.setup.borrow_mut().push(setup);
        deferred
    }

    /// As [`Self::defer`], for a check that takes long. `doing` completes "still …".
    pub fn check_later(
        &self,
        doing: &str,
        check: impl FnOnce() -> Result<(), Invalid> + Send + 'static,
    ) {
        let setup = Deferred::new(check).setup(doing.into());
        self.setup.borrow_mut().push(setup);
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
    pub fn take_setup(&self) -> Vec<Setup> {
        self.setup.take()
    }

    /// The same inputs, with a list of their own of the files that are asked for.
    pub(super) fn tracking_files(&self) -> Self {
        Self {
            variables: self.variables.clone(),
            files: self.files.clone(),
            unread: RefCell::default(),
            setup: self.setup.clone(),
        }
    }

    pub(super) fn into_unread_files(self) -> Vec<PathBuf> {
        self.unread.take()
    }

    pub(super) fn add_file(&mut self, path: PathBuf, text: String) {
        self.files.insert(path, text);
    }

    fn read_variable(&self, name: &str) -> Result<Option<String>, Invalid> {
        let problem = |what| Invalid::new(format!("the variable {name} is {what}"));
        match self.raw_variable(name) {
            Variable::Unset => Err(problem("not set")),
            Variable::Set(value) if value.to_str().is_none() => Err(problem("not UTF-8")),
            Variable::Set(value) => trimmed(&value).map(Some).ok_or_else(|| problem("empty")),
            Variable::Unknown => Ok(None),
            Variable::Guessed(guess) => Ok(Some(guess.into_text())),
        }
    }

    fn read_file(&self, path: &Path) -> Option<String> {
        let text = self.files.get(path).cloned();
        let is_noted = self.unread.borrow().iter().any(|noted| noted == path);
        if text.is_none() && !is_noted {
            self.unread.borrow_mut().push(path.into());
            self.check_size_later(path.into());
        }
        text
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
