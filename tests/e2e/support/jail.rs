//! A root folder of the test's own, for what depends on /etc, /var/run and the uid.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::network::Network;
use super::process::{is_root, scratch_dir, stdout_of, tool, write};
use super::run::{Call, binary};

/// As OpenShift gives out; no passwd file has it.
const UID: u32 = 1_000_720_000;

pub struct Jail {
    pub root: TempDir,
    network: Network,
}

impl Jail {
    pub fn empty() -> Self {
        Self {
            root: scratch_dir(),
            network: Network::Host,
        }
    }

    /// Holds the binary under test and its libraries. Names are looked up in /etc/hosts only.
    pub fn with_binary() -> Self {
        let jail = Self::empty();
        let libraries = stdout_of(tool("ldd").arg(binary()));
        for library in libraries
            .split_whitespace()
            .filter(|word| word.starts_with('/'))
        {
            jail.copy(library.as_ref(), &library[1..]);
        }
        jail.copy(binary().as_ref(), "waitfor");
        write(
            &jail.root,
            "etc/nsswitch.conf",
            "hosts: files\npasswd: files\n",
        );
        jail
    }

    pub fn in_network(self, network: Network) -> Self {
        Self { network, ..self }
    }

    /// Calls `/waitfor` with no variables at all.
    pub fn waitfor(&self, line: &str) -> Call {
        let mut command = self
            .network
            .tool(if is_root() { "chroot" } else { "unshare" });
        if is_root() {
            command
                .arg(format!("--userspec={UID}:0"))
                .arg(self.root.path());
        } else {
            command
                .arg(format!("--map-user={UID}"))
                .arg("--root")
                .arg(self.root.path());
        }
        command
            .env_clear()
            .arg("/waitfor")
            .args(shell_words::split(line).unwrap());
        Call::of(command)
    }

    /// By another process: a file that this one had open for writing could be too busy to run.
    fn copy(&self, from: &Path, to: &str) {
        let to = self.root.path().join(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        stdout_of(tool("cp").arg(from).arg(to));
    }
}
