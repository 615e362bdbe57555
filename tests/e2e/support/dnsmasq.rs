//! dnsmasq, with no upstream.

use super::network::Network;
use super::process::{Server, scratch_dir};

pub struct Dnsmasq {
    _server: Server,
    _dir: tempfile::TempDir,
}

impl Dnsmasq {
    /// With authority over `.test`. `records` are dnsmasq's options.
    pub fn on(port: u16, records: &str) -> Self {
        Self::start(
            Network::Host,
            &format!("--port={port} --local=/test/ {records}"),
        )
    }

    /// At 127.0.0.1:53 of an isolated network, where the C library asks by default, and with
    /// authority over every name.
    pub fn as_resolver(network: Network, records: &str) -> Self {
        Self::start(network, &format!("--local=/#/ {records}"))
    }

    fn start(network: Network, options: &str) -> Self {
        let dir = scratch_dir();
        let mut command = network.tool("dnsmasq");
        command
            .args(["--no-daemon", "--conf-file=/dev/null"])
            .args(["--no-resolv", "--no-hosts"])
            .args(["--bind-interfaces", "--listen-address=127.0.0.1"])
            .args(options.split_whitespace());
        Self {
            _server: Server::start(&mut command, &dir.path().join("log")).until_logged("started"),
            _dir: dir,
        }
    }
}
