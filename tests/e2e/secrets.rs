//! No secret is written, on any path.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::support::SECRET;
use crate::support::postgres;
use crate::support::process::{free_port, scratch_dir, write};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};

#[test]
fn not_in_a_usage_error_or_the_help() {
    let dir = scratch_dir();
    write(
        &dir,
        "kubeconfig",
        format!("users:\n- user: {{token: {SECRET}\n"),
    );
    write(
        &dir,
        "secret.yaml",
        format!("kind: Secret\ndata: {{a: {SECRET}: ]"),
    );
    for line in [
        "URL",
        "postgres --timeout URL",
        "postgres --once=URL",
        "postgres db -p URL",
        "postgres -h URL",
        "postgres db -U URL",
        "postgres db --pasword=SECRET",
        "postgres --log-format URL",
        "postgres postgres://app:SECRET",
        "postgres 'host=db password=a SECRET'",
        "postgres db -d URL",
        "mysql db -p SECRET",
        "http URL",
        "http api -H 'Bearer SECRET'",
        "http api -X 'a SECRET'",
        "http api --cert a.pem:SECRET",
        "dns URL",
        "k8s URL",
        "redis redis://cache/SECRET",
        "install a URL",
        "completions URL",
        "--label URL file /",
        "file / -- 'app --password SECRET'",
        "exec 'PASSWORD=SECRET app'",
        "k8s pod/a --kubeconfig kubeconfig",
        "health secret.yaml",
        "--help",
        "postgres --help",
        "http --help",
    ] {
        let url = "postgres://app:SECRET@db/todo";
        let mut call = waitfor(&line.replace("URL", url).replace("SECRET", SECRET)).dir(&dir);
        for name in ["DATABASE_URL", "PGPASSWORD", "WAITFOR_NOTIFY"]
            .iter()
            .filter(|_| line.ends_with("--help"))
        {
            call = call.env(name, SECRET);
        }
        let ran = call.run();
        let code = match line {
            _ if line.ends_with("--help") => 0,
            _ if line.contains(" -- ") => 127,
            _ => 2,
        };
        ran.never_says(SECRET).exits(code);
    }
}

#[test]
fn not_when_a_server_echoes_it() {
    let server = Scripted::http(|_, request| match request.line.contains("/away") {
        true => response(
            &format!("302 Found\r\nLocation: http://u:{SECRET}@127.0.0.1:1/x?k={SECRET}"),
            "",
        ),
        false => {
            let echo = format!(
                "{} {} {}",
                request.header("x-echo").unwrap_or_default(),
                request.body,
                request.line
            );
            response(
                &format!("200 OK\r\nX-Seen: {echo}"),
                &serde_json::json!({"seen": echo}).to_string(),
            )
        }
    });
    for sent in [
        "/?q=SECRET",
        "/ -H 'X-Echo: SECRET'",
        "/ -d SECRET",
        "/away",
    ] {
        for assertion in [
            "--body other",
            "--jsonpath seen=other",
            "--expect-header 'X-Seen: other'",
        ] {
            let line = format!(
                "--once -v http {}{} {assertion}",
                server.address(),
                sent.replace("SECRET", SECRET)
            );
            let ran = waitfor(&line).run();
            ran.exits(1).never_says(SECRET).says(if sent == "/away" {
                "redirected to"
            } else {
                "***"
            });
        }
    }
}

#[test]
fn not_a_token_that_only_the_server_knew() {
    let server = Scripted::http(|_, _| {
        response(
            &format!("200 OK\r\nSet-Cookie: {SECRET}"),
            &format!(r#"{{"up":0,"access_token":"{SECRET}"}}"#),
        )
    });
    for assertion in [
        "--body other",
        "--jsonpath access_token=other",
        "--jsonpath '$=1'",
        "--expect-header 'Set-Cookie: other'",
    ] {
        let ran = waitfor(&format!("--once http {} {assertion}", server.address())).run();
        ran.exits(1).waited_for("mismatch").never_says(SECRET);
    }
}

#[test]
fn not_from_a_file_that_cannot_be_parsed() {
    let dir = scratch_dir();
    write(&dir, "value", format!("postgres://app:{SECRET}"));
    for probe in ["postgres", "mysql", "redis", "http", "tcp", "grpc", "dns"] {
        waitfor(&format!("--once -v {probe} file:value"))
            .dir(&dir)
            .run()
            .exits(1)
            .waited_for("config")
            .never_says(SECRET);
    }
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_password_of_any_characters_logs_in_and_is_never_written() {
    let (server, closed, mut random) = (
        postgres::shared(),
        free_port(),
        fastrand::Rng::with_seed(124),
    );
    let alphabet: Vec<char> = "@:/?#&=;,'\"\\% +$é".chars().collect();
    server.sql("CREATE ROLE awkward LOGIN");
    for _ in 0..6 {
        let mut noise = || {
            (0..5)
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect::<String>()
        };
        let password = format!("{}Left7{}Right7{}", noise(), noise(), noise());
        server.sql(&format!("ALTER ROLE awkward PASSWORD $pw${password}x$pw$"));
        for (password, port, code) in [
            (format!("{password}x"), server.port, 0),
            (password.clone(), server.port, 1),
            (password.clone(), closed, 1),
        ] {
            let escaped = utf8_percent_encode(&password, NON_ALPHANUMERIC);
            for connection in [
                format!("postgres://awkward:{escaped}@127.0.0.1:{port}/todo"),
                format!("jdbc:postgresql://127.0.0.1:{port}/todo?user=awkward&password={escaped}"),
                format!(
                    "host=127.0.0.1 port={port} user=awkward password='{}' dbname=todo",
                    password.replace('\\', r"\\").replace('\'', r"\'")
                ),
                format!(
                    "Host=127.0.0.1;Port={port};Username=awkward;Password=\"{}\";Database=todo",
                    password.replace('"', "\"\"")
                ),
            ] {
                waitfor("--once -v postgres")
                    .arg(connection)
                    .run()
                    .exits(code)
                    .never_says("Left7")
                    .never_says("Right7");
            }
        }
    }
}

#[test]
fn not_after_a_typo() {
    for line in [
        r"http 'http://DOM\app:WORD@127.0.0.1'",
        "http http//app:WORD@127.0.0.1",
        "postgres 127.0.0.1 --passwordWORD",
        "postgres 127.0.0.1 --paswordWORD",
        "postgres 127.0.0.1 --password my WORD",
        "http 127.0.0.1 --bearer Bearer WORD",
        "http --bearer Bearer WORD 127.0.0.1",
        "http 127.0.0.1 -H Authorization: Bearer WORD",
        "http -H Authorization:Bearer WORD 127.0.0.1",
        "http 127.0.0.1 -u app: WORD",
        "grpc 127.0.0.1:1 -H x-key: WORD",
        "exec psql postgres://app:WORD@127.0.0.1",
        "exec true AUTH WORD",
    ] {
        for word in ["swordfish", SECRET] {
            // The first stage never opens, so nothing is looked up even if the call is taken.
            let ran = waitfor(&format!(
                "--once file /none --then {}",
                line.replace("WORD", word)
            ))
            .run();
            ran.never_says(word).exits(2);
        }
    }
    for line in [
        "http --bearer a one two",
        "http one --bearer env:HOME two",
        "http one -H 'A: b' two:80",
        "exec true false",
        "postgres one -U app two",
        "http one -H 'Accept: text/plain' two/health",
    ] {
        waitfor(&format!("--once file /none --then {line}"))
            .run()
            .exits(1);
    }
}

#[test]
fn not_when_it_is_echoed_escaped_or_cut_short() {
    const TOKEN: &str = "Left7/mid+Right7";
    for echo in [
        r"Left7\/mid+Right7",
        r"Left7/mid\u002BRight7",
        "Left7/mid%2BRight7",
        "Left7/mid+R...",
    ] {
        let server =
            Scripted::http(move |_, _| response("200 OK", &format!("no such login {echo}")));
        let ran = waitfor(&format!(
            "--once http {} --bearer {TOKEN} --body ok",
            server.address()
        ))
        .run();
        ran.concludes("no such login ***")
            .never_says("Left7")
            .never_says("Right7");
    }
}

#[test]
fn not_when_a_program_repeats_it() {
    for (script, name, value) in [
        ("echo bad $DB_PW", "DB_PW", "swordfish"),
        ("echo bad $LOGIN", "LOGIN", SECRET),
        ("printf \"$TLS_KEY\"", "TLS_KEY", "first\nbad swordfish"),
        (
            "set -- --user app:swordfish; echo bad $2",
            "OTHER",
            "swordfish",
        ),
        ("set -- -a swordfish; echo bad $2", "OTHER", "swordfish"),
    ] {
        let ran = waitfor("--once exec")
            .arg(format!("sh -c '{script} >&2; exit 1'"))
            .env(name, value)
            .run();
        ran.concludes("***")
            .never_says("swordfish")
            .never_says(SECRET);
    }
}

#[test]
fn masking_leaves_the_cause() {
    let server = Scripted::http(|_, _| {
        response(
            "200 OK",
            r#"{"passed":false,"auth":null,"status":"yellow","x":"swordfish"}"#,
        )
    });
    let once = |rest: &str| waitfor(&format!("--once http {}{rest}", server.address())).run();
    once("/?wait_for_status=yellow --jsonpath status=green").concludes("found \"yellow\"");
    once("/?api_key=swordfish --body green")
        .concludes(r#"{"passed":false,"auth":null,"status":"yellow","x":"***"}"#);
    waitfor("--once exec 'ls missing'")
        .run()
        .concludes("'missing'");
    waitfor("--once exec 'ls postgres'")
        .env("DATABASE_URL", format!("postgres://app:{SECRET}@db"))
        .run()
        .concludes("'postgres'");
}
