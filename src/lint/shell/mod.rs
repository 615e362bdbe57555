//! What a container's command runs, and which of it is a wait loop.
//!
//! Nothing is executed. A script is parsed, and then followed from the top with the little that is known:
//! its own assignments and the container's variables. A word comes out as a template (see `environment`),
//! so no variable's value is in it. Whatever is in doubt is marked so, since the rules report an error only
//! for a wait that surely runs and surely holds the container.

mod conditions;
mod loops;
mod parser;
mod scope;
mod syntax;
#[cfg(test)]
mod tests;
mod walk;
mod words;

pub use self::walk::read;

#[derive(Default)]
pub struct Script {
    pub commands: Vec<Command>,
    pub loops: Vec<WaitLoop>,
    /// The variables that it sets or unsets, anywhere.
    pub assigned: Vec<String>,
}

pub struct Command {
    /// Without wrappers such as `exec` and `timeout`. Never empty.
    pub words: Vec<String>,
    /// A shell runs it, so the container's variables may have been changed.
    pub in_script: bool,
    /// What becomes of the container if it fails.
    pub effect: Effect,
}

pub struct WaitLoop {
    /// The commands that must succeed for it to end well.
    pub checks: Vec<Vec<String>>,
    /// What becomes of the container if they never do.
    pub effect: Effect,
    /// It has a counter, a clock or a `timeout`.
    pub has_limit: bool,
    /// It does nothing but repeat its one check.
    pub is_plain: bool,
}

/// What a wait that is never met does to its container.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Effect {
    /// It may not run at all, or holds nothing up.
    Unknown,
    /// It gives up, and the container carries on.
    Delays,
    Fails,
    Hangs,
}

pub fn basename(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
