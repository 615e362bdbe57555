use std::io::{Read, Write};

use crate::comparison::never_started;
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::millis;
use crate::support::nginx::Nginx;
use crate::support::redis::Redis;
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Scripted, stay_silent};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once tcp {rest}")).run()
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn it_takes_ports_sockets_and_urls() {
    let server = Redis::start("");
    let (address, dir) = (server.address(), server.dir.path().display());
    once(&format!("{address} {dir}/socket unix://{dir}/socket 'jdbc:sqlserver://{address};password=x' https://{address}/a?b")).exits(0);
    once(&format!("{dir}/none"))
        .exits(1)
        .concludes("no such socket");
}

#[test]
fn a_scheme_gives_the_port() {
    never_started("tcp amqps://u:p@mq/v mongodb://m [::1]:80 env:8080")
        .run()
        .says("tcp mq:5671, tcp m:27017, tcp [::1]:80, tcp env:8080");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn an_answer_that_differs_is_shown() {
    let server = Redis::start("");
    once(&format!(
        r"{} --send 'PING\r\nQUIT\r\n' --expect +PING",
        server.address()
    ))
    .exits(1)
    .concludes("found \"+PONG +OK\"");
    once(&format!(
        r"{} --send 'PING\r\n' --expect +PING --attempt-timeout 2s",
        server.address()
    ))
    .exits(1)
    .concludes("found \"+PONG\"");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn tls_is_a_checked_handshake() {
    let (secure, plain) = (Nginx::with_certificate("server", ""), Nginx::start(""));
    once(&format!(
        "127.0.0.1:{} --cacert {}",
        secure.port,
        pem("ca.crt")
    ))
    .exits(0)
    .says("with TLS");
    once(&format!("127.0.0.1:{} --tls", secure.port))
        .exits(1)
        .concludes("not trusted");
    once(&format!("127.0.0.1:{} --tls -k", plain.port))
        .exits(1)
        .concludes("not TLS");
}

#[test]
fn only_in_a_databases_url_is_the_port_a_parameter() {
    never_started("tcp 'http://a:1/health?port=2&host=x' 'b:1/c?port=x' postgres://c:1/d?port=2")
        .run()
        .says("tcp a:1, tcp b:1, tcp c:2");
}

#[test]
fn it_says_what_of_a_url_was_not_checked() {
    let server = Scripted::silent();
    let ready = |url: &str| once(&url.replace("HOST", &server.address()).replace("PW", SECRET));
    for (url, warning) in [
        (
            "postgres://app:PW@HOST/todo",
            "not the URL's login; the postgres probe checks more",
        ),
        (
            "mysql://HOST?ssl-mode=REQUIRED",
            "not the URL's TLS; the mysql probe checks more",
        ),
        (
            "https://HOST",
            "not the URL's TLS; the http probe checks more",
        ),
        (
            "amqps://app:PW@HOST",
            "not the URL's login or TLS; the rabbitmq probe checks more",
        ),
        (
            "mongodb://HOST/?tls=true",
            "not the URL's TLS; the mongodb probe checks more",
        ),
        (
            "SASL_SSL://HOST",
            "not the URL's login or TLS; the kafka probe checks more",
        ),
        (
            "mqtts://app:PW@HOST",
            "not the URL's login or TLS; --tls checks the handshake",
        ),
    ] {
        ready(url)
            .exits(0)
            .says("only the port was checked")
            .says(warning)
            .never_says(SECRET);
    }
    ready("http://HOST/health").exits(0).never_says("WARN");
}

#[test]
fn another_answer_on_an_open_connection_is_absent() {
    let answering = |answer: &'static str| {
        Scripted::start(move |_, mut stream| {
            let _ = stream.write_all(answer.as_bytes());
            stay_silent(stream);
        })
    };
    let gate = |server: &Scripted| {
        format!(
            "tcp {} --send role --expect leader --invert --attempt-timeout 1s",
            server.address()
        )
    };
    let follower = answering("follower\n");
    waitfor(&format!("{} -t 20s", gate(&follower)))
        .run()
        .exits(0);
    for unknown in ["", "lead", "leader\n"] {
        let server = answering(unknown);
        waitfor(&format!("{} --once", gate(&server)))
            .run()
            .exits(1)
            .never_says("refused");
    }
}

#[test]
fn an_attempt_that_the_deadline_cuts_short_does_not_undo_what_was_found() {
    let server = Scripted::start(|number, mut stream| {
        let _ = stream.write_all(if number == 0 {
            b"hello BUSY\n"
        } else {
            b"hello ... \n"
        });
        stay_silent(stream)
    });
    waitfor(&format!(
        "tcp {} --expect BUSY --invert -t 3s",
        server.address()
    ))
    .run()
    .times_out_after(millis(3_000));
}

#[test]
fn any_byte_can_be_sent_and_expected() {
    let echo = Scripted::start(|_, mut stream| {
        let mut request = [0; 4];
        let _ = stream
            .read_exact(&mut request)
            .and_then(|()| stream.write_all(&request.map(|byte| !byte)));
    });
    let gate = |expected: &str| {
        once(&format!(
            r"{} --send '\x00\xff\x80\xBE' --expect '{expected}'",
            echo.address()
        ))
    };
    gate(r"\xFF\x00\x7fA").exits(0);
    gate(r"\xff\x01")
        .exits(1)
        .concludes(r#"found "\xff\x00\x7fA""#);
}

#[test]
fn the_last_line_says_why_nothing_came() {
    let (silent, closing) = (Scripted::silent(), Scripted::start(|_, _| {}));
    let gate = |rest: &str| {
        once(&format!(
            "{} --expect OK --attempt-timeout 2s {rest}",
            silent.address()
        ))
    };
    gate("").exits(1).concludes("give --send");
    gate("--send PING")
        .exits(1)
        .concludes("waiting for a line end");
    once(&format!("{} --expect OK", closing.address()))
        .exits(1)
        .concludes("the server closed the connection");
}

#[test]
fn the_last_line_says_how_far_a_silent_server_let_it_come() {
    let silent = Scripted::silent();
    for (probe, place) in [
        ("tcp --tls", "while starting TLS"),
        ("redis", "after connecting"),
        ("mysql", "after connecting"),
        ("postgres", "after connecting"),
    ] {
        waitfor(&format!(
            "{probe} {} --attempt-timeout 500ms",
            silent.address()
        ))
        .start()
        .until_logged(place);
    }
}
