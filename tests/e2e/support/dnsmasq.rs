//! dnsmasq, with authority over `.test` and no upstream.

use super::process::{Server, scratch_dir, tool};

pub struct Dnsmasq {
    _server: Server,
    _dir: tempfile::TempDir,
}

impl Dnsmasq {
    /// `records` are dnsmasq's options.
    pub fn on(port: u16, records: &str) -> Self {
        let (dir, mut command) = (scratch_dir(), tool("dnsmasq"));
        command.args([
            "--no-daemon",
            "--conf-file=/dev/null",
            "--no-resolv",
            "--no-hosts",
            "--local=/test/",
        ]);
        command
            .args([
                "--bind-interfaces",
                "--listen-address=127.0.0.1",
                &format!("--port={port}"),
            ])
            .args(records.split_whitespace());
        Self {
            _server: Server::start(&mut command, &dir.path().join("log")).until_listening(port),
            _dir: dir,
        }
    }
}
