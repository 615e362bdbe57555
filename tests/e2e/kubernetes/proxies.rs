//! Which proxy is used on the way to the API server, beside kubectl.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::both::kubectl_wait;
use super::kubeconfig::{CALL, changed};
use crate::comparison::Case;
use crate::support::SECRET;
use crate::support::namespace::Namespace;
use crate::support::process::free_port;
use crate::support::relay::{Fault, carry, tunnel};
use crate::support::scripted::Scripted;

#[test]
fn the_variables_are_read_as_go_reads_them() {
    let namespace = Namespace::new();
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    let (port, closed) = (namespace.cluster.port, format!("127.0.0.1:{}", free_port()));
    kubectl.compare(Case::works(CALL).env("HTTPS_PROXY", &closed));

    // This address reaches the server on loopback, but is not exempt for that.
    let server = format!("0.0.0.0:{port}");
    let config = changed(
        &namespace,
        json!({"server": format!("https://{server}"), "tls-server-name": "kubernetes"}),
        json!({}),
    );
    for (name, no_proxy, is_direct) in [
        ("NO_PROXY", "a.example, 10.*, 0.0.0.0 ,", true),
        ("no_proxy", "0.0.0.0/8", true),
        ("NO_PROXY", &server, true),
        ("NO_PROXY", "a.example,*", true),
        ("NO_PROXY", "0.*,0.0.0.0:1,", false),
    ] {
        kubectl.compare(
            Case::works_if(is_direct, CALL)
                .env("KUBECONFIG", &config)
                .env("HTTPS_PROXY", &closed)
                .env(name, no_proxy),
        );
    }
    kubectl.compare(
        Case::works(CALL)
            .env("KUBECONFIG", &config)
            .env("ALL_PROXY", &closed)
            .env("HTTP_PROXY", &closed),
    );
    let with_login = format!("http://app:{SECRET}@{closed}");
    kubectl
        .compare(
            Case::fails(CALL)
                .env("KUBECONFIG", &config)
                .env("https_proxy", &with_login),
        )
        .gate
        .concludes(&format!("its proxy {closed}: connection refused"))
        .never_says(SECRET);

    let tunnel = tunnel(&server, port);
    kubectl.compare(
        Case::works(CALL)
            .env("KUBECONFIG", &config)
            .env("HTTPS_PROXY", tunnel.address()),
    );
    assert!(tunnel.connections() >= 2);
}

#[test]
fn proxy_url_beats_the_variables_and_may_be_socks() {
    let namespace = Namespace::new();
    let kubectl = kubectl_wait(&namespace).allowing_usage_errors();
    let (port, closed) = (namespace.cluster.port, format!("127.0.0.1:{}", free_port()));
    let (tunnel, socks) = (
        tunnel(&closed, port),
        Scripted::start(move |_, client| socks5(client, port)),
    );
    for (proxy, passes) in [
        (format!("http://{}", tunnel.address()), true),
        (format!("socks5://app:p%40ss@{}", socks.address()), true),
        (format!("socks5://app:wrong@{}", socks.address()), false),
        (format!("ftp://{}", tunnel.address()), false),
    ] {
        let config = changed(
            &namespace,
            json!({"server": format!("https://{closed}"), "proxy-url": proxy}),
            json!({}),
        );
        kubectl.compare(
            Case::works_if(passes, CALL)
                .env("KUBECONFIG", &config)
                .env("NO_PROXY", "*")
                .env("HTTPS_PROXY", &closed),
        );
    }
}

/// Wants the login `app:p@ss`, and takes a request for any IPv4 address to `backend`.
fn socks5(mut client: TcpStream, backend: u16) {
    let mut exchange = |answer: &[u8], expected: &[u8]| {
        let mut request = [0; 64];
        client.read(&mut request).is_ok()
            && request.starts_with(expected)
            && client.write_all(answer).is_ok()
    };
    if exchange(&[5, 2], &[5])
        && exchange(&[1, 0], b"\x01\x03app\x04p@ss")
        && exchange(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0], &[5, 1, 0, 1])
    {
        carry(client, backend, &Fault::None, || true);
    }
}
