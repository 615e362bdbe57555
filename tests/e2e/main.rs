//! The built binary against real servers on loopback. `scripts/test` installs them.

mod contract;
mod delivery;
mod differential;
mod docs;
mod faults;
mod health;
mod kubernetes;
mod probes;
mod released;
mod reports;
mod run;
mod secrets;
mod support;
mod terminal;
mod tls;
mod wrong_calls;
