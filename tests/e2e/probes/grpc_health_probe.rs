//! grpc-health-probe's command line, with the probe beside the gate.

use tonic_health::ServingStatus;

use crate::support::certificates::pem;
use crate::support::grpc::Grpc;
use crate::support::nginx::Nginx;
use crate::support::process::{free_port, tool};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::Scripted;

/// Both take the same words, and must agree with `works`.
#[track_caller]
fn both(works: bool, line: &str) -> Finished {
    let mut probe = tool("grpc-health-probe");
    // It retries until its limit, so only a call that should work gets a long one.
    probe.env_clear().args(
        ["-connect-timeout=1m", "-rpc-timeout=1m"]
            .iter()
            .filter(|_| works),
    );
    let theirs = probe
        .args(shell_words::split(line).unwrap())
        .output()
        .unwrap();
    assert_eq!(
        theirs.status.success(),
        works,
        "{line}: {}",
        String::from_utf8_lossy(&theirs.stderr)
    );
    let ours = waitfor(&format!("--once grpc {line}")).run();
    assert_eq!(
        ours.code,
        Some(i32::from(!works)),
        "{line}: {}",
        ours.stderr
    );
    ours
}

#[test]
fn addresses_and_services() {
    let port = free_port();
    let server = Grpc::on(port);
    server.set("up", ServingStatus::Serving);
    server.set("down", ServingStatus::NotServing);
    for (works, line) in [
        (true, "-addr=:PORT"),
        (true, "-addr localhost:PORT -service up -v"),
        (true, "--addr=127.0.0.1:PORT --service= -tls=false"),
        (
            true,
            "-addr=dns:///127.0.0.1:PORT -connect-timeout 1m30s -rpc-timeout=30.5s",
        ),
        (true, "-addr=passthrough:///127.0.0.1:PORT"),
        (false, "-addr=:PORT -service=down"),
        (false, "-addr=:PORT -service=none"),
        (false, "-addr=:PORT -tls=true"),
    ] {
        both(works, &line.replace("PORT", &port.to_string()));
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
    both(
        true,
        &format!("{tls} -tls-ca-cert {ca} -tls-server-name db.example {identity}"),
    );
    both(false, &format!("{tls} -tls-ca-cert {ca} {identity}")).concludes("is for db.example");
    both(false, &format!("{tls} -tls-no-verify=false {identity}")).concludes("not trusted");
    both(false, &format!("{tls} -tls-no-verify")).waited_for("auth");
    both(
        true,
        &format!("{tls} -tls-no-verify -rpc-header 'x-key: open'"),
    );
    both(true, &format!("{tls} -tls-no-verify -user-agent gate"));

    let plain = Nginx::start(&format!("location /grpc {{ grpc_pass 127.0.0.1:{port}; }}"));
    for scheme in ["unix:", "unix://"] {
        both(
            true,
            &format!("-addr={scheme}{}/socket", plain.dir.path().display()),
        );
    }
}

#[test]
fn each_time_limit_is_named() {
    let silent = Scripted::silent();
    both(
        false,
        &format!("-addr={} -tls -connect-timeout=700ms", silent.address()),
    )
    .concludes("no answer within 700ms, while");
    both(
        false,
        &format!("-addr={} -rpc-timeout=200ms", silent.address()),
    )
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
        waitfor(&format!("--once file /none --then grpc {rest}"))
            .run()
            .exits(2)
            .says(expected);
    }
}
