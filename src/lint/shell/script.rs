//! What the rest of lint learns from a container's command.

/// The commands and the wait loops that a container's command holds.
#[derive(Default)]
pub struct ShellScript {
    pub commands: Vec<ScriptCommand>,
    pub loops: Vec<WaitLoop>,
    /// The variables that the script sets or unsets, anywhere.
    pub assigned: Vec<String>,
}

/// One call of a program.
pub struct ScriptCommand {
    /// The program and its arguments, without wrappers such as `exec` and `timeout`. Never empty.
    pub words: Vec<String>,
    /// A shell runs the command, so the container's variables may have been changed.
    pub in_script: bool,
    /// What becomes of the container if the command fails.
    pub effect: Effect,
}

/// A loop that repeats until some commands succeed.
pub struct WaitLoop {
    /// The words of each command that must succeed for the loop to end well.
    pub checks: Vec<Vec<String>>,
    /// What becomes of the container if the checks never succeed.
    pub effect: Effect,
    /// The loop has a counter, a clock or a `timeout`.
    pub has_limit: bool,
    /// The loop does nothing but repeat its one check.
    pub is_plain: bool,
}

/// What a wait that is never met does to its container, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Effect {
    /// The wait may not run at all, or holds nothing up.
    Unknown,
    /// The wait gives up, and the container carries on.
    Delays,
    /// The wait gives up, and the container fails.
    Fails,
    /// The wait never ends.
    Hangs,
}
