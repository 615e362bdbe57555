//! What `differential` cannot compare with another client.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ServerConfig, ServerConnection};

use crate::support::certificates::{pem, provider};
use crate::support::nginx::Nginx;
use crate::support::postgres::{ONLY_WITH_TLS, Postgres, shared};
use crate::support::process::{scratch_dir, write};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::Scripted;

fn https(server: &Nginx, rest: &str) -> Finished {
    waitfor(&format!(
        "--once http https://localhost:{}/ok {rest}",
        server.port
    ))
    .run()
}

#[test]
fn a_refusal_says_why_and_what_to_do() {
    for (certificate, ca, expected) in [
        (
            "server",
            "other-ca",
            "not trusted (hint: give its CA with --cacert",
        ),
        ("self-signed", "ca", "not trusted"),
        ("expired", "ca", "expired on 2021-01-01"),
        ("future", "ca", "not valid until 2090-01-01"),
        (
            "other-name",
            "ca",
            "is for db.example, not for localhost (hint: connect by one of its names",
        ),
        ("forged", "ca", "signature is wrong"),
        ("for-clients", "ca", "not meant for a server"),
        ("under-expired-ca", "expired-ca", "out of date"),
        (
            "server",
            "expired-ca",
            "not trusted (hint: give its CA with --cacert",
        ),
        ("p521", "ca", "P-384"),
    ] {
        let server = Nginx::with_certificate(certificate, "");
        https(&server, &format!("--cacert {}", pem(&format!("{ca}.crt"))))
            .exits(1)
            .waited_for("tls")
            .concludes(expected);
    }
}

#[test]
fn a_server_without_its_certificates_key_is_never_ready() {
    for version in [&rustls::version::TLS12, &rustls::version::TLS13] {
        for (certificate, key, code) in [
            ("version-1", "version-1", 0),
            ("version-1", "client", 1),
            ("server", "client", 1),
        ] {
            let builder = ServerConfig::builder_with_provider(provider().into())
                .with_protocol_versions(&[version])
                .unwrap()
                .with_no_client_auth();
            let key = PrivateKeyDer::from_pem_file(pem(&format!("{key}.key"))).unwrap();
            let chain =
                vec![CertificateDer::from_pem_file(pem(&format!("{certificate}.crt"))).unwrap()];
            let identity = CertifiedKey::new(
                chain,
                builder
                    .crypto_provider()
                    .key_provider
                    .load_private_key(key)
                    .unwrap(),
            );
            let config =
                Arc::new(builder.with_cert_resolver(Arc::new(SingleCertAndKey::from(identity))));
            let server = Scripted::start(move |_, mut stream| {
                drop(
                    ServerConnection::new(config.clone())
                        .unwrap()
                        .complete_io(&mut stream),
                )
            });
            waitfor(&format!("--once tcp {} -k", server.address()))
                .run()
                .exits(code);
        }
    }
}

#[test]
fn the_server_name_is_checked_and_sent() {
    let server = Nginx::with_certificate(
        "other-name",
        "location /names { return 200 '$ssl_server_name $host'; }",
    );
    let gate = format!(
        "--once http https://127.0.0.1:{}/names --cacert {}",
        server.port,
        pem("ca.crt")
    );
    waitfor(&format!(
        "{gate} --tls-server-name db.example --body 'db.example 127.0.0.1'"
    ))
    .run()
    .exits(0);
    waitfor(&format!("{gate} --tls-server-name other.example"))
        .run()
        .exits(1);
}

#[test]
fn a_ca_file_may_come_late_or_from_the_environment() {
    let (server, dir) = (Nginx::with_certificate("server", ""), scratch_dir());
    let gate = format!("http https://localhost:{}/ok", server.port);
    let mut run = waitfor(&format!("{gate} --cacert ca.crt"))
        .dir(&dir)
        .start();
    run.until_logged("ca.crt does not exist");
    write(&dir, "ca.crt", "nonsense");
    run.until_logged("holds no PEM certificate");
    write(
        &dir,
        "ca.crt",
        format!(
            "\u{feff}{}",
            std::fs::read_to_string(pem("ca.crt"))
                .unwrap()
                .replace('\n', "\r\n  ")
        ),
    );
    run.finish().exits(0);
    waitfor(&format!("--once {gate}"))
        .env("SSL_CERT_FILE", pem("ca.crt"))
        .run()
        .exits(0);
}

#[test]
fn client_certificates() {
    let identity = |name: &str| {
        format!(
            "--cert {} --key {}",
            pem(&format!("{name}.crt")),
            pem(&format!("{name}.key"))
        )
    };
    let server = Nginx::with_certificate(
        "server",
        &format!(
            "ssl_verify_client on; ssl_client_certificate {};",
            pem("ca.crt")
        ),
    );
    https(&server, &format!("-k {}", identity("client"))).exits(0);
    https(&server, &format!("-k {}", identity("client-version-1"))).exits(0);
    https(&server, "-k").exits(1);
    https(
        &server,
        &format!(
            "-k --cert {} --key {}",
            pem("client.crt"),
            pem("server.key")
        ),
    )
    .exits(1)
    .concludes("is not the key of");

    let database = Postgres::new()
        .certificate("server")
        .access("hostssl all all all cert")
        .started();
    let gate = format!(
        "--once postgres postgres://app@{}/todo --login",
        database.address()
    );
    waitfor(&format!("{gate} {}", identity("client")))
        .run()
        .exits(0);
    waitfor(&gate)
        .env("PGSSLCERT", pem("client.crt"))
        .env("PGSSLKEY", pem("client.key"))
        .run()
        .exits(0);
    waitfor(&gate)
        .run()
        .exits(1)
        .concludes("requires a valid client certificate");
}

#[test]
fn postgres_binds_the_channel_and_says_when_tls_is_missing() {
    let server = Postgres::new()
        .certificate("self-signed")
        .access(ONLY_WITH_TLS)
        .started();
    waitfor(&format!(
        "--once postgres {}?channel_binding=require",
        server.url()
    ))
    .run()
    .exits(0);
    waitfor(&format!(
        "--once postgres {} --password wrong",
        server.url()
    ))
    .run()
    .exits(1)
    .concludes("password rejected");
    waitfor(&format!(
        "--once postgres {} --cacert {}",
        server.url(),
        pem("ca.crt")
    ))
    .run()
    .exits(1)
    .concludes("not trusted");
    for wish in ["sslmode=require", "ssl=true"] {
        waitfor(&format!("--once postgres {}?{wish}", shared().url()))
            .run()
            .exits(1)
            .concludes("does not support TLS");
    }
}

#[test]
fn a_changed_ca_file_is_noticed() {
    let (server, dir) = (Nginx::with_certificate("server", ""), scratch_dir());
    let file = write(&dir, "ca.crt", std::fs::read(pem("other-ca.crt")).unwrap());
    let mut run = waitfor(&format!("tcp localhost:{} --cacert {file}", server.port)).start();
    run.until_logged("not trusted");
    write(&dir, "ca.crt", std::fs::read(pem("ca.crt")).unwrap());
    run.finish().exits(0);
}

#[test]
fn postgres_honours_sslsni_and_refuses_a_revocation_list_at_home() {
    let (sender, names_host) = std::sync::mpsc::channel();
    let server = Scripted::start(move |_, mut stream| {
        let mut hello = [0; 4096];
        let length = std::io::Read::read(&mut stream, &mut hello).unwrap();
        sender
            .send(String::from_utf8_lossy(&hello[..length]).contains("localhost"))
            .unwrap();
    });
    let gate = format!(
        "--once postgres 'localhost:{}?sslmode=require&sslnegotiation=direct'",
        server.port
    );
    for (value, is_sent) in [("1", true), ("0", false)] {
        waitfor(&gate).env("PGSSLSNI", value).run().exits(1);
        assert_eq!(names_host.recv().unwrap(), is_sent);
    }
    let home = scratch_dir();
    write(&home, ".postgresql/root.crl", "a list");
    waitfor(&format!("{gate} --cacert {}", pem("ca.crt")))
        .env("HOME", home.path())
        .run()
        .exits(1)
        .concludes("root.crl");
}
