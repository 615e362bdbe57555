//! Telling other systems how a run ended. No receiver can change the exit code.

mod args;
mod events;
mod limit;
mod messages;
mod metrics;
mod notify;
mod pod;
mod reports;
mod send;

pub use self::args::ReportArgs;
pub use self::metrics::label_name;
pub use self::reports::Reports;
