//! A relay to the API server that counts connections and requests, and can cut or silence them.
//!
//! The relay carries plain HTTP, so that it can read the requests. Behind it, `kubectl proxy` adds
//! TLS and the user's token.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;
use tempfile::TempDir;

use crate::support::cluster::kubeconfig;
use crate::support::namespace::Namespace;
use crate::support::process::{Server, eventually, free_port, scratch_dir, write};
use crate::support::run::{Call, waitfor};
use crate::support::scripted::Scripted;

/// The relay, for one user and one default namespace.
pub struct CountingRelay {
    kubeconfig: String,
    front: Scripted,
    state: Arc<Mutex<RelayState>>,
    _proxy: Server,
    _dir: TempDir,
}

/// What has gone through the relay.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub sockets: usize,
    pub most_sockets_at_once: usize,
    /// Lists of a whole type in the namespace. Each page counts as one.
    pub whole_lists: usize,
    pub lists_by_name: usize,
    pub watches: usize,
    /// The version that the latest watch started from.
    pub watched_version: u64,
    /// Requests that were answered with a 403.
    pub denied: usize,
}

#[derive(Default)]
struct RelayState {
    traffic: Traffic,
    open: usize,
    clients: Vec<TcpStream>,
    /// The connections with a lower number than this get no more bytes from the server.
    silenced_below: usize,
}

impl CountingRelay {
    pub fn start(namespace: &Namespace, token: &str) -> Self {
        let dir = scratch_dir();
        let port = free_port();
        let mut kubectl = namespace.cluster.kubectl(&namespace.name);
        kubectl.args(["proxy", "--port", &port.to_string(), "--token", token]);
        let proxy = Server::start(&mut kubectl, &dir.path().join("log")).until_listening(port);

        let state = Arc::<Mutex<RelayState>>::default();
        let shared = state.clone();
        let front = Scripted::start(move |number, client| carry(number, client, port, &shared));
        let server = format!("http://{}", front.address());
        let config = kubeconfig(&server, None, &json!({}), &namespace.name);
        Self {
            kubeconfig: write(&dir, "config", config),
            front,
            state,
            _proxy: proxy,
            _dir: dir,
        }
    }

    /// A call that goes through the relay. Its limits leave room for a busy machine.
    pub fn waitfor(&self, line: &str) -> Call {
        let limit = if line.contains("--attempt-timeout") {
            ""
        } else {
            "--attempt-timeout 1m"
        };
        waitfor(&format!("{line} {limit}")).env("KUBECONFIG", &self.kubeconfig)
    }

    pub fn traffic(&self) -> Traffic {
        let traffic = self.state.lock().unwrap().traffic;
        eprintln!("{traffic:?}");
        traffic
    }

    pub fn until_watches(&self, count: usize) {
        eventually("the watches", || {
            self.state.lock().unwrap().traffic.watches >= count
        });
    }

    /// Later connections are carried as before.
    pub fn silence_open_connections(&self) {
        self.state.lock().unwrap().silenced_below = self.front.connections();
    }

    pub fn cut_open_connections(&self) {
        for client in self.state.lock().unwrap().clients.drain(..) {
            let _ = client.shutdown(Shutdown::Both);
        }
    }
}

impl RelayState {
    fn note_connection(&mut self, client: &TcpStream) {
        self.clients.push(client.try_clone().unwrap());
        self.open += 1;
        self.traffic.sockets += 1;
        self.traffic.most_sockets_at_once = self.traffic.most_sockets_at_once.max(self.open);
    }

    /// The head of a request is short, so it arrives in one piece.
    fn note_request(&mut self, bytes: &[u8]) {
        let head = String::from_utf8_lossy(bytes);
        let line = head.lines().next().unwrap_or_default();
        let is_list = line.contains("limit=");
        let has_name = line.contains("metadata.name%3D") || line.contains("service-name%3D");
        if line.contains("watch=true") {
            self.traffic.watches += 1;
            let (_, rest) = line.split_once("resourceVersion=").unwrap();
            self.traffic.watched_version = rest.split('&').next().unwrap().parse().unwrap();
        } else if is_list && has_name {
            self.traffic.lists_by_name += 1;
        } else if is_list {
            self.traffic.whole_lists += 1;
        }
    }

    fn note_answer(&mut self, bytes: &[u8]) {
        if bytes.starts_with(b"HTTP/1.1 403") {
            self.traffic.denied += 1;
        }
    }
}

fn carry(number: usize, client: TcpStream, port: u16, state: &Mutex<RelayState>) {
    let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else {
        return;
    };
    state.lock().unwrap().note_connection(&client);
    thread::scope(|scope| {
        scope.spawn(|| {
            copy(&client, &server, |request| {
                state.lock().unwrap().note_request(request);
                true
            });
        });
        copy(&server, &client, |answer| {
            let mut state = state.lock().unwrap();
            state.note_answer(answer);
            number >= state.silenced_below
        });
    });
    state.lock().unwrap().open -= 1;
}

/// Copies the pieces that `admit` lets through, until either side closes.
fn copy(mut from: &TcpStream, mut to: &TcpStream, admit: impl Fn(&[u8]) -> bool) {
    let _ = to.set_nodelay(true);
    let mut buffer = [0; 16 << 10];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        if admit(&buffer[..count]) && to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
