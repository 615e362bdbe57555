//! amqp-get asks a queue for a message.

use super::Judge;
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::rabbitmq::{can_get, rabbitmq};
use crate::support::run::waitfor;

#[test]
fn amqp_get_agrees() {
    let (server, mut judge) = (rabbitmq(), Judge::new("docs/rabbitmq.md", "amqp-get"));
    let mut compare = |state: &str, should_work, url: &str, queue: &str, checks: &str| {
        let gate = waitfor(&format!(
            "rabbitmq {url} {checks} --once --attempt-timeout 60s"
        ))
        .run();
        judge.compare(
            state,
            should_work,
            can_get(&format!("-u {url} -q {queue}")),
            &gate,
        );
    };
    let url = server.url();
    compare("a classic queue", true, &url, "orders", "--queue orders");
    compare("a quorum queue", true, &url, "jobs", "--queue jobs");
    compare("no such queue", false, &url, "missing", "--queue missing");
    compare(
        "a wrong password",
        false,
        &url.replace(SECRET, "wrong"),
        "orders",
        "",
    );
    for vhost in ["/missing", "/private", "/full"] {
        compare(vhost, false, &url.replace("/shop", vhost), "orders", "");
    }
    let secure = format!(
        "amqps://app:{SECRET}@localhost:{}/shop --cacert",
        server.tls_port
    );
    compare(
        "TLS",
        true,
        &format!("{secure} {}", pem("ca.crt")),
        "orders",
        "--queue orders",
    );
    compare(
        "another CA",
        false,
        &format!("{secure} {}", pem("other-ca.crt")),
        "orders",
        "",
    );

    let anonymous = format!("amqp://{}/shop", server.address());
    compare(
        "No login is given, and `guest` is refused",
        false,
        &anonymous,
        "orders",
        "",
    );
    compare(
        "the same, with a check",
        false,
        &anonymous,
        "orders",
        "--queue orders",
    );

    let _owner = server.consumer("-q own -x");
    waitfor(&format!("rabbitmq {url} --queue own"))
        .run()
        .exits(0);
    compare(
        "The queue is exclusive to another connection",
        false,
        &url,
        "own",
        "--queue own --queue orders",
    );
    judge.agrees_with_docs();
}
