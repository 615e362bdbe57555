//! Regular expressions. A short one can take 10 MiB and a good part of a second to compile. So
//! parsing checks only its syntax, and only a few small ones stay compiled.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::invalid::Invalid;

/// The largest size of a compiled pattern. This is the default of the `regex` crate.
const MAX_BYTES: usize = 10 << 20;
/// The largest size of a pattern that stays compiled.
const MAX_CACHED_BYTES: usize = 128 << 10;
/// How many patterns may stay compiled.
const CACHE_SLOTS: usize = 16;

/// How many patterns have asked to stay compiled.
static SLOTS_REQUESTED: AtomicUsize = AtomicUsize::new(0);
/// Held while an uncached pattern is compiled and used, so that only one takes memory at a time.
static UNCACHED_LOCK: Mutex<()> = Mutex::new(());

thread_local! {
    /// The patterns that were parsed, and that [`Pattern::take_unchecked`] has not yet returned.
    static UNCHECKED: RefCell<Vec<Pattern>> = RefCell::default();
}

/// A regular expression with valid syntax, which is compiled only when it is used.
#[derive(Clone)]
pub struct Pattern {
    text: Arc<str>,
    /// Set at the first use. It holds `None` if the pattern is too large, or no slot was left.
    cached: Arc<OnceLock<Option<Regex>>>,
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Err(error) = regex_syntax::ast::parse::Parser::new().parse(text) {
            // Show only the kind of error, because the crate's own message repeats the pattern.
            return Err(format!("invalid regular expression: {}", error.kind()));
        }
        let pattern = Self {
            text: text.into(),
            cached: Arc::default(),
        };
        UNCHECKED.with_borrow_mut(|unchecked| unchecked.push(pattern.clone()));
        Ok(pattern)
    }
}

impl Pattern {
    /// Returns the patterns that were parsed since the last call, from whichever argument.
    pub fn take_unchecked() -> Vec<Self> {
        UNCHECKED.take()
    }

    /// Compiles the pattern, to find what its syntax does not show: an unknown class, or too great
    /// a size. This call blocks.
    pub fn check(&self) -> Result<(), Invalid> {
        match self.try_match(b"") {
            Ok(_) => Ok(()),
            Err(regex::Error::CompiledTooBig(_)) => Err(Invalid::new(format!(
                "a regular expression is over the limit of {} MiB once compiled",
                MAX_BYTES >> 20
            ))),
            Err(_) => Err(Invalid::new(
                "invalid regular expression: it has an unknown class, \
                 or one that its flags rule out",
            )),
        }
    }

    /// Whether the pattern matches. One that cannot be compiled matches nothing. This call blocks.
    pub fn is_match(&self, bytes: &[u8]) -> bool {
        self.try_match(bytes).unwrap_or(false)
    }

    fn try_match(&self, bytes: &[u8]) -> Result<bool, regex::Error> {
        if let Some(regex) = self.cached.get_or_init(|| self.compile_for_cache()) {
            return Ok(regex.is_match(bytes));
        }
        let _lock = UNCACHED_LOCK.lock();
        let regex = self.compile(MAX_BYTES)?;
        Ok(regex.is_match(bytes))
    }

    fn compile_for_cache(&self) -> Option<Regex> {
        let slot = SLOTS_REQUESTED.fetch_add(1, Ordering::Relaxed);
        if slot >= CACHE_SLOTS {
            return None;
        }
        self.compile(MAX_CACHED_BYTES).ok()
    }

    fn compile(&self, max_bytes: usize) -> Result<Regex, regex::Error> {
        RegexBuilder::new(&self.text)
            .size_limit(max_bytes)
            .dfa_size_limit(max_bytes / 2)
            .build()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
