//! Which proxy is used on the way to the API server, beside kubectl.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::json;

use super::both::agree;
use super::kubeconfig::{CALL, changed};
use crate::support::SECRET;
use crate::support::namespace::Namespace;
use crate::support::process::free_port;
use crate::support::relay::{Fault, carry, tunnel};
use crate::support::scripted::Scripted;

#[test]
fn the_variables_are_read_as_go_reads_them() {
    let namespace = Namespace::new();
    let (port, closed) = (namespace.cluster.port, format!("127.0.0.1:{}", free_port()));
    agree(&namespace, CALL, &[("HTTPS_PROXY", &closed)], true);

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
        agree(
            &namespace,
            CALL,
            &[
                ("KUBECONFIG", &config),
                ("HTTPS_PROXY", &closed),
                (name, no_proxy),
            ],
            is_direct,
        );
    }
    agree(
        &namespace,
        CALL,
        &[
            ("KUBECONFIG", &config),
            ("ALL_PROXY", &closed),
            ("HTTP_PROXY", &closed),
        ],
        true,
    );
    let with_login = format!("http://app:{SECRET}@{closed}");
    agree(
        &namespace,
        CALL,
        &[("KUBECONFIG", &config), ("https_proxy", &with_login)],
        false,
    )
    .concludes(&format!("its proxy {closed}: connection refused"))
    .never_says(SECRET);

    let tunnel = tunnel(&server, port);
    agree(
        &namespace,
        CALL,
        &[("KUBECONFIG", &config), ("HTTPS_PROXY", &tunnel.address())],
        true,
    );
    assert!(tunnel.connections() >= 2);
}

#[test]
fn proxy_url_beats_the_variables_and_may_be_socks() {
    let namespace = Namespace::new();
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
        agree(
            &namespace,
            CALL,
            &[
                ("KUBECONFIG", &config),
                ("NO_PROXY", "*"),
                ("HTTPS_PROXY", &closed),
            ],
            passes,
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
