//! What a call refers to outside its arguments, which are variables and files, and the properties
//! of its flags.
//!
//! A parser never reads a variable or a file by itself. It asks [`Inputs`], which answers at once
//! or not at all:
//!
//! - A variable is answered from the environment that `Inputs` was made with. That is the process's
//!   own for a run, and a container's for the linter.
//! - A `file:` value is unknown at first. [`Reloaded`] reads it at each attempt, and parses again.
//! - A file that is read only once, such as a kubeconfig, is [`Deferred`]. The engine reads it
//!   before the first attempt, where the deadline and signals can end a read that stalls.

mod deferred;
mod flag;
mod reader;
mod reloaded;
mod variable;

pub use self::deferred::{Deferred, Setup};
pub use self::flag::{Flag, Holds, InShortHelp, MayBeSecret, WeakensGate};
pub use self::reader::Inputs;
pub use self::reloaded::Reloaded;
pub use self::variable::{Declared, Guess, Variable};
