//! What `http` makes of a body, and what its last line says of it.

use std::io::Write;

use crate::support::SECRET;
use crate::support::process::{free_port, scratch_dir, write};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Request, Scripted, response, stay_silent};

const CUT_SHORT: &str = "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{}";

fn once(answer: String, rest: &str) -> Finished {
    let server = Scripted::http(move |_, _| answer.clone());
    waitfor(&format!("--once http {} {rest}", server.address())).run()
}

/// Answers that may hold anything, each with what the last line says of it.
fn unknown_bodies() -> [(String, &'static str); 5] {
    [
        (CUT_SHORT.into(), "in the body"),
        (
            response("200 OK\r\nContent-Encoding: br", "{}"),
            "compressed (br)",
        ),
        (
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
                .into(),
            "compressed",
        ),
        (
            response("200 OK\r\nContent-Type: text/plain; charset=UTF-16", "{}"),
            "UTF-16",
        ),
        (response("200 OK", &" ".repeat(17 << 20)), "16 MiB"),
    ]
}

#[test]
fn body_not_needs_the_whole_body() {
    once(
        response("200 OK", "all up"),
        "--body-not down --body-not starting",
    )
    .exits(0);
    once(
        response("200 OK", "db starting"),
        "--body-not down --body-not starting",
    )
    .exits(1)
    .concludes("expected a body without \"starting\", found \"db starting\"");
    once(response("200 OK", "db down"), "--body-not down --invert").exits(0);
    once(response("503 No", "fine"), "--body-not down").exits(1);
    for (answer, cause) in unknown_bodies() {
        for invert in ["", "--invert"] {
            once(answer.clone(), &format!("--body-not down -m 1m {invert}"))
                .exits(1)
                .concludes(cause);
        }
    }
    for head in ["-I", "-X HEAD"] {
        once(String::new(), &format!("{head} --body-not down"))
            .exits(2)
            .says("no body");
    }
}

#[test]
fn fail_on_ends_the_run_whatever_the_status() {
    for status in ["200 OK", "503 No", "404 No"] {
        let server = Scripted::http(move |number, _| match number {
            0 => response("502 No", "<html>no backend</html>"),
            1 => response(status, r#"{"state":"running"}"#),
            _ => response(status, r#"{"state":"failed","why":"disk full"}"#),
        });
        let checks = "--jsonpath state=done --fail-on error --fail-on jsonpath=state=failed";
        let ran = waitfor(&format!("http {} {checks} -t 1h", server.address())).run();
        ran.exits(1)
            .concludes("--fail-on matched: state=failed")
            .concludes("disk full");
        assert_eq!(server.connections(), 3);
    }
}

#[test]
fn fail_on_keeps_the_gate_shut_where_it_cannot_end_the_run() {
    for (flag, later) in [("--keep-waiting", "200 OK"), ("--invert", "404 No")] {
        let server = Scripted::http(move |number, _| {
            response(
                later,
                if number < 2 {
                    r#"{"state":"failed"}"#
                } else {
                    "{}"
                },
            )
        });
        let ran = waitfor(&format!(
            "http {} --fail-on state=failed {flag}",
            server.address()
        ))
        .run();
        ran.exits(0).waited_for("failed");
        assert_eq!(server.connections(), 3);
    }
}

#[test]
fn fail_on_must_be_ruled_out() {
    let check = "--fail-on state=failed -m 1m";
    once(response("200 OK", "OK"), check).exits(0);
    once(response("204 No Content", ""), check).exits(0);
    once("HTTP/1.1 200 OK\r\n\r\n{\"state\":\"fai".into(), check)
        .exits(1)
        .concludes("broken JSON");
    once(response("503 No", "starting"), check)
        .exits(1)
        .concludes("expected 2xx: \"starting\"");
    for (answer, cause) in unknown_bodies() {
        once(answer, check).exits(1).concludes(cause);
    }
    once(
        CUT_SHORT.replace("200 OK", "404 No"),
        &format!("{check} --invert"),
    )
    .exits(1)
    .concludes("status 404");
}

#[test]
fn an_errors_body_is_in_the_last_line() {
    let ends_with = |answer: String, rest: &str, end: &str| {
        let done = once(answer, rest).exits(1).never_says(SECRET).done();
        assert!(done["message"].as_str().unwrap().ends_with(end), "{done}");
    };
    ends_with(
        response("503 No", r#"{"db":"down"}"#),
        "",
        r#"Unavailable, expected 2xx: "{"db":"down"}""#,
    );
    ends_with(response("503 No", "\n"), "", "expected 2xx");
    ends_with(
        response("503 No\r\nContent-Encoding: br", "noise"),
        "",
        "expected 2xx",
    );
    ends_with(
        response("502 No", "<html><head><title>No backend</title>"),
        "",
        ": \"No backend\"",
    );
    ends_with(
        response("500 No", &format!("bad key {SECRET}")),
        &format!("--bearer {SECRET}"),
        "bad key ***\"",
    );
    ends_with(
        response("500 No", &format!("{{\"token\":\"{SECRET}\"}}")),
        "",
        "\"token\":…\"",
    );
}

#[test]
fn a_stall_is_placed_and_hides_no_status() {
    let stalled_after = |start: &'static str, rest: &str| {
        let server = Scripted::start(move |_, mut stream| {
            Request::read(&stream);
            let _ = stream.write_all(start.as_bytes());
            stay_silent(stream)
        });
        waitfor(&format!("--once http {} {rest}", server.address())).run()
    };
    stalled_after("HTTP/1.1 503 No\r\n\r\nwarming", "-m 1h").concludes("expected 2xx: \"warming\"");
    stalled_after("", "-m 2").concludes("no answer within 2s, after connecting");
    stalled_after(CUT_SHORT, "-m 2 --body ok")
        .concludes("while reading the body")
        .concludes("--attempt-timeout");
}

#[test]
fn a_proxys_error_names_its_variable() {
    let proxy = Scripted::http(|_, _| response("503 No", "cannot resolve"));
    let ran = waitfor("--once http api.invalid")
        .env("http_proxy", proxy.address())
        .run();
    ran.exits(1)
        .concludes("through the proxy of http_proxy: status 503");
}

#[test]
fn a_list_is_several_targets() {
    let (server, dir) = (Scripted::http(|_, _| response("200 OK", "")), scratch_dir());
    let (up, down) = (
        format!("http://{}/", server.address()),
        format!("http://127.0.0.1:{}/", free_port()),
    );
    let list = format!("{up},{down}");
    write(&dir, "list", &list);
    let once = |rest: &str| {
        waitfor(&format!("--once http {rest}"))
            .env("URLS", &list)
            .dir(&dir)
            .run()
    };
    for target in [list.as_str(), "env:URLS"] {
        assert_eq!(
            once(target).exits(1).concludes("connection refused").done()["targets"],
            2
        );
        once(&format!("{target} --any")).exits(0);
    }
    once("file:list")
        .exits(1)
        .concludes("a list of several targets");
    for rest in ["a,b", "?ids=1,2", &format!("?next={up},{down}")] {
        assert_eq!(once(&format!("{up}{rest}")).exits(0).done()["targets"], 1);
        assert_eq!(
            server.requests().pop().unwrap().line,
            format!("GET /{rest} HTTP/1.1")
        );
    }
}
