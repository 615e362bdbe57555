//! mongoexport, which has MongoDB's Go driver, reads a collection from the primary.

use super::{Judge, succeeds};
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::mongodb::{Mongod, certificate_with_key, mongo_tool, mongodb};
use crate::support::process::free_port;
use crate::support::relay::forward;
use crate::support::run::{Finished, waitfor};

struct Comparison(Judge);

impl Comparison {
    #[track_caller]
    fn of(&mut self, state: &str, should_work: bool, url: &str, checks: &str) -> Finished {
        let mut client = mongo_tool("mongodb", "mongoexport");
        client.arg(format!("--uri={url}"));
        client.args(["--collection=orders", "--readPreference=primary"]);
        let works = succeeds(&mut client, should_work);
        let gate = waitfor(&format!(
            "mongodb '{url}' {checks} --once --attempt-timeout 60s"
        ))
        .run();
        self.0.compare(state, should_work, works, &gate);
        gate
    }
}

#[test]
fn mongoexport_agrees() {
    let mut compare = Comparison(Judge::new("docs/mongodb.md", "mongoexport"));
    logins(&mut compare);
    replica_set(&mut compare);
    compare.0.agrees_with_docs();
}

fn logins(compare: &mut Comparison) {
    let (address, ca) = (mongodb().address(), pem("ca.crt"));
    for (user, password, query, should_work) in [
        ("app", SECRET, "authMechanism=SCRAM-SHA-256", true),
        ("app", SECRET, "authMechanism=SCRAM-SHA-1", true),
        ("app", SECRET, &format!("tls=true&tlsCAFile={ca}"), true),
        (
            "app",
            SECRET,
            &format!("tls=true&tlsCAFile={}", pem("other-ca.crt")),
            false,
        ),
        ("app", "wrong", "w=1", false),
        ("old", SECRET, "w=1", true),
        ("old", "wrong", "w=1", false),
        ("old", SECRET, "authMechanism=SCRAM-SHA-256", false),
        ("root", SECRET, "authSource=admin", true),
        ("root", SECRET, "w=1", false),
        ("app", SECRET, "replicaSet=rs0", false),
    ] {
        let url = format!("mongodb://{user}:{password}@{address}/shop?{query}");
        compare.of(&format!("{user} {query}"), should_work, &url, "");
    }
    for (name, should_work) in [("client", true), ("server", false)] {
        let query = format!(
            "tls=true&tlsCAFile={ca}&tlsCertificateKeyFile={}",
            certificate_with_key(name)
        );
        let url = format!("mongodb://{address}/shop?authMechanism=MONGODB-X509&{query}");
        compare.of("a certificate", should_work, &url, "");
    }
    compare.of(
        "No login is given, and the server wants one",
        false,
        &format!("mongodb://{address}/shop?w=1"),
        "",
    );
}

/// Its members are config servers, so that a mongos can use them too.
fn replica_set(compare: &mut Comparison) {
    let [first, second] = [(); 2].map(|()| Mongod::start("--configsvr --replSet rs0"));
    let url = |seeds: &str| format!("mongodb://{seeds}/config?replicaSet=rs0");
    let direct = |member: &Mongod| {
        format!(
            "mongodb://{}/config?directConnection=true",
            member.address()
        )
    };
    let both = url(&format!("{},{}", first.address(), second.address()));
    compare
        .of("not initiated", false, &both, "")
        .concludes("the replica set is not initiated");
    compare.of(
        "The set has no primary, with `--any-member`",
        false,
        &both,
        "--any-member",
    );

    // The set knows the first member by a relay's port.
    let mut run = waitfor(&format!("mongodb {both}")).start();
    let advertised = free_port();
    let relay = forward(advertised, first.port);
    first.eval(&format!(
        "assert.commandWorked(rs.initiate({{_id: 'rs0', configsvr: true, members: [
            {{_id: 0, host: '127.0.0.1:{advertised}'}}, {{_id: 1, host: '{}', priority: 0, votes: 0}}]}}))",
        second.address()
    ));
    run.finish().exits(0).says("it is the primary of rs0");
    second.until("db.hello().secondary && !!db.hello().primary");
    compare.of("the seed is a secondary", true, &url(&second.address()), "");
    compare.of(
        "a seed is down",
        true,
        &url(&format!("127.0.0.1:{},{}", free_port(), first.address())),
        "",
    );
    compare
        .of("another set", false, &both.replace("rs0", "rs1"), "")
        .concludes("expected the replica set rs1");
    compare
        .of(
            "`directConnection` to a secondary",
            true,
            &direct(&second),
            "",
        )
        .concludes("a secondary of rs0");
    waitfor(&format!("mongodb --host rs0/{}", second.address()))
        .run()
        .exits(0)
        .says("the primary");

    let mongos = Mongod::mongos(&format!("rs0/127.0.0.1:{advertised}"));
    compare
        .of(
            "mongos",
            true,
            &format!("mongodb://{}/config?w=1", mongos.address()),
            "",
        )
        .says("it is a mongos");
    drop(mongos);

    drop(relay);
    compare
        .of(
            "the primary's name does not work",
            false,
            &url(&first.address()),
            "",
        )
        .concludes(&format!(
            "the primary cannot be reached at its advertised address 127.0.0.1:{advertised}"
        ));
    waitfor(&format!("mongodb {} --invert --once", first.address()))
        .run()
        .exits(1);
    compare.of("the same, directly", true, &direct(&first), "");

    let impostor = forward(advertised, mongodb().port);
    let ran = waitfor(&format!(
        "mongodb {} --once --attempt-timeout 60s",
        first.address()
    ))
    .run();
    ran.exits(1)
        .concludes("expected the replica set rs0, but it is a standalone server");
    drop(impostor);

    let _relay = forward(advertised, first.port);
    first.eval(
        "db.adminCommand({replSetStepDown: 600, secondaryCatchUpPeriodSecs: 0, force: true})",
    );
    first.until("db.hello().secondary");
    compare
        .of("no primary", false, &both, "")
        .concludes("the replica set has no primary");
}
