//! `waitfor` beside the real pg_isready, psql and `curl -f`. They must agree, except in the cases
//! listed here, each of which docs/migrating.md, or a page that it links to, explains.

use std::process::Command;

use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::nginx::Nginx;
use crate::support::postgres::{ONLY_WITH_TLS, Postgres, shared};
use crate::support::process::{free_port, tool};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

const MODES: [&str; 6] = [
    "disable",
    "allow",
    "prefer",
    "require",
    "verify-ca",
    "verify-full",
];

/// The cases in which the two disagree.
#[derive(Default)]
struct Differences(Vec<String>);

impl Differences {
    fn compare(
        &mut self,
        case: &str,
        mut theirs: Command,
        probe: &str,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) {
        theirs
            .env_clear()
            .env("HOME", "/nonexistent")
            .envs(variables.iter().copied())
            .args(arguments);
        let ours = arguments
            .iter()
            .fold(waitfor(&format!("--once {probe}")), |call, argument| {
                call.arg(argument)
            });
        let ours = variables
            .iter()
            .fold(ours, |call, (name, value)| call.env(name, value))
            .run();
        match (
            ours.code == Some(0),
            theirs.output().unwrap().status.success(),
        ) {
            (true, false) => self.0.push(format!("only waitfor passes: {case}")),
            (false, true) => self.0.push(format!("only waitfor refuses: {case}")),
            _ => {}
        }
    }

    fn pg_isready(&mut self, case: &str, connection: &str) {
        self.compare(
            case,
            tool("pg_isready"),
            "postgres",
            &["-d", connection],
            &[],
        );
    }

    fn psql(&mut self, case: &str, connection: &str) {
        let mut psql = tool("psql");
        psql.args(["-Xw", "-c", "SELECT 1"]);
        self.compare(case, psql, "postgres --login", &["-d", connection], &[]);
    }

    fn curl(&mut self, case: &str, arguments: &[&str], variables: &[(&str, &str)]) {
        let mut curl = tool("curl");
        curl.arg("-fs");
        self.compare(case, curl, "http", arguments, variables);
    }
}

#[test]
fn server_states() {
    let starting = Postgres::new().standby().set("hot_standby=off").started();
    let rejecting = Postgres::new().access("host all all all reject").started();
    let trusting = Postgres::new().access("host all all all trust").started();
    let (web, mut differences) = (Nginx::start(""), Differences::default());
    for (state, port) in [
        ("up", shared().port),
        ("starting", starting.port),
        ("rejecting", rejecting.port),
        ("trusting", trusting.port),
        ("down", free_port()),
        ("a web server", web.port),
    ] {
        for (login, rest) in [
            ("app", "user=app dbname=todo"),
            ("no such user", "user=none dbname=todo"),
            ("no such database", "user=app dbname=none"),
        ] {
            let (case, connection) = (
                format!("{state}, {login}"),
                format!("host=127.0.0.1 port={port} {rest}"),
            );
            differences.pg_isready(&case, &connection);
            differences.psql(&case, &connection);
            differences.psql(&case, &format!("{connection} password={SECRET}"));
        }
    }
    differences.pg_isready(
        "a wrong password",
        &format!("postgres://app:wrong@{}/todo", shared().address()),
    );
    assert_eq!(differences.0, ["only waitfor refuses: a wrong password"]);
}

#[test]
fn sslmodes() {
    let only_tls = Postgres::new()
        .certificate("server")
        .access(ONLY_WITH_TLS)
        .started();
    let only_plain = Postgres::new()
        .certificate("server")
        .access("hostnossl all all all scram-sha-256")
        .started();
    let mut differences = Differences::default();
    for (name, server) in [
        ("no TLS", shared()),
        ("hostssl", &only_tls),
        ("hostnossl", &only_plain),
    ] {
        for mode in MODES {
            for ca in ["", "ca.crt", "other-ca.crt"] {
                let root = if ca.is_empty() {
                    String::new()
                } else {
                    format!("sslrootcert={}", pem(ca))
                };
                let (case, connection) = (
                    format!("{name}, {mode}, {ca}"),
                    format!(
                        "host=localhost port={} user=app dbname=todo sslmode={mode} {root}",
                        server.port
                    ),
                );
                differences.pg_isready(&format!("{case}, pg_isready"), &connection);
                differences.psql(&case, &format!("{connection} password={SECRET}"));
            }
        }
    }
    differences.psql(
        "a missing sslrootcert",
        &format!("{}?sslmode=require&sslrootcert=/none", only_tls.url()),
    );
    assert_eq!(
        differences.0,
        ["only waitfor refuses: a missing sslrootcert"]
    );
}

#[test]
fn certificates() {
    let mut differences = Differences::default();
    for (name, ca) in [
        ("server", "ca"),
        ("server", "other-ca"),
        ("server", "server"),
        ("chained", "ca"),
        ("self-signed", "self-signed"),
        ("self-signed", "ca"),
        ("self-signed-leaf", "self-signed-leaf"),
        ("version-1", "ca"),
        ("version-1", "other-ca"),
        ("common-name", "ca"),
        ("marked-as-ca", "ca"),
        ("expired", "ca"),
        ("expired-self-signed", "expired-self-signed"),
        ("future", "ca"),
        ("other-name", "ca"),
        ("other-name-version-1", "ca"),
        ("forged", "ca"),
        ("forged-version-1", "ca"),
        ("for-clients", "ca"),
        ("under-expired-ca", "expired-ca"),
        ("under-leaf", "server"),
        ("p521", "ca"),
    ] {
        let (case, ca) = (format!("{name} under {ca}"), pem(&format!("{ca}.crt")));
        let web = Nginx::with_certificate(name, "");
        let url = format!("https://localhost:{}/ok", web.port);
        differences.curl(&format!("{case}, curl"), &[&url, "--cacert", &ca], &[]);
        differences.curl(&format!("{case}, curl -k"), &[&url, "-k"], &[]);

        let database = Postgres::new()
            .certificate(name)
            .access(ONLY_WITH_TLS)
            .started();
        let connection = format!(
            "host=localhost port={} user=app dbname=todo password={SECRET}",
            database.port
        );
        differences.psql(&format!("{case}, prefer"), &connection);
        for mode in ["verify-ca", "verify-full"] {
            differences.psql(
                &format!("{case}, {mode}"),
                &format!("{connection} sslmode={mode} sslrootcert={ca}"),
            );
        }
    }
    differences
        .0
        .retain(|difference| !difference.starts_with("only waitfor refuses: p521"));
    assert_eq!(
        differences.0,
        [
            "only waitfor passes: server under server, verify-ca",
            "only waitfor passes: server under server, verify-full"
        ]
    );
}

#[test]
fn connection_strings() {
    let mut differences = Differences::default();
    for text in [
        "postgres://app:PW@HOST/todo",
        "postgresql://HOST/todo?user=app&password=PW",
        "postgresql://app:PW@127.0.0.1:1,HOST/todo?target_session_attrs=read-write",
        "postgresql://app:PW@HOST/todo?target_session_attrs=standby",
        "postgresql://app:PW@127.0.0.1:1/none?port=PORT&dbname=todo",
        "postgresql://%61pp:PW@HOST/t%6Fdo",
        "postgresql://app:PW@HOST",
        "host = 127.0.0.1 port='PORT' user=app password=PW dbname=x dbname=todo",
        "host=127.0.0.1 port=PORT user=app password='PW dbname=todo",
        "postgresql://app:PW@HOST/todo?pgbouncer=true",
        "jdbc:postgresql://HOST/todo?user=app&password=PW",
    ] {
        // psql would take another dialect for a database's name, and go to its default socket.
        let mut psql = tool("psql");
        psql.args(["-Xw", "-c", "SELECT 1"]);
        let connection = text
            .replace("HOST", &shared().address())
            .replace("PORT", &shared().port.to_string())
            .replace("PW", SECRET);
        differences.compare(
            text,
            psql,
            "postgres --login",
            &["-d", &connection],
            &[("PGHOST", "/nonexistent")],
        );
    }
    assert_eq!(
        differences.0,
        [
            "only waitfor passes: postgresql://app:PW@HOST/todo?pgbouncer=true",
            "only waitfor passes: jdbc:postgresql://HOST/todo?user=app&password=PW",
        ]
    );
}

#[test]
fn http_answers() {
    let mut differences = Differences::default();
    let statuses = [200, 204, 304, 400, 401, 404, 429, 500, 503];
    let locations: String = statuses
        .map(|status| format!("location /{status} {{ return {status}; }}"))
        .concat();
    let server = Nginx::start(&format!(
        "{locations} location /to-200 {{ return 302 /200; }} location /to-500 {{ return 302 /500; }}"
    ));
    for path in statuses
        .map(|status| status.to_string())
        .into_iter()
        .chain(["to-200".into(), "to-500".into()])
    {
        differences.curl(&path, &[&server.url(&format!("/{path}"))], &[]);
    }
    differences.curl("-L to-500", &["-L", &server.url("/to-500")], &[]);
    let cut = Scripted::http(|_, _| "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nok".into());
    differences.curl("a cut body", &[&cut.address()], &[]);
    let old = Scripted::http(|_, _| "HTTP/1.0 200\nServer: old\n\nok".into());
    differences.curl("HTTP/1.0", &[&old.address()], &[]);
    assert_eq!(
        differences.0,
        [
            "only waitfor refuses: 304",
            "only waitfor refuses: to-500",
            "only waitfor passes: a cut body"
        ]
    );
}

#[test]
fn proxy_variables() {
    // Only a request that goes through the proxy succeeds.
    let (proxy, closed, mut differences) = (
        Scripted::http(|_, _| response("200 OK", "")),
        free_port(),
        Differences::default(),
    );
    let address = proxy.address();
    for host in ["127.0.0.1", "localhost", "api.localhost"] {
        let url = format!("http://{host}:{closed}/");
        // Only a proxy may be asked for a name that is not in /etc/hosts.
        let names: &[&str] = if host == "api.localhost" {
            &["http_proxy"]
        } else {
            &[
                "http_proxy",
                "HTTP_PROXY",
                "https_proxy",
                "all_proxy",
                "ALL_PROXY",
            ]
        };
        for name in names {
            differences.curl(&format!("{host}, {name}"), &[&url], &[(name, &address)]);
        }
        let exemptions: &[&str] = if host == "api.localhost" {
            &["host", "other,*"]
        } else {
            &[
                "*",
                "localhost",
                ".LOCALHOST",
                "host",
                "other, 127.0.0.1",
                "127.0.0.0/8",
                "other,*",
            ]
        };
        for exempt in exemptions {
            differences.curl(
                &format!("{host}, NO_PROXY={exempt}"),
                &[&url],
                &[("http_proxy", &address), ("NO_PROXY", exempt)],
            );
        }
        differences.curl(
            &format!("{host}, both"),
            &[&url],
            &[
                ("http_proxy", &address),
                ("no_proxy", "other"),
                ("NO_PROXY", "*"),
            ],
        );
    }
    assert_eq!(differences.0, [""; 0]);
}
