//! grpc-health-probe's command line, with the probe beside the gate.

use tonic_health::ServingStatus;

use crate::comparison::{Case, Client, Judge, is_refused};
use crate::support::certificates::pem;
use crate::support::grpc::Grpc;
use crate::support::nginx::Nginx;
use crate::support::process::free_port;
use crate::support::run::waitfor;
use crate::support::scripted::Scripted;

fn probe() -> Judge {
    Judge::new(Client::new("grpc-health-probe"), "--once grpc")
}

/// The probe retries until its limit, so only a call that should work gets a long one.
fn works(line: &str) -> Case {
    Case::works(line).client("-connect-timeout=1m -rpc-timeout=1m")
}

#[test]
fn addresses_and_services() {
    let port = free_port();
    let server = Grpc::on(port);
    server.set("up", ServingStatus::Serving);
    server.set("down", ServingStatus::NotServing);
    let limits = "-connect-timeout 1m30s -rpc-timeout=30.5s";
    for case in [
        works(&format!("-addr=:{port}")),
        works(&format!("-addr localhost:{port} -service up -v")),
        works(&format!("--addr=127.0.0.1:{port} --service= -tls=false")),
        works(&format!("-addr=dns:///127.0.0.1:{port} {limits}")),
        works(&format!("-addr=passthrough:///127.0.0.1:{port}")),
        Case::fails(format!("-addr=:{port} -service=down")),
        Case::fails(format!("-addr=:{port} -service=none")),
        Case::fails(format!("-addr=:{port} -tls=true")),
    ] {
        probe().compare(case);
    }
    waitfor(&format!("--once grpc :{port}")).run().exits(0);
}

#[test]
fn tls_and_metadata() {
    let port = free_port();
    let _server = Grpc::on(port);
    let gateway = Nginx::with_certificate(
        "other-name",
        &format!(
            "ssl_client_certificate {}; ssl_verify_client optional;
             location /grpc {{
               if ($ssl_client_verify = SUCCESS) {{ set $known 1; }}
               if ($http_x_key = open) {{ set $known 1; }}
               if ($http_user_agent ~ ^gate) {{ set $known 1; }}
               if ($known != 1) {{ return 401; }}
               grpc_pass 127.0.0.1:{port}; }}",
            pem("ca.crt")
        ),
    );
    let (tls, ca) = (
        format!("-addr=127.0.0.1:{} -tls", gateway.port),
        pem("ca.crt"),
    );
    let identity = format!(
        "-tls-client-cert={} -tls-client-key {}",
        pem("client.crt"),
        pem("client.key")
    );
    probe().compare(works(&format!(
        "{tls} -tls-ca-cert {ca} -tls-server-name db.example {identity}"
    )));
    probe()
        .compare(Case::fails(format!("{tls} -tls-ca-cert {ca} {identity}")))
        .gate
        .concludes("is for db.example");
    probe()
        .compare(Case::fails(format!(
            "{tls} -tls-no-verify=false {identity}"
        )))
        .gate
        .concludes("not trusted");
    probe()
        .compare(Case::fails(format!("{tls} -tls-no-verify")))
        .gate
        .waited_for("auth");
    probe().compare(works(&format!(
        "{tls} -tls-no-verify -rpc-header 'x-key: open'"
    )));
    probe().compare(works(&format!("{tls} -tls-no-verify -user-agent gate")));

    let plain = Nginx::start(&format!("location /grpc {{ grpc_pass 127.0.0.1:{port}; }}"));
    for scheme in ["unix:", "unix://"] {
        probe().compare(works(&format!(
            "-addr={scheme}{}/socket",
            plain.dir.path().display()
        )));
    }
}

#[test]
fn each_time_limit_is_named() {
    let silent = Scripted::silent();
    probe()
        .compare(Case::fails(format!(
            "-addr={} -tls -connect-timeout=700ms",
            silent.address()
        )))
        .gate
        .concludes("no answer within 700ms, while");
    probe()
        .compare(Case::fails(format!(
            "-addr={} -rpc-timeout=200ms",
            silent.address()
        )))
        .gate
        .concludes("raise --rpc-timeout");
}

#[test]
fn what_could_change_the_answer_is_refused_by_name() {
    for (rest, expected) in [
        ("-addr=:1 -gzip", "--gzip"),
        ("-addr=:1 -version", "--version"),
        ("-addr=:1 -alts", "--alts"),
        ("-addr=:1 -spiffe", "--spiffe"),
        ("-addr=:1 -tls=maybe", "--tls"),
        ("-addr=xds:///orders", "xds:"),
        ("-addr=unix-abstract:orders", "unix-abstract:"),
    ] {
        is_refused(&format!("grpc {rest}"), expected);
    }
}
