use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::process::free_port;
use crate::support::redis::{Redis, Stunnel};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Scripted, stay_silent};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once redis {rest}")).run()
}

#[test]
fn passwords_come_in_every_form() {
    let server = Redis::start(&format!("--requirepass {SECRET}"));
    let address = server.address();
    server.cli(&format!("-a {SECRET} ACL SETUSER app on >p@ss/1 +@all"));
    for target in [
        format!("redis://:{SECRET}@{address}/0"),
        format!("redis://{SECRET}@{address}"),
        format!("redis://app:p@ss/1@{address}/0"),
        format!("{address},password={SECRET},abortConnect=false"),
    ] {
        once(&format!("{target} -v"))
            .exits(0)
            .says("answers PING")
            .never_says(SECRET);
    }
    waitfor(&format!(
        "--once redis {}/socket",
        server.dir.path().display()
    ))
    .env("REDISCLI_AUTH", SECRET)
    .run()
    .exits(0)
    .says("answers PING");
    once(&address).exits(0).says("no login was checked");
    once(&format!("{address} --role master"))
        .exits(1)
        .concludes("wants a password");
    once(&format!("{address} --password wrong"))
        .exits(1)
        .concludes("password rejected");
}

#[test]
fn it_is_not_ready_while_loading() {
    let mut server = Redis::start("--enable-debug-command yes");
    server.cli("DEBUG POPULATE 3000 key 200");
    server.cli("SAVE");
    server.restart("--key-load-delay 50000 --loading-process-events-interval-bytes 1024");
    let mut run = waitfor(&format!("redis {} --exists key:2999", server.address())).start();
    run.until_logged("loading its data");
    once(&server.address()).exits(1).waited_for("starting");
    server.cli("ACL SETUSER app on >other ~* +@read +@write");
    once(&format!("{} --user app -a other", server.address()))
        .exits(1)
        .concludes("loading its data");
    server.cli("CONFIG SET key-load-delay 0");
    run.finish().exits(0);
}

#[test]
fn keys_roles_and_modules() {
    let server = Redis::start("");
    let address = server.address();
    server.cli("-n 2 SET warm 1");
    once(&format!("redis://{address}/2 --exists warm --role master")).exits(0);
    once(&format!("{address} --exists warm"))
        .exits(1)
        .concludes("the key warm does not exist in database 0");
    once(&format!("{address} --module vectorset")).exits(0);
    once(&format!("{address} --module graph"))
        .exits(1)
        .concludes("the module graph is not loaded; it has vectorset");

    let master = Scripted::silent();
    server.cli(&format!("REPLICAOF 127.0.0.1 {}", master.port));
    once(&format!("{address} --role master"))
        .exits(1)
        .concludes(&format!(
            "is a replica, and follows its master {}",
            master.address()
        ));
    once(&format!("{address} --role replica"))
        .exits(1)
        .concludes("not linked");
}

#[test]
fn behind_stunnel_an_open_port_is_not_enough() {
    let backend = free_port();
    let tunnel = Stunnel::on(free_port(), backend);
    let mut run = waitfor(&format!(
        "redis rediss://localhost:{} --cacert {}",
        tunnel.port,
        pem("ca.crt")
    ))
    .start();
    run.until_logged("\"reason\":\"closed\"");
    let _server = Redis::on(backend, "");
    run.finish().exits(0);
    once(&format!("rediss://localhost:{}", tunnel.port))
        .exits(1)
        .concludes("not trusted");
    once(&format!(
        "rediss://localhost:{}?ssl_cert_reqs=none",
        tunnel.port
    ))
    .exits(0);
    for target in [
        "rediss://HOST?ssl=true",
        "HOST,ssl=true",
        "redis://HOST?ssl=true --tls",
    ] {
        once(&target.replace("HOST", &format!("localhost:{}", tunnel.port)))
            .exits(1)
            .concludes("not trusted");
    }
    once(&format!("localhost:{}", tunnel.port)).exits(1);
}

#[test]
fn ping_only_skips_what_a_server_cannot_serve() {
    let (master, node) = (Scripted::silent(), Redis::cluster_node());
    let replica = Redis::start(&format!("--replicaof 127.0.0.1 {}", master.port));
    let lonely = Redis::start("--min-replicas-to-write 1");
    once(&node.address())
        .exits(0)
        .says("has not joined a cluster")
        .says("WARN");
    node.cli("CLUSTER ADDSLOTS 1");
    for (gate, problem) in [
        (
            node.address(),
            "(cluster_state:fail), with 1 of 16384 slots ok",
        ),
        (replica.address(), "never synced with its master 127.0.0.1:"),
        (format!("{} --role master", lonely.address()), "NOREPLICAS"),
    ] {
        once(&gate).exits(1).concludes(problem);
        once(&format!("{gate} --ping-only")).exits(0);
    }
    once(&format!("{} --cluster", lonely.address()))
        .exits(1)
        .concludes("cluster support disabled");
}

#[test]
fn the_check_for_writes_makes_none_and_says_when_it_cannot_tell() {
    let server = Redis::start("");
    let gate = format!("{} --role master", server.address());
    once(&gate).exits(0).never_says("WARN");
    let statistics = server.cli("INFO commandstats errorstats");
    assert!(
        !statistics.contains("setrange") && !statistics.contains("errorstat_"),
        "{statistics}"
    );
    server.cli("ACL SETUSER default resetkeys ~app:*");
    once(&gate)
        .exits(0)
        .says("could not check that it takes writes");
    server.cli("ACL SETUSER default -@dangerous");
    once(&server.address()).exits(0).says("INFO was refused");
}

#[test]
fn the_hint_names_a_line_break_in_rediscli_auth() {
    let server = Redis::start(&format!("--requirepass {SECRET}"));
    let gate = waitfor(&format!("--once redis {}", server.address()));
    gate.env("REDISCLI_AUTH", format!("{SECRET}\n"))
        .run()
        .exits(1)
        .says("REDISCLI_AUTH ends in a line break");
}

#[test]
fn an_endless_answer_names_the_limit() {
    let server = Scripted::start(|_, mut stream| {
        let _ = std::io::Write::write_all(
            &mut stream,
            &[b"$99999999\r\n", &vec![b'x'; 17 << 20][..]].concat(),
        );
        stay_silent(stream);
    });
    once(&format!("{} --attempt-timeout 1m", server.address()))
        .exits(1)
        .concludes("limit of 16 MiB");
}

#[test]
fn a_proxy_that_lacks_info_is_ready_with_a_warning() {
    use std::io::{Read, Write};
    for refusal in ["", "-unsupported command\r\n"] {
        let proxy = crate::support::scripted::Scripted::start(move |_, mut stream| {
            let mut request = [0; 512];
            while let Ok(length @ 1..) = stream.read(&mut request) {
                let answer = if request[..length].ends_with(b"PING\r\n") {
                    "+PONG\r\n"
                } else {
                    refusal
                };
                if answer.is_empty() || stream.write_all(answer.as_bytes()).is_err() {
                    break;
                }
            }
        });
        waitfor(&format!("--once redis {}", proxy.address()))
            .run()
            .exits(0)
            .says("INFO");
    }
}

#[test]
fn a_user_that_may_not_ping_is_judged_by_a_read() {
    let server = Redis::start("");
    let gate = format!("{} --user app -a {SECRET}", server.address());
    let allow = |rights: &str| {
        server.cli(&format!("ACL SETUSER app reset on >{SECRET} {rights}"));
        let cli = |command: &str| server.cli(&format!("--user app -a {SECRET} {command}"));
        assert!(cli("PING").contains("NOPERM"));
        !cli("GET app:1").contains("NOPERM")
    };
    assert!(allow("~app:* +@read +@write"));
    once(&gate)
        .exits(0)
        .says("may not PING")
        .never_says("may still be loading");
    assert!(allow("~app:* +get +set"));
    once(&gate).exits(0).says("may still be loading");
    assert!(!allow("~app:*"));
    once(&gate).exits(1).concludes("grant this user +ping");
}

#[test]
fn a_sentinel_is_named_as_one() {
    let sentinel = Redis::sentinel();
    assert_eq!(sentinel.cli("PING").trim(), "PONG");
    once(&sentinel.address()).exits(0);
    for check in [
        "--role master",
        "--role replica",
        "--exists key",
        "--cluster",
        "--role master --invert",
    ] {
        once(&format!("{} {check}", sentinel.address()))
            .exits(1)
            .concludes("is a Sentinel");
    }
}
