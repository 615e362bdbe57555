//! Network namespaces that have only lo. The tests run in one, and make further ones for servers
//! that need fixed ports.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::process::{Server, is_root, program, scratch_dir, stdout_of, tool};

/// Fails the test unless lo is the only interface that is up, so that neither a gate nor a server
/// with a known password can be in touch with another machine.
pub fn require_only_lo() {
    static INTERFACES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let listing = stdout_of(tool("ip").args(["-brief", "link", "show", "up"]));
        let names = listing
            .lines()
            .filter_map(|line| line.split_whitespace().next());
        names.map(str::to_owned).collect()
    });
    assert!(
        *INTERFACES == ["lo"],
        "with the feature `servers`, the tests need a network namespace that has only lo, but \
         this one has {:?}: run scripts/test, or put scripts/isolated before `cargo test`",
        *INTERFACES
    );
}

#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    /// The one that the tests run in.
    Host,
    /// That of the process with this id.
    Isolated(u32),
}

impl Network {
    /// A new namespace, and the process that keeps it.
    pub fn isolated(dir: &TempDir) -> (Self, Server) {
        let mut unshare = tool("unshare");
        if !is_root() {
            unshare.arg("--map-root-user");
        }
        let script = r#""$0" link set lo up; echo "lo is up"; exec sleep infinity"#;
        unshare
            .args(["--net", "sh", "-ec", script])
            .arg(program("ip"));
        let keeper =
            Server::start(&mut unshare, &dir.path().join("network.log")).until_logged("lo is up");
        (Self::Isolated(keeper.pid()), keeper)
    }

    /// A program, by name or by absolute path, to run in this network.
    pub fn tool(self, name: &str) -> Command {
        let Self::Isolated(pid) = self else {
            return tool(name);
        };
        let mut nsenter = tool("nsenter");
        if !is_root() {
            nsenter.args(["--user", "--preserve-credentials"]);
        }
        nsenter
            .args(["--net", &format!("--target={pid}")])
            .arg(program(name));
        nsenter
    }
}

/// Takes TCP connections in one network to an address in another, through a Unix socket.
pub struct Bridge {
    _halves: [Server; 2],
    _dir: TempDir,
}

impl Bridge {
    pub fn new(from: (Network, SocketAddr), to: (Network, SocketAddr)) -> Self {
        let dir = scratch_dir();
        let socat = |network: Network, listen: &str, connect: &str, log: &str| {
            let mut socat = network.tool("socat");
            socat.current_dir(&dir).args([
                "-d",
                "-d",
                &format!("{listen},fork,backlog=128"),
                connect,
            ]);
            Server::start(&mut socat, &dir.path().join(log)).until_logged("listening on")
        };
        let exit = socat(
            to.0,
            "UNIX-LISTEN:socket",
            &format!("TCP4:{},nodelay", to.1),
            "exit.log",
        );
        let listen = format!(
            "TCP4-LISTEN:{},bind={},reuseaddr,nodelay",
            from.1.port(),
            from.1.ip()
        );
        Self {
            _halves: [
                socat(from.0, &listen, "UNIX-CONNECT:socket", "entry.log"),
                exit,
            ],
            _dir: dir,
        }
    }
}
