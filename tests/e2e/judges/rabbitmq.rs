//! amqp-get asks a queue for a message.

use crate::comparison::{Case, Client, Judge, Task};
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::rabbitmq::{got_an_answer, rabbitmq};
use crate::support::run::waitfor;

const ORDERS: Task = Task {
    client: "-q orders",
    gate: "--queue orders",
};
const UNCHECKED: Task = Task { gate: "", ..ORDERS };
const JOBS: Task = Task {
    client: "-q jobs",
    gate: "--queue jobs",
};
const MISSING: Task = Task {
    client: "-q missing",
    gate: "--queue missing",
};
const OWN: Task = Task {
    client: "-q own",
    gate: "--queue own --queue orders",
};

/// `url` may be followed by options of TLS.
fn works_if(should_work: bool, url: &str, task: Task) -> Case {
    let case = Case::works_if(should_work, "").task(task);
    case.client(format!("-u {url}")).gate(url)
}

fn works(url: &str, task: Task) -> Case {
    works_if(true, url, task)
}

fn fails(url: &str, task: Task) -> Case {
    works_if(false, url, task)
}

#[test]
fn amqp_get_agrees() {
    let amqp_get = Client::new("amqp-get").works_when(|answer| got_an_answer(answer.code));
    let judge = Judge::new(amqp_get, "--once --attempt-timeout 60s rabbitmq")
        .documented_in("docs/rabbitmq.md", "Differences from amqp-get");
    let server = rabbitmq();
    let url = server.url();
    let secure = |ca: &str| {
        let port = server.tls_port;
        format!(
            "amqps://app:{SECRET}@localhost:{port}/shop --cacert {}",
            pem(ca)
        )
    };
    let anonymous = format!("amqp://{}/shop", server.address());
    for case in [
        works(&url, ORDERS).state("a classic queue"),
        works(&url, JOBS).state("a quorum queue"),
        fails(&url, MISSING).state("no such queue"),
        fails(&url.replace(SECRET, "wrong"), UNCHECKED).state("a wrong password"),
        fails(&url.replace("/shop", "/missing"), UNCHECKED),
        fails(&url.replace("/shop", "/private"), UNCHECKED),
        fails(&url.replace("/shop", "/full"), UNCHECKED),
        works(&secure("ca.crt"), ORDERS).state("TLS"),
        fails(&secure("other-ca.crt"), UNCHECKED).state("another CA"),
        fails(&anonymous, UNCHECKED).state("No login is given, and `guest` is refused"),
        fails(&anonymous, ORDERS).state("the same, with a check"),
    ] {
        judge.compare(case);
    }

    let _owner = server.consumer("-q own -x");
    waitfor(&format!("rabbitmq {url} --queue own"))
        .run()
        .exits(0);
    judge.compare(fails(&url, OWN).state("The queue is exclusive to another connection"));
    judge.saw_every_documented_difference();
}
