//! kcat reads every partition of a topic to its end.

use super::{Judge, succeeds};
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::kafka::{Kafka, java, kafka, kcat};
use crate::support::process::{eventually, free_port, scratch_dir, write};
use crate::support::relay::forward;
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Scripted, stay_silent};

fn can_read(port: u16, options: &str, should_work: bool) -> bool {
    succeeds(
        &mut kcat(
            port,
            &format!("-C -e -m 60 -X fetch.wait.max.ms=10 {options}"),
        ),
        should_work,
    )
}

#[test]
fn kcat_agrees() {
    let (server, mut judge) = (kafka(), Judge::new("docs/kafka.md", "kcat"));
    let mut compare = |state: &str, should_work, port, client: &str, gate: &str| -> Finished {
        let ran = waitfor(&format!(
            "kafka 127.0.0.1:{port} {gate} --once --attempt-timeout 60s"
        ))
        .run();
        judge.compare(
            state,
            should_work,
            can_read(port, client, should_work),
            &ran,
        );
        ran
    };
    compare(
        "plain text",
        true,
        server.port,
        "-t orders",
        "--topic orders",
    );
    compare(
        "no such topic",
        false,
        server.port,
        "-t missing",
        "--topic missing",
    );

    let (ca, cert, key) = (pem("ca.crt"), pem("client.crt"), pem("client.key"));
    let ssl = format!("-t orders -X security.protocol=ssl -X ssl.ca.location={ca}");
    let identified = format!("{ssl} -X ssl.certificate.location={cert} -X ssl.key.location={key}");
    compare(
        "a certificate",
        true,
        server.ssl,
        &identified,
        &format!("--cacert {ca} --cert {cert} --key {key}"),
    );
    compare(
        "no certificate",
        false,
        server.ssl,
        &ssl,
        &format!("--cacert {ca}"),
    );

    for password in [SECRET, "wrong"] {
        let client = format!(
            "-t orders -X security.protocol=sasl_plaintext -X sasl.mechanism=PLAIN -X sasl.username=app \
             -X sasl.password={password}"
        );
        let gate = format!("--topic orders -u app --password {password} --mechanism PLAIN");
        compare("PLAIN", password == SECRET, server.sasl, &client, &gate);
    }
    compare(
        "No login is given, and the listener wants one",
        false,
        server.sasl,
        "-t orders",
        "",
    )
    .says("no login was checked");

    let named = format!(
        "broker 1 cannot be reached at its advertised listener 127.0.0.1:{}",
        server.advertised
    );
    compare(
        "a wrong advertised listener",
        false,
        server.misadvertised,
        "-t orders",
        "",
    )
    .concludes(&format!("{named}: connection refused"))
    .concludes("advertised.listeners");
    waitfor(&format!(
        "kafka 127.0.0.1:{} --invert --once",
        server.misadvertised
    ))
    .run()
    .exits(1);
    let silent = Scripted::on(server.advertised, |_, stream| stay_silent(stream));
    waitfor(&format!(
        "kafka 127.0.0.1:{} --attempt-timeout 2s",
        server.misadvertised
    ))
    .start()
    .until_logged(&format!("{named}: no answer"));
    drop(silent);
    let forwarded = forward(server.advertised, server.misadvertised);
    compare(
        "an advertised address that leads to the broker",
        true,
        server.misadvertised,
        "-t orders",
        "",
    );
    drop(forwarded);
    judge.agrees_with_docs();
}

/// Kafka 4 refuses the SCRAM of the librdkafka that Debian 12 has.
#[test]
fn kafka_topics_agrees_on_scram() {
    let dir = scratch_dir();
    for (bits, password) in [(256, SECRET), (512, SECRET), (512, "wrong")] {
        let properties = format!(
            "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-{bits}\nsasl.jaas.config=\
             org.apache.kafka.common.security.scram.ScramLoginModule required username=app password=\"{password}\";"
        );
        let (port, path) = (kafka().sasl, write(&dir, "client.properties", properties));
        let arguments =
            format!("--bootstrap-server 127.0.0.1:{port} --command-config {path} --list");
        let client = java("org.apache.kafka.tools.TopicCommand")
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert_eq!(client.status.success(), password == SECRET);
        let gate = waitfor(&format!("kafka {arguments} --once --attempt-timeout 60s")).run();
        assert_eq!(gate.code, client.status.code(), "{}", gate.stderr);
    }
}

/// With a cluster of its own, since a broker that comes and goes would take the partitions of other tests.
#[test]
fn a_partition_without_a_leader_is_not_ready() {
    let (server, second_port) = (Kafka::start(), free_port());
    let gate = |options: &str| {
        waitfor(&format!(
            "kafka {} {options} --attempt-timeout 60s",
            server.address()
        ))
    };
    let mut run = gate("--brokers 2").start();
    run.until_logged("expected at least 2 brokers, found 1");
    let second = server.second_broker(second_port);
    run.finish().exits(0).says("reached 2 of 2 live brokers");

    let mut run = gate("--topic spread").start();
    run.until_logged("the topic spread does not exist");
    server.create_topic("spread");
    run.finish().exits(0);
    assert!(can_read(server.port, "-t spread", true));

    // The controller takes a frozen broker for live until its session ends.
    let signal = |signal| assert_eq!(unsafe { libc::kill(second.pid() as i32, signal) }, 0);
    signal(libc::SIGSTOP);
    waitfor(&format!(
        "kafka {} --topic spread --attempt-timeout 2s",
        server.address()
    ))
    .start()
    .until_logged("broker 2 cannot be reached");
    signal(libc::SIGCONT);

    signal(libc::SIGTERM);
    eventually("the leader to go", || {
        server.listing().contains("leader -1")
    });
    gate("--topic spread --once")
        .run()
        .exits(1)
        .concludes("the topic spread has no leader for 2 of 4 partitions");
    assert!(!can_read(server.port, "-t spread", false));
    gate("--topic orders --once").run().exits(0);
}
