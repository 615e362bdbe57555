use tonic_health::ServingStatus;

use crate::support::certificates::pem;
use crate::support::cluster;
use crate::support::grpc::Grpc;
use crate::support::nginx::Nginx;
use crate::support::process::{free_port, scratch_dir, write};
use crate::support::run::{Finished, waitfor};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once grpc {rest}")).run()
}

#[test]
fn only_serving_is_ready() {
    let port = free_port();
    let server = Grpc::on(port);
    let mut run = waitfor(&format!("grpc 127.0.0.1:{port} --service shop.Orders")).start();
    run.until_logged("does not know the service");
    server.set("shop.Orders", ServingStatus::NotServing);
    run.until_logged("NOT_SERVING");
    server.set("shop.Orders", ServingStatus::Serving);
    run.finish().exits(0);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn etcd_is_a_server_in_another_language() {
    once(&format!("127.0.0.1:{}", cluster::shared().etcd_port)).exits(0);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn tls_and_metadata_through_a_gateway() {
    let port = free_port();
    let _server = Grpc::on(port);
    let gateway = Nginx::with_certificate(
        "server",
        &format!(
            "location /grpc {{ if ($http_x_key != open) {{ return 401; }} grpc_pass 127.0.0.1:{port}; }}"
        ),
    );
    let gate = format!("localhost:{} --cacert {}", gateway.port, pem("ca.crt"));
    once(&format!("{gate} -H 'x-key: open'")).exits(0);
    once(&gate).exits(1).waited_for("auth");
    once(&format!("grpcs://localhost:{}", gateway.port))
        .exits(1)
        .concludes("not trusted");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_web_server_is_not_a_health_service() {
    let server = Nginx::start("location /grpc { return 200; }");
    once(&format!("127.0.0.1:{}", server.port))
        .exits(1)
        .never_says("refused");
}

#[test]
fn no_part_of_a_url_is_lost_in_silence() {
    let port = free_port();
    let _server = Grpc::on(port);
    once(&format!(
        "grpc://app:word@127.0.0.1:{port}/shop.Orders?port=1"
    ))
    .exits(0)
    .says("login was not sent")
    .says("path was not used");
    once(&format!("grpc://127.0.0.1:{port}?tls=true"))
        .exits(1)
        .concludes("TLS");
}

#[test]
fn a_list_is_several_targets() {
    let (up, down, dir) = (free_port(), free_port(), scratch_dir());
    let _server = Grpc::on(up);
    let list = format!("127.0.0.1:{up},127.0.0.1:{down}");
    assert_eq!(
        once(&list).exits(1).concludes("connection refused").done()["targets"],
        2
    );
    once(&format!("{list} --any")).exits(0);
    once(&format!("file:{}", write(&dir, "list", list)))
        .exits(1)
        .concludes("a list of several targets");
}
