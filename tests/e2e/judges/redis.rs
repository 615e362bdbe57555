use std::io::Write;
use std::net::TcpStream;

use super::Judge;
use crate::support::SECRET;
use crate::support::process::{eventually, tool};
use crate::support::redis::Redis;
use crate::support::run::waitfor;
use crate::support::scripted::Scripted;

const READ: (&str, &str) = ("GET key", "");
const WRITE: (&str, &str) = ("SET key 1", "--role master");

struct Cli(Judge);

impl Cli {
    /// `work` is the application's command, and the gate's checks for it.
    #[track_caller]
    fn compare(&mut self, state: &str, should_work: bool, server: &Redis, work: (&str, &str)) {
        self.compare_with(state, should_work, server, work, None);
    }

    #[track_caller]
    fn compare_with(
        &mut self,
        state: &str,
        should_work: bool,
        server: &Redis,
        work: (&str, &str),
        password: Option<&str>,
    ) {
        let mut cli = tool("redis-cli");
        cli.args(["-e", "-c", "-p", &server.port.to_string()])
            .args(work.0.split(' '));
        let mut gate = waitfor(&format!(
            "--once redis {} {} --attempt-timeout 1m",
            server.address(),
            work.1
        ));
        if let Some(password) = password {
            cli.env("REDISCLI_AUTH", password);
            gate = gate.env("REDISCLI_AUTH", password);
        }
        self.0.compare(
            state,
            should_work,
            cli.output().unwrap().status.success(),
            &gate.run(),
        );
    }

    #[track_caller]
    fn compare_both(&mut self, state: &str, server: &Redis, can_read: bool, can_write: bool) {
        self.compare(state, can_read, server, READ);
        self.compare(state, can_write, server, WRITE);
    }
}

#[test]
fn the_gate_opens_where_redis_cli_can_work() {
    let mut cli = Cli(Judge::new("docs/redis.md", "redis-cli"));
    one_server(&mut cli);
    replicas(&mut cli);
    cluster(&mut cli);
    cli.0.agrees_with_docs();
}

fn one_server(cli: &mut Cli) {
    let server = Redis::start("--busy-reply-threshold 1 --save 3600 1");
    cli.compare_both("Healthy", &server, true, true);
    for (state, setting) in [
        ("NOREPLICAS", "min-replicas-to-write"),
        ("OOM", "maxmemory"),
    ] {
        server.cli(&format!("CONFIG SET {setting} 1"));
        cli.compare_both(state, &server, true, false);
        server.cli(&format!("CONFIG SET {setting} 0"));
    }

    let mut script = TcpStream::connect(server.address()).unwrap();
    script
        .write_all(b"EVAL \"while true do end\" 0\r\n")
        .unwrap();
    server.until("PING", "BUSY");
    cli.compare_both("BUSY", &server, false, false);
    server.cli("SCRIPT KILL");
    server.until("PING", "PONG");

    // A folder in the place of the dump makes a save fail.
    std::fs::create_dir(server.dir.path().join("dump.rdb")).unwrap();
    server.cli("BGSAVE");
    server.until("PING", "MISCONF");
    cli.compare(
        "A save has failed (`MISCONF`), and the application only reads",
        true,
        &server,
        READ,
    );
    cli.compare("MISCONF", false, &server, WRITE);

    let server = Redis::start(&format!("--requirepass {SECRET}"));
    cli.compare(
        "No password is given, and the server wants one",
        false,
        &server,
        READ,
    );
    cli.compare_with("A password", true, &server, WRITE, Some(SECRET));
    cli.compare_with(
        "A password with a line break",
        false,
        &server,
        READ,
        Some(&format!("{SECRET}\n")),
    );
    server.cli(&format!("-a {SECRET} ACL SETUSER default -@dangerous"));
    cli.compare_with("No right to INFO", true, &server, READ, Some(SECRET));

    let server = Redis::start("--maxclients 1");
    let mut taken = None;
    eventually("the only connection", || {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        let mut first = [0];
        let _ = stream
            .write_all(b"PING\r\n")
            .and_then(|()| std::io::Read::read_exact(&mut stream, &mut first));
        taken = Some(stream).filter(|_| first == *b"+");
        taken.is_some()
    });
    cli.compare("Too many clients", false, &server, READ);
}

fn replicas(cli: &mut Cli) {
    let (mut master, silent) = (
        Redis::start("--repl-diskless-sync-delay 0"),
        Scripted::silent(),
    );
    master.cli("SET key 1");
    let replica = Redis::start(&format!("--replicaof 127.0.0.1 {}", silent.port));
    // It answers, but without the master's key.
    let finds_key = ("EVAL_RO assert(redis.call('GET','key')) 0", "");
    cli.compare(
        "A replica that has never synced",
        false,
        &replica,
        finds_key,
    );
    replica.cli(&format!("REPLICAOF 127.0.0.1 {}", master.port));
    replica.until("INFO replication", "master_link_status:up");
    cli.compare("A replica", true, &replica, finds_key);
    cli.compare("A replica, to write", false, &replica, WRITE);
    master.kill();
    replica.until("INFO replication", "master_link_status:down");
    cli.compare(
        "A replica that has lost its master",
        true,
        &replica,
        finds_key,
    );
    replica.cli("CONFIG SET replica-serve-stale-data no");
    cli.compare("MASTERDOWN", false, &replica, READ);
}

fn cluster(cli: &mut Cli) {
    let node = Redis::cluster_node();
    cli.compare(
        "A node that has not joined a cluster, without `--cluster`",
        false,
        &node,
        READ,
    );
    cli.compare(
        "A node that has not joined a cluster",
        false,
        &node,
        (READ.0, "--cluster"),
    );
    node.cli("CLUSTER ADDSLOTSRANGE 0 8000");
    cli.compare_both("A cluster that lacks slots", &node, false, false);

    let other = Redis::cluster_node();
    other.cli("CLUSTER ADDSLOTSRANGE 8001 16383");
    let bus = other.cli("CONFIG GET cluster-port");
    node.cli(&format!(
        "CLUSTER MEET 127.0.0.1 {} {}",
        other.port,
        bus.lines().last().unwrap()
    ));
    for server in [&node, &other] {
        server.until("CLUSTER INFO", "cluster_state:ok");
    }
    for server in [&node, &other] {
        cli.compare(
            "A cluster",
            true,
            server,
            (WRITE.0, "--role master --cluster"),
        );
    }
    for server in [&node, &other] {
        server.cli("CONFIG SET min-replicas-to-write 1");
    }
    for server in [&node, &other] {
        cli.compare("NOREPLICAS in a cluster", false, server, WRITE);
    }
}
