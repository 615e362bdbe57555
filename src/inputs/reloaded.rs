//! Settings that may come from `file:` values.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::Inputs;
use crate::base::invalid::Invalid;
use crate::base::source::{Source, read_file};
use crate::base::verdict::Verdict;
use crate::system::blocking;

const LARGE_FILE: u64 = 32 << 10;
/// Parsing makes several copies, which hundreds of attempts must not hold at once.
static ONE_LARGE_FILE: Mutex<()> = Mutex::new(());

type Parser<T> = dyn Fn(&Inputs) -> Result<Option<T>, Invalid> + Send + Sync;

/// Parsed once. If a part is in a file they are parsed again at each attempt, since a mounted Secret can
/// appear late or change.
pub struct Reloaded<T> {
    first: Option<Arc<T>>,
    files: Vec<PathBuf>,
    parser: Arc<Parser<T>>,
}

impl<T: Send + Sync + 'static> Reloaded<T> {
    /// `parser` checks all that is known, and returns `None` if that does not say where the target is. It
    /// must ask for every source that it has, even then.
    pub fn new(
        inputs: &Inputs,
        parser: impl Fn(&Inputs) -> Result<Option<T>, Invalid> + Send + Sync + 'static,
    ) -> Result<Self, Invalid> {
        let own = Inputs {
            variables: inputs.variables.clone(),
            files: inputs.files.clone(),
            unread: RefCell::default(),
            setup: inputs.setup.clone(),
        };
        let first = parser(&own)?.map(Arc::new);
        Ok(Self {
            first,
            files: own.unread.take(),
            parser: Arc::new(parser),
        })
    }

    /// As far as they are known without the files.
    pub fn preview(&self) -> Option<&T> {
        self.first.as_deref()
    }

    /// The name of a target that is given as `source`.
    pub fn name(&self, source: &Source, name: impl FnOnce(&T) -> String) -> String {
        self.preview().map_or_else(|| source.placeholder(), name)
    }

    pub async fn get(&self) -> Result<Arc<T>, Verdict> {
        if let (Some(settings), []) = (&self.first, self.files.as_slice()) {
            return Ok(settings.clone());
        }
        let (files, parser) = (self.files.clone(), self.parser.clone());
        blocking(move || {
            let mut inputs = Inputs::of_process();
            let is_large =
                |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() > LARGE_FILE);
            let _turn = files.iter().any(is_large).then(|| ONE_LARGE_FILE.lock());
            for path in files {
                inputs.files.insert(path.clone(), read_file(&path)?);
            }
            Ok(Arc::new(parser(&inputs)?.ok_or_else(|| {
                Invalid::new("a file: value was not read")
            })?))
        })
        .await
    }
}
