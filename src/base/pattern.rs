//! Regular expressions. A short one can take 10 MiB and a good part of a second to compile. So parsing checks
//! only its syntax, and only a few small ones stay compiled.

use std::cell::RefCell;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use super::invalid::Invalid;

/// The crate's default.
const MAX_BYTES: usize = 10 << 20;
const SMALL_BYTES: usize = 128 << 10;
const MAX_KEPT: usize = 16;

static KEPT: AtomicUsize = AtomicUsize::new(0);
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

thread_local! {
    static UNCHECKED: RefCell<Vec<Pattern>> = RefCell::default();
}

#[derive(Clone)]
pub struct Pattern {
    text: Arc<str>,
    kept: Arc<OnceLock<Option<Regex>>>,
}

/// No error repeats the pattern, as the crate's own messages do.
impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = regex_syntax::ast::parse::Parser::new().parse(text);
        parsed.map_err(|error| format!("invalid regular expression: {}", error.kind()))?;
        let pattern = Self {
            text: text.into(),
            kept: Arc::default(),
        };
        UNCHECKED.with_borrow_mut(|unchecked| unchecked.push(pattern.clone()));
        Ok(pattern)
    }
}

impl Pattern {
    /// Those that were parsed since the last call, wherever in the arguments they stood.
    pub fn take_unchecked() -> Vec<Self> {
        UNCHECKED.take()
    }

    /// Blocks. It finds what the syntax does not show: an unknown class, or too great a size.
    pub fn check(&self) -> Result<(), Invalid> {
        self.find(b"").map(drop).map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => Invalid::new(format!(
                "a regular expression is over the limit of {} MiB once compiled",
                MAX_BYTES >> 20
            )),
            _ => Invalid::new(
                "invalid regular expression: it has an unknown class, or one that its flags rule out",
            ),
        })
    }

    /// Blocks.
    pub fn is_match(&self, bytes: &[u8]) -> bool {
        self.find(bytes).unwrap_or_default()
    }

    fn find(&self, bytes: &[u8]) -> Result<bool, regex::Error> {
        let compile = |limit| {
            RegexBuilder::new(&self.text)
                .size_limit(limit)
                .dfa_size_limit(limit / 2)
                .build()
        };
        let kept = self.kept.get_or_init(|| {
            if KEPT.fetch_add(1, Ordering::Relaxed) < MAX_KEPT {
                compile(SMALL_BYTES).ok()
            } else {
                None
            }
        });
        if let Some(regex) = kept {
            return Ok(regex.is_match(bytes));
        }
        let _turn = ONE_AT_A_TIME.lock();
        Ok(compile(MAX_BYTES)?.is_match(bytes))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
