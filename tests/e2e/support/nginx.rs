//! nginx. Files written into `dir` are served, and a missing one is a 503.

use tempfile::TempDir;

use super::certificates::pem;
use super::process::{Server, free_port, scratch_dir, tool, write};

pub struct Nginx {
    _server: Server,
    pub port: u16,
    pub dir: TempDir,
}

impl Nginx {
    /// `locations` goes into the server block.
    pub fn start(locations: &str) -> Self {
        Self::on(free_port(), "", locations)
    }

    pub fn with_certificate(name: &str, locations: &str) -> Self {
        let (crt, key) = (pem(&format!("{name}.crt")), pem(&format!("{name}.key")));
        Self::on(
            free_port(),
            "ssl",
            &format!("ssl_certificate {crt}; ssl_certificate_key {key}; {locations}"),
        )
    }

    pub fn on(port: u16, listen_options: &str, locations: &str) -> Self {
        let dir = scratch_dir();
        let root = dir.path().display();
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {root};"))
            .concat();
        let config = format!(
            "user root; daemon off; master_process off; pid {root}/pid; events {{ worker_connections 4000; }}
             http {{ access_log {root}/access.log; {temporary} limit_req_zone $server_port zone=ten_a_second:1m rate=10r/s;
               server {{ listen 127.0.0.1:{port} {listen_options} backlog=2048; listen unix:{root}/socket; http2 on; root {root};
                 location / {{ try_files $uri =503; }}
                 location = /ok {{ return 200 ok; }}
                 {locations} }} }}"
        );
        let mut command = tool("nginx");
        command.args(["-e", "stderr", "-c", &write(&dir, "nginx.conf", config)]);
        Self {
            _server: Server::start(&mut command, &dir.path().join("log")).until_listening(port),
            port,
            dir,
        }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Replaces what a path serves, in one step.
    pub fn serve(&self, name: &str, body: impl AsRef<[u8]>) {
        std::fs::rename(write(&self.dir, "draft", body), self.dir.path().join(name)).unwrap();
    }
}
