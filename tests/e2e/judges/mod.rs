//! Outside judges. In each state of a server, its real client does an application's work beside the gate.
//! The gate may open only where the client succeeds, and must where it does, unless the probe's page lists
//! that state as a deliberate difference.

mod http;
mod kafka;
mod mongodb;
mod mysql;
mod pasted;
mod postgres;
mod rabbitmq;
mod redis;

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Instant;

use crate::support::process::{Server, eventually, project_path, scratch_dir};
use crate::support::run::Finished;

/// What one client and the gate made of each state.
pub struct Judge {
    page: &'static str,
    client: &'static str,
    /// The state, and whether the gate is ready or waits in it.
    differences: BTreeSet<(String, String)>,
    log: String,
}

impl Judge {
    /// `page` has a section "Differences from CLIENT", whose table starts each row with a state, and with
    /// `ready` or `waits`.
    pub fn new(page: &'static str, client: &'static str) -> Self {
        Self {
            page,
            client,
            differences: BTreeSet::new(),
            log: String::new(),
        }
    }

    /// `should_work` proves that the test reached the state that it names. `gate` ran with `--once`.
    #[track_caller]
    pub fn compare(&mut self, state: &str, should_work: bool, client_works: bool, gate: &Finished) {
        assert_eq!(
            client_works, should_work,
            "{state}: whether {} works",
            self.client
        );
        assert!(matches!(gate.code, Some(0 | 1)), "{state}: {}", gate.stderr);
        let is_ready = gate.code == Some(0);
        if is_ready != client_works {
            self.differences.insert((
                state.into(),
                if is_ready { "ready" } else { "waits" }.into(),
            ));
            self.log += &format!("{state}:\n{}", gate.stderr);
        }
    }

    /// The differences that were found are those in the docs, no more and no fewer.
    #[track_caller]
    pub fn agrees_with_docs(self) {
        let page = std::fs::read_to_string(project_path(self.page)).unwrap();
        let heading = format!("## Differences from {}\n", self.client);
        let (_, section) = page
            .split_once(&heading)
            .unwrap_or_else(|| panic!("no {heading} in {}", self.page));
        let rows = section
            .lines()
            .take_while(|line| !line.starts_with('#'))
            .filter(|line| line.starts_with('|'));
        let row = |line: &str| {
            let cells: Vec<&str> = line.split('|').map(str::trim).collect();
            (cells[1].to_owned(), cells[2].to_owned())
        };
        assert_eq!(
            self.differences,
            rows.skip(2).map(row).collect(),
            "found, and in the docs\n{}",
            self.log
        );
    }
}

/// For a client that tries for ever. It gets all the time where it should work, and little where it should not.
fn succeeds(client: &mut Command, should_work: bool) -> bool {
    let (dir, started) = (scratch_dir(), Instant::now());
    let client = Server::start(client, &dir.path().join("log"));
    eventually("a client", || {
        client.exit_code().is_some() || !should_work && started.elapsed().as_secs() >= 2
    });
    assert!(
        !should_work || client.exit_code() == Some(0),
        "{}",
        client.log()
    );
    client.exit_code() == Some(0)
}
