//! The command line. A call is parsed, then resolved, then run.

mod check;
mod commands;
mod error;
mod expand;
mod grammar;
mod help;
mod layers;
mod options;
mod parse;
mod parsers;
mod resolve;
#[cfg(test)]
mod tests;
mod typos;

use std::ffi::OsString;

use tokio::runtime::Builder;
use tokio::time::Instant;

#[cfg(any(fuzzing, test))]
pub use self::check::call_parser;
use self::error::{NoCall, print_error};
use self::expand::Expansion;
use self::parse::{Invocation, parse};
use self::resolve::resolve;
use crate::base::exit;
use crate::inputs::Inputs;
use crate::system;
use crate::system::signals::Signals;

/// Returns the exit code, unless the command after `--` replaces the process.
pub fn main() -> i32 {
    system::prepare();
    let started = Instant::now();
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    error::report_panics(arguments.clone());
    // Each target may have one thread stuck, and the others must still get theirs.
    let runtime = Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(1 << 16)
        .build();
    let mut expansion = Expansion::default();
    let result = runtime.and_then(|runtime| {
        let result = runtime.block_on(async {
            Ok(run(&arguments, &mut expansion, Signals::catch()?, started).await)
        });
        // Dropping the runtime would wait for a stuck name lookup.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(Ok(exit_code)) => exit_code,
        Ok(Err(NoCall::UsageError(problem))) => {
            NoCall::from(expansion.mask_error(problem)).print(&arguments)
        }
        Ok(Err(no_call)) => no_call.print(&arguments),
        Err(error) => print_error(format!("cannot start: {error}"), exit::FAILURE),
    }
}

async fn run(
    arguments: &[OsString],
    expansion: &mut Expansion,
    signals: Signals,
    started: Instant,
) -> Result<i32, NoCall> {
    let inputs = Inputs::of_process();
    Ok(match parse(arguments, &inputs, expansion)? {
        Invocation::Wait(call) => {
            let mut wait = resolve(call, inputs)?;
            expansion.apply(&mut wait);
            wait.run(signals, started).await?
        }
        Invocation::Tool(tool) => match signals.exit_on_next().await {
            Some(signal) => signal.exit_code(),
            None => tool.run(grammar::grammar, check::call_parser).await,
        },
    })
}
