use std::io::Write;

use crate::support::nginx::Nginx;
use crate::support::process::{free_port, scratch_dir, write};
use crate::support::relay::{Fault, carry, tunnel};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Request, Scripted, response, stay_silent};
use crate::support::{SECRET, millis};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once http {rest}")).run()
}

fn recorder() -> Scripted {
    Scripted::http(|_, _| response("200 OK", ""))
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn statuses_are_judged() {
    let server = Nginx::start(
        "location /401 { return 401; } location /404 { return 404; } location /204 { return 204; }",
    );
    once(&server.url("/204")).exits(0);
    once(&server.url("/down"))
        .exits(1)
        .waited_for("status")
        .concludes("status 503 Service Unavailable, expected 2xx");
    once(&server.url("/401")).exits(1).waited_for("auth");
    once(&format!("{} --status 200-299,401", server.url("/401"))).exits(0);
    once(&format!("{} --status 200 --status 4xx", server.url("/404"))).exits(0);
    once(&format!("{} --status any", server.url("/down"))).exits(0);
    once(&format!("{} --status 200", server.url("/204"))).exits(1);
    once(&format!("{} --invert", server.url("/404"))).exits(0);
    once(&format!("{} --invert", server.url("/down"))).exits(1);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn the_end_of_a_redirect_is_judged() {
    let server = Nginx::start(
        "location /bad { return 302 /down; } location /good { return 301 /ok; } location /loop { return 302 /loop; }",
    );
    once(&server.url("/good")).exits(0);
    once(&server.url("/bad"))
        .exits(1)
        .concludes("/down: status 503");
    once(&server.url("/loop"))
        .exits(1)
        .concludes("more than 10 redirects");
    once(&format!("{} --no-follow", server.url("/bad"))).exits(0);
}

#[test]
fn credentials_stay_with_their_origin() {
    let other = recorder();
    let away = format!("307 Moved\r\nLocation: http://{}/", other.address());
    let first = Scripted::http(move |number, _| {
        response(
            if number == 0 {
                "302 Moved\r\nLocation: /next"
            } else {
                &away
            },
            "",
        )
    });
    once(&format!(
        "{}/?q={SECRET} --bearer {SECRET} -H 'X-Key: {SECRET}'",
        first.address()
    ))
    .exits(0);
    assert_eq!(first.requests()[1].header("x-key"), Some(SECRET));
    let names: Vec<String> = other
        .requests()
        .remove(0)
        .headers
        .into_iter()
        .map(|(name, _)| name)
        .collect();
    assert!(
        names
            .iter()
            .all(|name| ["accept", "host", "user-agent"].contains(&name.as_str())),
        "{names:?}"
    );
}

#[test]
fn a_body_does_not_follow_to_another_origin() {
    let other = recorder();
    let away = format!("307 Moved\r\nLocation: http://{}/", other.address());
    let first = Scripted::http(move |_, _| response(&away, ""));
    once(&format!("{} -d password={SECRET}", first.address()))
        .exits(1)
        .waited_for("redirect");
    assert_eq!(other.connections(), 0);
}

#[test]
fn curls_flags_shape_the_request() {
    let (server, dir) = (recorder(), scratch_dir());
    write(&dir, "body", "b=2\n");
    let sent = |flags: &str| -> Request {
        waitfor(&format!("--once http {}/p?q=1 {flags}", server.address()))
            .env("WORD", "pw")
            .dir(&dir)
            .run()
            .exits(0);
        server.requests().pop().unwrap()
    };
    let plain = sent("-fsSL -o /dev/null -m 5 --silent");
    assert_eq!(
        (plain.line.as_str(), plain.header("accept")),
        ("GET /p?q=1 HTTP/1.1", Some("*/*"))
    );
    assert!(plain.header("user-agent").unwrap().starts_with("waitfor/"));
    assert!(sent("-I").line.starts_with("HEAD "));
    let posted = sent("-d a=1 -d @body");
    assert_eq!(
        (
            &posted.line[..4],
            posted.body.as_str(),
            posted.header("content-type")
        ),
        ("POST", "a=1&b=2", Some("application/x-www-form-urlencoded"))
    );
    let put = sent("-XPUT -H 'Host: shop.example' -H 'X-Key: env:WORD' -H 'X-Raw: text:env:WORD'");
    assert_eq!(
        [put.header("host"), put.header("x-key"), put.header("x-raw")],
        [Some("shop.example"), Some("pw"), Some("env:WORD")]
    );
    assert_eq!(
        sent("-u app:pw").header("authorization"),
        Some("Basic YXBwOnB3")
    );
    assert_eq!(
        sent("-u app:env:WORD").header("authorization"),
        Some("Basic YXBwOnB3")
    );
    assert_eq!(
        sent("--bearer env:WORD").header("authorization"),
        Some("Bearer pw")
    );
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn h2c_and_unix_sockets() {
    let server = Nginx::start("location /version { return 200 $server_protocol; }");
    once(&format!(
        "{} --http2-prior-knowledge --body HTTP/2",
        server.url("/version")
    ))
    .exits(0);
    once(&format!(
        "http://any.invalid/ok --unix-socket {}/socket",
        server.dir.path().display()
    ))
    .exits(0);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_silent_connection_costs_one_attempt() {
    let backend = Nginx::start("");
    let port = backend.port;
    let server = Scripted::start(move |number, client| {
        if number == 0 {
            stay_silent(client)
        } else {
            carry(client, port, &Fault::None, || true)
        }
    });
    waitfor(&format!("http {}/ok -m 2s", server.address()))
        .run()
        .exits(0)
        .says("no answer within 2s");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn every_assertion_must_hold() {
    let server = Nginx::start("add_header X-Mode 'live; v=2';");
    server.serve("health", "<html>\x1b[2Jgreen</html>");
    let mut run = waitfor(&format!(
        "http {} --jsonpath status=green --body green",
        server.url("/health")
    ))
    .start();
    run.until_logged(r#"expected JSON with status=green, found \"<html> [2Jgreen"#);
    server.serve("health", r#"{"status":"red","was":"green"}"#);
    run.until_logged(r#"expected status=green, found \"red\""#)
        .keeps_waiting(millis(200));
    server.serve("health", r#"{"status":"green"}"#);
    run.finish().exits(0);

    let url = server.url("/health");
    once(&format!(
        "{url} --body-regex 'gr.+n' --expect-header x-mode --expect-header 'X-Mode: live'"
    ))
    .exits(0);
    once(&format!("{url} --body green --body=--and"))
        .exits(1)
        .concludes("expected a body with \"--and\"");
    once(&format!("{url} --body-regex ^green"))
        .exits(1)
        .concludes("matches ^green");
    once(&format!("{url} --expect-header 'X-Mode: liv'"))
        .exits(1)
        .concludes("found \"live; v=2\"");
    once(&format!("{url} --expect-header X-None"))
        .exits(1)
        .concludes("found none");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn an_endless_huge_or_cut_body_ends_in_a_verdict() {
    let endless = Scripted::start(|_, mut stream| {
        Request::read(&stream);
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n");
        while stream.write_all(&[b'x'; 65_536]).is_ok() {}
    });
    once(&endless.address()).exits(0);
    once(&format!("{} --body x", endless.address()))
        .exits(1)
        .waited_for("too_large")
        .concludes("16 MiB");

    let cut = Scripted::http(|_, _| "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\ngreen".into());
    once(&format!("{} --body green", cut.address()))
        .exits(1)
        .waited_for("closed");

    let server = Nginx::start("");
    server.serve(
        "wide",
        format!(
            r#"{{"status":"green","items":[{}0]}}"#,
            "{},".repeat(1_000_000)
        ),
    );
    once(&format!(
        "{} --jsonpath status=green -m 1m",
        server.url("/wide")
    ))
    .exits(0);
    once(&format!(
        "{} --jsonpath items[0] -m 1m",
        server.url("/wide")
    ))
    .exits(1)
    .waited_for("too_large");
    server.serve("deep", "[".repeat(200_000) + &"]".repeat(200_000));
    once(&format!("{} --jsonpath '$'", server.url("/deep")))
        .exits(1)
        .concludes("nested");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_proxy_gets_its_login_and_tunnels_https() {
    let plain = recorder();
    waitfor("--once http api.invalid/x")
        .env("http_proxy", format!("http://app:pw@{}", plain.address()))
        .run()
        .exits(0);
    let request = plain.requests().remove(0);
    assert_eq!(
        (request.line.as_str(), request.header("proxy-authorization")),
        ("GET http://api.invalid/x HTTP/1.1", Some("Basic YXBwOnB3"))
    );

    let server = Nginx::with_certificate("server", "");
    let tunnel = tunnel("api.invalid:443", server.port);
    waitfor("--once http https://api.invalid/ok -k")
        .env("HTTPS_PROXY", tunnel.address())
        .run()
        .exits(0);

    let dead = format!("http://app:{SECRET}@127.0.0.1:{}", free_port());
    waitfor("--once http api.invalid --invert")
        .env("http_proxy", dead)
        .run()
        .exits(1)
        .concludes("through the proxy")
        .never_says(SECRET);
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_body_that_cannot_be_read_is_not_absent() {
    let server = Nginx::start("gzip on; gzip_types *; gzip_min_length 1;");
    server.serve("page", "in maintenance ".repeat(50));
    let gate = format!("{} --invert", server.url("/page"));
    once(&format!(
        "{gate} --body 'in maintenance' -H 'Accept-Encoding: gzip'"
    ))
    .exits(1)
    .concludes("compressed (gzip)");
    once(&format!("{gate} --jsonpath maintenance"))
        .exits(1)
        .concludes("expected JSON");
}

#[test]
fn a_path_with_many_ways_to_one_value_is_answered() {
    let deep = format!(
        r#"{}{{"status":"green"}}{}"#,
        r#"{"a":"#.repeat(120),
        "}".repeat(120)
    );
    let server = Scripted::http(move |_, _| response("200 OK", &deep));
    once(&format!(
        "{} --jsonpath '$..*..*..*..status=green'",
        server.address()
    ))
    .exits(0);
}

#[test]
fn tls_options_on_a_plain_url_get_a_warning() {
    let server = recorder();
    once(&format!("{} --cacert ca.crt", server.address()))
        .exits(0)
        .says("the URL is not https://");
}

#[test]
fn large_bodies_that_stall_do_not_hold_up_a_small_one() {
    let stalling = Scripted::start(|_, mut stream| {
        Request::read(&stream);
        let _ =
            stream.write_all(&[b"HTTP/1.1 200 OK\r\n\r\n".as_slice(), &[b' '; 65_536]].concat());
        stay_silent(stream)
    });
    let late = Scripted::http(|number, _| {
        response(
            if number < 3 { "503 No" } else { "200 OK" },
            r#"{"ok":true}"#,
        )
    });
    let line = format!(
        "http {0} {0} {1} --any --jsonpath ok -m 1h -t 1m",
        stalling.address(),
        late.address()
    );
    waitfor(&line).run().exits(0);
}
