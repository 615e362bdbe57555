//! Certificates, good and bad, made once with openssl.

use std::sync::LazyLock;

use tempfile::TempDir;

use super::process::{scratch_dir, stdout_of, tool};

const NAMES: &str = "-addext subjectAltName=DNS:localhost,IP:127.0.0.1";
const LEAF: &str = "-addext basicConstraints=CA:FALSE";
const PAST: &str = "-not_before 20200101000000Z -not_after 20210101000000Z";

/// The path of `NAME.crt` or `NAME.key`.
pub fn pem(file: &str) -> String {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(make_all);
    FOLDER.path().join(file).display().to_string()
}

fn make_all() -> TempDir {
    let dir = scratch_dir();
    let make = |name: &str, subject: &str, issuer: Option<&str>, options: &str| {
        let key = if options.contains("-newkey") {
            ""
        } else {
            "-newkey ec -pkeyopt ec_paramgen_curve:P-256"
        };
        let signer = issuer
            .map(|issuer| format!("-CA {issuer}.crt -CAkey {issuer}.key"))
            .unwrap_or_default();
        let form = if options.contains("-x509v1") {
            "-config /dev/null"
        } else {
            "-x509"
        };
        let line = format!(
            "req {form} -nodes -subj /CN={subject} {key} {signer} {options} -keyout {name}.key -out {name}.crt"
        );
        stdout_of(
            tool("openssl")
                .args(line.split_whitespace())
                .current_dir(&dir),
        );
    };
    let usual = format!("{NAMES} {LEAF}");
    make("ca", "Test-CA", None, "");
    make("other-ca", "Other-CA", None, "");
    make("impostor-ca", "Test-CA", None, "");
    make("expired-ca", "Expired-CA", None, PAST);
    make("intermediate", "Intermediate", Some("ca"), "");

    make("server", "server", Some("ca"), &usual);
    make("chained", "server", Some("intermediate"), &usual);
    make("self-signed", "localhost", None, "-newkey rsa:2048");
    make("self-signed-leaf", "server", None, &usual);
    make("version-1", "localhost", Some("ca"), "-x509v1");
    make("common-name", "localhost", Some("ca"), LEAF);
    make("marked-as-ca", "server", Some("ca"), NAMES);

    make("expired", "server", Some("ca"), &format!("{usual} {PAST}"));
    make("expired-self-signed", "localhost", None, PAST);
    make(
        "future",
        "server",
        Some("ca"),
        &format!("{usual} -not_before 20900101000000Z -not_after 20910101000000Z"),
    );
    make(
        "other-name",
        "localhost",
        Some("ca"),
        &format!("-addext subjectAltName=DNS:db.example {LEAF}"),
    );
    make("other-name-version-1", "db.example", Some("ca"), "-x509v1");
    make("forged", "server", Some("impostor-ca"), &usual);
    make(
        "forged-version-1",
        "localhost",
        Some("impostor-ca"),
        "-x509v1",
    );
    make(
        "for-clients",
        "server",
        Some("ca"),
        &format!("{usual} -addext extendedKeyUsage=clientAuth"),
    );
    make("under-expired-ca", "server", Some("expired-ca"), &usual);
    make("under-leaf", "forged", Some("server"), &usual);
    make(
        "p521",
        "server",
        Some("ca"),
        &format!("{usual} -newkey ec -pkeyopt ec_paramgen_curve:P-521"),
    );

    make("client", "app", Some("ca"), LEAF);
    make("client-version-1", "app", Some("ca"), "-x509v1");
    stdout_of(
        tool("sh")
            .args(["-c", "cat intermediate.crt >> chained.crt; chmod 644 *.key"])
            .current_dir(&dir),
    );
    dir
}

#[expect(deprecated, reason = "it is the provider that the binary has")]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
