//! dig's command line, with dig beside the gate. A loop takes any output of `dig +short` for ready.

use std::net::UdpSocket;

use crate::comparison::{Case, Client, Judge, is_refused};
use crate::support::dnsmasq::Dnsmasq;
use crate::support::process::free_port;
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::Scripted;

const RECORDS: &str = "--host-record=db.test,192.0.2.1,2001:db8::1 --host-record=old.test,192.0.2.2 \
    --mx-host=mail.test,db.test,10 --srv-host=_pg._tcp.test,db.test,5432 --txt-record=app.test,v=2 \
    --cname=www.test,db.test --cname=dead.test,gone.test --host-record=up.localhost,192.0.2.3 --host-record=up.invalid,192.0.2.4 \
    --host-record=loop.test,127.0.0.9 --local=/localhost/ --local=/in-addr.arpa/";

/// The gate must find `record`, which is the last that dig prints, or wait if there is none.
#[track_caller]
fn finds(line: &str, record: Option<&str>) -> Finished {
    let dig = Client::new("dig -r +short")
        .works_when(|answer| answer.code == Some(0) && !answer.stdout.is_empty());
    let judge = Judge::new(dig, "--once dns -r +short");
    let outcome = judge.compare(Case::works_if(record.is_some(), line));
    if let Some(record) = record {
        let printed = outcome.client.stdout.replace('"', "");
        assert_eq!(printed.lines().next_back(), Some(record), "dig {line}");
        outcome.gate.says(record);
    }
    outcome.gate
}

#[test]
fn the_records_are_those_that_dig_finds() {
    let port = free_port();
    let _server = Dnsmasq::on(port, RECORDS);
    for (rest, record) in [
        ("old.test", Some("192.0.2.2")),
        ("www.test A", Some("192.0.2.1")),
        ("aaaa db.test", Some("2001:db8::1")),
        ("old.test AAAA", None),
        ("mail.test IN MX +tcp -4", Some("10 db.test.")),
        ("-t SRV _pg._tcp.test -c in", Some("0 0 5432 db.test.")),
        (
            "-tTXT app.test +time=30 +tries=1 +retry=0 +norecurse +nosearch",
            Some("v=2"),
        ),
        ("none.test +noall +answer", None),
        ("-x 192.0.2.2", Some("old.test.")),
        ("-x 2001:db8::1", Some("db.test.")),
        ("-x 192.0.2.9", None),
        // Resolver libraries answer for these by themselves.
        ("up.localhost", Some("192.0.2.3")),
        ("down.localhost", None),
        ("up.invalid", Some("192.0.2.4")),
        ("-x 127.0.0.9", Some("loop.test.")),
        ("-x 127.0.0.8", None),
    ] {
        finds(&format!("@127.0.0.1 -p {port} {rest}"), record);
    }
    finds(
        &format!("old.test -4 @localhost -p{port}"),
        Some("192.0.2.2"),
    );

    let once =
        |rest: &str| waitfor(&format!("--once dns {rest} --nameserver 127.0.0.1:{port}")).run();
    once("192.0.2.2 --type PTR --expect old.test -t 1m")
        .exits(0)
        .never_says("nothing was looked up");
    once("down.localhost.")
        .exits(1)
        .concludes("does not resolve");
    once("dead.test.")
        .exits(1)
        .concludes("is an alias of gone.test., which has no A record");
    once("mail.test. MX").exits(0);
    once("db.test. mx").exits(1).says("mx is taken as a name");
    assert_eq!(once("db.test.,old.test.").exits(0).done()["targets"], 2);
    once("none.example.")
        .exits(1)
        .concludes(&format!("the nameserver 127.0.0.1:{port} answered REFUSED"));
    once("db.test. -6 --invert")
        .exits(1)
        .concludes("the nameserver: the host has no IPv6 address");
}

#[test]
fn tcp_is_used_when_it_is_asked_for() {
    let (port, front) = (free_port(), free_port());
    let _server = Dnsmasq::on(port, RECORDS);
    let _deaf = UdpSocket::bind(("127.0.0.1", front)).unwrap();
    let _only_tcp = Scripted::on(front, move |_, client| {
        crate::support::relay::carry(client, port, &crate::support::relay::Fault::None, || true)
    });
    finds(
        &format!("@127.0.0.1 -p {front} old.test. A +tcp"),
        Some("192.0.2.2"),
    );
    finds(
        &format!("@127.0.0.1 -p {front} old.test. +time=1 +tries=1"),
        None,
    )
    .concludes(&format!("the nameserver 127.0.0.1:{front} does not answer"));
}

#[test]
fn what_could_change_the_answer_is_refused_by_name() {
    for (rest, expected) in [
        ("db.test +trace", "+trace"),
        ("db.test +cd", "+cd"),
        ("db.test +subnet=192.0.2.0/24", "+subnet"),
        ("db.test ANY", "expected A, AAAA"),
        ("db.test A mail.test MX", "one type"),
        ("db.test @localhost", "one nameserver"),
        ("version.bind CH TXT", "class IN"),
        ("db.test -y key:c2VjcmV0", "not signed"),
        ("db.test -p 0", "port"),
        ("+short", "missing <NAME>"),
    ] {
        is_refused(&format!("dns @127.0.0.1 {rest}"), expected).never_says("c2VjcmV0");
    }
}
