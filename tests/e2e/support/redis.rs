//! Redis, and stunnel to put in front of it.

use tempfile::TempDir;

use super::certificates::pem;
use super::process::{Server, free_port, scratch_dir, stdout_of, tool, write};

pub struct Redis {
    server: Option<Server>,
    pub port: u16,
    pub dir: TempDir,
}

impl Redis {
    /// `options` are redis-server's.
    pub fn start(options: &str) -> Self {
        Self::on(free_port(), options)
    }

    /// A node that has joined no cluster.
    pub fn cluster_node() -> Self {
        Self::start(&format!(
            "--cluster-enabled yes --cluster-port {}",
            free_port()
        ))
    }

    /// It watches no server.
    pub fn sentinel() -> Self {
        let (port, dir) = (free_port(), scratch_dir());
        let config = write(
            &dir,
            "sentinel.conf",
            format!("bind 127.0.0.1\nport {port}\n"),
        );
        let server = Server::start(tool("redis-sentinel").arg(config), &dir.path().join("log"));
        Self {
            server: Some(server.until_listening(port)),
            port,
            dir,
        }
    }

    pub fn on(port: u16, options: &str) -> Self {
        let mut redis = Self {
            server: None,
            port,
            dir: scratch_dir(),
        };
        redis.restart(options);
        redis
    }

    pub fn restart(&mut self, options: &str) {
        self.kill();
        let mut command = tool("redis-server");
        command.current_dir(&self.dir).args([
            "--bind",
            "127.0.0.1",
            "--port",
            &self.port.to_string(),
            "--save",
            "",
            "--unixsocket",
            "socket",
        ]);
        command.args(options.split_whitespace());
        self.server = Some(
            Server::start(&mut command, &self.dir.path().join("log")).until_listening(self.port),
        );
    }

    pub fn kill(&mut self) {
        self.server = None;
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// Waits until the answer to a command holds `text`.
    pub fn until(&self, line: &str, text: &str) {
        super::process::eventually(text, || self.cli(line).contains(text));
    }

    /// `line` is redis-cli's arguments.
    pub fn cli(&self, line: &str) -> String {
        stdout_of(
            tool("redis-cli")
                .args(["-p", &self.port.to_string()])
                .args(line.split_whitespace()),
        )
    }
}

pub struct Stunnel {
    _server: Server,
    _dir: TempDir,
    pub port: u16,
}

impl Stunnel {
    /// Serves the certificate `server`, on `port`, for the plain server on `backend`.
    pub fn on(port: u16, backend: u16) -> Self {
        let (dir, crt, key) = (scratch_dir(), pem("server.crt"), pem("server.key"));
        let config = format!(
            "foreground = yes\npid =\n[tls]\naccept = 127.0.0.1:{port}\nconnect = 127.0.0.1:{backend}\ncert = {crt}\nkey = {key}\n"
        );
        let server = Server::start(
            tool("stunnel4").arg(write(&dir, "stunnel.conf", config)),
            &dir.path().join("log"),
        );
        Self {
            _server: server.until_listening(port),
            _dir: dir,
            port,
        }
    }
}
