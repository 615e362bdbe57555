//! The command line. A call is parsed, then resolved, then run.

mod commands;
mod error;
mod grammar;
mod layers;
mod options;
mod parse;
mod parsers;
mod resolve;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

use tokio::time::Instant;

use self::error::{NoCall, print_error};
use self::parse::{Invocation, parse};
use self::resolve::resolve;
use crate::base::exit;
use crate::inputs::Inputs;
use crate::system;

/// Returns the exit code, unless the command after `--` replaces the process.
pub fn main() -> i32 {
    system::prepare();
    let started = Instant::now();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime,
        Err(error) => return print_error(format!("cannot start: {error}"), exit::FAILURE),
    };
    let exit_code =
        runtime.block_on(run(&arguments, started)).unwrap_or_else(|no_call| no_call.print(&arguments));
    // Dropping the runtime would wait for a stuck name lookup.
    runtime.shutdown_background();
    exit_code
}

async fn run(arguments: &[OsString], started: Instant) -> Result<i32, NoCall> {
    match parse(arguments)? {
        Invocation::Wait(call) => Ok(resolve(call, Inputs::of_process())?.run(started).await?),
        Invocation::Tool(tool) => Ok(tool.run(grammar::grammar).await),
    }
}

#[cfg(any(fuzzing, test))]
pub fn is_valid_call(arguments: &[OsString]) -> bool {
    let inputs = Inputs::new(|_| crate::inputs::Variable::Unknown);
    matches!(
        parse(arguments).map(|invocation| match invocation {
            Invocation::Wait(call) => resolve(call, inputs).is_ok(),
            Invocation::Tool(_) => true,
        }),
        Ok(true)
    )
}
