//! What is refused before any server is contacted.

use crate::support::SECRET;
use crate::support::run::{Call, waitfor};

/// The first stage never opens, so a call that is taken contacts nothing.
fn call(gate: &str) -> Call {
    waitfor(&format!(
        "--once file /none --then {}",
        gate.replace("PW", SECRET)
    ))
}

#[test]
fn a_typo_does_not_print_the_password() {
    for gate in [
        "postgres postgres//app:PW@db",
        "postgres postgres:/app:PW@db",
        "postgres 'postgres ://app:PW@db'",
        "postgres postgres:///app:PW@db",
        "postgres postgres://app/PW@db",
        "postgres 'postgres://app PW@db'",
        "postgres postgres://db/todo:PW",
        "postgres postgres://db/todo?user=app:PW",
        "postgres 'host=db user=app:PW'",
        "postgres db -U app:PW",
        "postgres db -d app:PW@db/todo",
        "postgres -d postgres//app:PW@db",
        "mysql mysql+pymysql//app:PW@db/todo",
        "mysql db -u app:PW",
        "redis redis//:PW@cache",
        "tcp amqp//app:PW@mq:5672",
        "grpc grpc//app:PW@orders:1",
    ] {
        call(gate).run().exits(2).never_says(SECRET);
    }
    call("postgres db")
        .env("PGUSER", format!("app:{SECRET}"))
        .run()
        .exits(2)
        .says("PGUSER")
        .never_says(SECRET);
    call("postgres postgres://IAM%3Aapp@db/a%40b%3Ac")
        .run()
        .exits(1)
        .says("db:5432/a@b:c");
}

#[test]
fn a_parameter_about_security_is_honoured_or_refused() {
    for (gate, problem) in [
        (
            "postgres db?channel_binding=required",
            "channel_binding must be",
        ),
        ("postgres db?require_auth=scram", "require_auth takes"),
        ("postgres db?require_auth=md5,!password", "cannot mix"),
        (
            "postgres db?gssencmode=require",
            "gssencmode=require is not supported",
        ),
        (
            "postgres db?sslcertmode=require",
            "sslcertmode=require is not supported",
        ),
        ("postgres db?sslcrl=/crl", "sslcrl is not supported"),
        ("postgres db?sslnegotiation=direct", "needs sslmode=require"),
        (
            "postgres db?ssl_max_protocol_version=TLSv1.1",
            "neither TLS 1.2 nor 1.3",
        ),
        (
            "postgres db?ssl_min_protocol_version=high",
            "expected a version",
        ),
        (
            "postgres db?sslmod=require",
            "starts with ssl or tls is not known",
        ),
        (
            "postgres 'host=/run requirepeer=postgres'",
            "requirepeer is not supported",
        ),
        (
            "postgres 'Host=db;Check Certificate Revocation=true'",
            "CheckCertificateRevocation",
        ),
        ("mysql db?ssl-crl=/crl", "sslcrl is not supported"),
        (
            "mysql db?ssl-cipher=AES256-SHA",
            "ssl-cipher is not supported",
        ),
        ("mysql jdbc:mariadb://db?trustStore=/store.jks", "--cacert"),
        ("mysql db?sslidentity=client.p12", "--cert"),
        (
            "mysql db?allowNativePasswords=false",
            "allowNativePasswords",
        ),
        (
            "redis rediss://cache?ssl_validate_ocsp=true",
            "ssl_validate_ocsp",
        ),
    ] {
        call(gate).run().exits(2).says(problem);
    }
    for (name, value) in [
        ("PGCHANNELBINDING", "required"),
        ("PGGSSENCMODE", "require"),
        ("PGREQUIREAUTH", "scram"),
        ("PGREQUIREPEER", "postgres"),
        ("PGSSLCERTMODE", "require"),
        ("PGSSLCRL", "/crl"),
        ("PGSSLCRLDIR", "/crls"),
        ("PGSSLMAXPROTOCOLVERSION", "TLSv1"),
        ("PGSSLMINPROTOCOLVERSION", "high"),
        ("PGSSLNEGOTIATION", "direct"),
    ] {
        call("postgres db,/run").env(name, value).run().exits(2);
    }
    for gate in [
        "postgres db?requirepeer=postgres",
        "postgres 'db?sslcrl=/crl&sslmode=disable'",
        "postgres db?sslcrl=/crl -k",
        "postgres db?sslfactory=org.postgresql.ssl.NonValidatingFactory",
        "postgres 'Host=db;Check Certificate Revocation=false'",
        "mysql jdbc:mariadb://db?trustStore=/store.jks --cacert /ca.crt",
    ] {
        call(gate).run().exits(1);
    }
    call("postgres db?gssencmode=disable")
        .env("PGGSSENCMODE", "require")
        .run()
        .exits(1);
}

#[test]
fn a_dropped_line_break_is_a_warning() {
    for probe in ["postgres", "mysql", "redis"] {
        let gate = || waitfor(&format!("--once {probe} /none --password env:PASSWORD"));
        gate()
            .env("PASSWORD", format!("{SECRET}\n"))
            .run()
            .says("PASSWORD ends in a line break")
            .never_says(SECRET);
        gate()
            .env("PASSWORD", SECRET)
            .run()
            .never_says("line break");
    }
}
