//! Looking up hosts, in a root with its own /etc/hosts.

use crate::support::jail::Jail;
use crate::support::millis;
use crate::support::nginx::Nginx;
use crate::support::process::{fifo, write};

#[test]
fn no_answer_is_remembered() {
    let (jail, server) = (Jail::with_binary(), Nginx::start(""));
    for gate in [
        format!("http api:{}/ok", server.port),
        format!("tcp api:{}", server.port),
    ] {
        write(&jail.root, "etc/hosts", "127.0.0.1 other\n");
        let mut run = jail.waitfor(&gate).start();
        run.until_logged("the name api does not resolve");
        write(&jail.root, "etc/hosts", "127.0.0.2 api\n");
        run.until_logged("refused");
        write(&jail.root, "etc/hosts", "127.0.0.1 api\n");
        run.finish().exits(0);
    }
}

#[test]
fn every_address_of_a_name_is_tried() {
    let (jail, server) = (Jail::with_binary(), Nginx::start(""));
    write(
        &jail.root,
        "etc/hosts",
        "::1 localhost\n127.0.0.2 localhost\n127.0.0.1 localhost\n",
    );
    jail.waitfor(&format!(
        "--once http localhost:{0}/ok --and tcp localhost:{0} --and dns localhost --min 2",
        server.port
    ))
    .run()
    .exits(0);

    write(
        &jail.root,
        "etc/hosts",
        "127.0.0.1 localhost\n::1 localhost\n",
    );
    let only_v6 = std::net::TcpListener::bind("[::1]:0").unwrap();
    jail.waitfor(&format!(
        "--once tcp localhost:{}",
        only_v6.local_addr().unwrap().port()
    ))
    .run()
    .exits(0);
}

#[test]
fn a_stuck_lookup_does_not_hold_up_the_exit() {
    let jail = Jail::with_binary();
    // Opening a pipe blocks for ever, as a resolver that never answers does for a while.
    fifo(&jail.root, "etc/hosts");
    let ran = jail
        .waitfor(
            "postgres db --and http api --and dns cache --and redis file:/etc/hosts --timeout 1s",
        )
        .run();
    assert!(ran.exits(124).concludes("no answer").elapsed < millis(6_000));
}
