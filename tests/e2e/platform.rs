//! What `scripts/cross-check` runs against a binary for another processor, besides the tests that
//! need no server: the hashes and ciphers have their own code for each processor.

use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::postgres::{ONLY_WITH_TLS, Postgres};
use crate::support::run::waitfor;

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn logs_in_with_scram_over_verified_tls() {
    let server = Postgres::new()
        .access(ONLY_WITH_TLS)
        .certificate("server")
        .started();
    let login = |url: String, ca: &str| {
        waitfor("--once --attempt-timeout 1m postgres --query 'select ssl::text from pg_stat_ssl where pid = pg_backend_pid()' --expect true")
            .arg(format!("{url}?sslmode=verify-full&sslrootcert={}", pem(ca)))
            .run()
    };
    login(server.url(), "ca.crt").exits(0);
    login(server.url().replace(SECRET, "wrong"), "ca.crt")
        .exits(1)
        .concludes("password rejected");
    login(server.url(), "other-ca.crt")
        .exits(1)
        .waited_for("tls");
}
