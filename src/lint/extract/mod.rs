//! Reads from one object at a time what it needs, waits for and creates. The graph joins those up.

pub mod calls;
pub mod claims;
pub mod clients;
pub mod container;
pub mod created;
pub mod database_variables;
mod guessing;
pub mod pod_needs;
pub mod references;
pub mod waits;
pub mod wanted;
pub mod workload;
