use crate::support::certificates::pem;
use crate::support::nginx::Nginx;
use crate::support::redis::Redis;
use crate::support::run::{Finished, waitfor};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once tcp {rest}")).run()
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn it_takes_ports_sockets_and_urls() {
    let server = Redis::start("");
    let (address, dir) = (server.address(), server.dir.path().display());
    once(&format!("{address} {dir}/socket unix://{dir}/socket 'jdbc:sqlserver://{address};password=x' https://{address}/a?b")).exits(0);
    once(&format!("{dir}/none")).exits(1).concludes("no such socket");
}

#[test]
fn a_scheme_gives_the_port() {
    // The first stage never opens, so these are named and not contacted.
    waitfor("--once file /none --then tcp amqps://u:p@mq/v mongodb://m [::1]:80 env:8080")
        .run()
        .says("tcp mq:5671, tcp m:27017, tcp [::1]:80, tcp env:8080");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn an_answer_that_differs_is_shown() {
    let server = Redis::start("");
    once(&format!(r"{} --send 'PING\r\nQUIT\r\n' --expect +PING", server.address()))
        .exits(1)
        .concludes("found \"+PONG +OK\"");
    once(&format!(r"{} --send 'PING\r\n' --expect +PING --attempt-timeout 2s", server.address()))
        .exits(1)
        .concludes("found \"+PONG\"");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn tls_is_a_checked_handshake() {
    let (secure, plain) = (Nginx::with_certificate("server", ""), Nginx::start(""));
    once(&format!("127.0.0.1:{} --cacert {}", secure.port, pem("ca.crt"))).exits(0).says("with TLS");
    once(&format!("127.0.0.1:{} --tls", secure.port)).exits(1).concludes("not trusted");
    once(&format!("127.0.0.1:{} --tls -k", plain.port)).exits(1).concludes("not TLS");
}
