//! Notifications, metrics and Events.

use serde_json::{Value, json};

use crate::support::namespace::Namespace;
use crate::support::process::{Server, free_port, scratch_dir, stdout_of, tool};
use crate::support::run::waitfor;
use crate::support::scripted::{Scripted, response};
use crate::support::{SECRET, millis};

const MARKUP: &str = "<!channel> <at>all</at> [x](http://evil.invalid) *b* &";

fn receiver() -> Scripted {
    Scripted::http(|_, _| response("200 OK", "ok"))
}

fn payload(format: &str, target: &str) -> Value {
    let server = receiver();
    let line = format!(
        "--once --notify {} --notify-format {format} --label 'team={MARKUP}' file",
        server.address()
    );
    waitfor(&line)
        .arg(target)
        .env("POD_NAME", "gate-1")
        .env("POD_NAMESPACE", "shop")
        .run()
        .exits(1);
    server.requests()[0].json()
}

#[test]
fn json_says_what_where_how_long_and_why() {
    let message = payload("auto", "/none");
    assert_eq!(
        [
            &message["outcome"],
            &message["host"],
            &message["namespace"],
            &message["labels"]["team"]
        ],
        ["failed", "gate-1", "shop", MARKUP]
    );
    assert_eq!(
        [
            &message["results"][0]["target"],
            &message["results"][0]["reason"]
        ],
        ["/none", "not_found"]
    );
    assert!(message["elapsed_ms"].is_u64());
}

#[test]
fn slack_gets_escaped_plain_text_within_its_limits() {
    let message = payload(
        "slack",
        &format!("{MARKUP}/").replace(['[', ']', '*'], "").repeat(70),
    );
    assert!(
        !message.to_string().contains(['<', '>'])
            && !message["text"].as_str().unwrap().contains("evil")
    );
    for block in message["blocks"].as_array().unwrap() {
        assert_eq!(block["text"]["type"], "plain_text");
        assert!(
            block["text"]["text"].as_str().unwrap().len()
                <= if block["type"] == "header" {
                    150
                } else {
                    3_000
                }
        );
    }
    assert!(
        message["blocks"][3]["text"]["text"]
            .as_str()
            .unwrap()
            .starts_with("Where: shop/gate-1, team=&lt;!channel&gt;")
    );
}

#[test]
fn teams_gets_a_card_whose_text_is_not_markdown() {
    let message = payload("teams", &"evil/".repeat(800));
    assert_eq!(
        [&message["type"], &message["attachments"][0]["contentType"]],
        ["message", "application/vnd.microsoft.card.adaptive"]
    );
    assert!(message.to_string().len() * 2 < 28_000);
    let body = message["attachments"][0]["content"]["body"]
        .as_array()
        .unwrap();
    assert!(
        body[0]["text"]
            .as_str()
            .unwrap()
            .starts_with("waitfor: failed after")
    );
    assert!(body[1..].iter().all(
        |block| block["inlines"][0]["type"] == "TextRun" && block.to_string().contains("evil")
    ));
}

#[test]
fn it_goes_out_on_failures_and_on_request() {
    let server = receiver();
    let call = |rest: &str| waitfor(rest).env("WAITFOR_NOTIFY", server.address());
    call("file /").run().exits(0);
    call("file /none -t 100ms").run().exits(124);
    call("file /none")
        .start()
        .until_logged("still waiting")
        .signal(libc::SIGTERM)
        .finish()
        .exits(143);
    call("file / --notify-on always -- sh -c 'exit 7'")
        .run()
        .exits(7);
    let outcomes: Vec<Value> = server
        .requests()
        .iter()
        .map(|request| request.json()["outcome"].clone())
        .collect();
    assert_eq!(outcomes, ["timeout", "interrupted", "ready"]);
}

#[test]
fn a_429_is_tried_again() {
    let server = Scripted::http(|number, _| {
        response(
            if number == 0 {
                "429 Too Many\r\nRetry-After: 1"
            } else {
                "202 Accepted"
            },
            "",
        )
    });
    let ran = waitfor(&format!("--once file /none --notify {}", server.address())).run();
    assert!(
        ran.never_says("not delivered").elapsed >= millis(1_000) && server.requests().len() == 2
    );
}

#[test]
fn a_bad_receiver_costs_one_warning() {
    let (slow, refusing) = (
        Scripted::silent(),
        Scripted::http(|_, request| response("429 No\r\nRetry-After: 60", &request.line)),
    );
    let urls = [
        slow.address(),
        slow.address(),
        refusing.address(),
        format!("127.0.0.1:{}", free_port()),
    ];
    let options: String = urls
        .map(|url| format!(" --notify http://{url}/{SECRET}"))
        .concat();
    let ran = waitfor(&format!(
        "file / -v --notify-on always {options} --pushgateway {} --metrics-file /none/x --k8s-events",
        slow.address()
    ))
    .run();
    ran.exits(0).never_says(SECRET).done();
    assert_eq!(
        ran.lines()
            .iter()
            .filter(|line| line["level"] == "WARN")
            .count(),
        7
    );
    assert!(ran.elapsed < millis(9_500), "they go side by side");
}

#[test]
fn a_signal_during_the_reports_stops_the_command() {
    let slow = Scripted::silent();
    let mut run = waitfor(&format!(
        "file / --notify-on always --notify {} -- echo ran",
        slow.address()
    ))
    .start();
    crate::support::process::eventually("the report", || slow.connections() == 1);
    assert_eq!(run.signal(libc::SIGTERM).finish().exits(143).stdout, "");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn the_metrics_file_passes_promtool() {
    let dir = scratch_dir();
    waitfor(
        r#"--once file / / 'a"b\c' --metrics-file out.prom --label app.kubernetes.io/name=shop"#,
    )
    .dir(&dir)
    .run()
    .exits(1);
    let path = dir.path().join("out.prom");
    stdout_of(
        tool("promtool")
            .args(["check", "metrics"])
            .stdin(std::fs::File::open(&path).unwrap()),
    );
    let metrics = std::fs::read_to_string(path).unwrap();
    assert!(
        metrics.contains(
            r#"waitfor_ready{probe="file",target="a\"b\\c",app_kubernetes_io_name="shop"} 0"#
        ),
        "{metrics}"
    );
    assert!(metrics.contains(
        r#"waitfor_attempts{probe="file",target="/ #2",app_kubernetes_io_name="shop"} 1"#
    ));
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
}

/// The server, and its address.
fn pushgateway() -> (Server, String) {
    let (dir, address) = (scratch_dir(), format!("127.0.0.1:{}", free_port()));
    let mut command = tool("prometheus-pushgateway");
    command.args([
        &format!("--web.listen-address={address}"),
        "--persistence.file=",
    ]);
    (
        Server::start(&mut command, &dir.path().join("log")).until(|| !scrape(&address).is_empty()),
        address,
    )
}

fn scrape(address: &str) -> String {
    let output = tool("curl")
        .env_clear()
        .args(["-s", &format!("{address}/metrics")])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_url_that_names_a_group_is_used_as_curl_uses_it() {
    let (_gateway, address) = pushgateway();
    let group = format!("{address}/metrics/job/deploy/instance/a");
    stdout_of(
        tool("curl")
            .env_clear()
            .args(["-fsS", "--data-binary", "theirs 1\n", &group]),
    );
    for target in ["/old", "/"] {
        let line =
            format!("--once --pushgateway {group}/ --label job=other --label wave=1 file {target}");
        waitfor(&line).run().never_says("not delivered");
    }
    let scraped = scrape(&address);
    assert!(scraped.contains(
        r#"waitfor_ready{instance="a",job="deploy",probe="file",target="/",wave="1"} 1"#
    ));
    assert!(
        scraped.contains("theirs{") && !scraped.contains("/old"),
        "{scraped}"
    );
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn pushed_jobs_stay_apart_and_reruns_replace() {
    let (dir, (_gateway, address)) = (scratch_dir(), pushgateway());
    for rest in [
        "/old --label job=a/b",
        "/new --label job=a/b",
        "/ --label job=c --label wave=-1",
        "/etc",
        "/etc",
        "/usr",
    ] {
        waitfor(&format!("--once --pushgateway {address} file {rest}"))
            .run()
            .never_says("not delivered");
    }
    let ours: String = scrape(&address)
        .lines()
        .filter(|line| line.contains("waitfor_"))
        .map(|line| format!("{line}\n"))
        .collect();
    let mut targets: Vec<&str> = ours
        .lines()
        .filter(|line| line.starts_with("waitfor_ready"))
        .map(|line| {
            line.split("target=\"")
                .nth(1)
                .unwrap()
                .split('"')
                .next()
                .unwrap()
        })
        .collect();
    targets.sort_unstable();
    assert_eq!(targets, ["/", "/etc", "/new", "/usr"]);
    assert!(ours.contains(r#"job="a/b""#) && ours.contains(r#"wave="-1""#));
    let scraped =
        std::fs::File::open(crate::support::process::write(&dir, "scraped", ours)).unwrap();
    stdout_of(tool("promtool").args(["check", "metrics"]).stdin(scraped));
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn events_tell_of_the_wait_and_of_its_end() {
    let namespace = Namespace::new();
    let token = namespace.account("gate");
    let call = |rest: &str| {
        namespace
            .waitfor_as(&token, &format!("--k8s-events {rest}"))
            .env("POD_NAME", "gate-1")
            .env("POD_UID", "1234")
    };
    call("file /")
        .run()
        .exits(0)
        .says("not allowed to create events");

    namespace.grant(
        "gate",
        json!({"apiGroups": [""], "resources": ["events"], "verbs": ["create"]}),
    );
    call("file /none -t 12s").run().exits(124);
    let mut events = namespace.list("v1/events", "");
    events.sort_by_key(|event| event["type"].to_string());
    let told: Vec<[&Value; 3]> = events
        .iter()
        .map(|event| {
            [
                &event["reason"],
                &event["message"],
                &event["involvedObject"]["uid"],
            ]
        })
        .collect();
    assert_eq!(
        told,
        [
            ["Waiting", "waiting for file /none: does not exist", "1234"],
            [
                "TimedOut",
                "timed out after 12s: file /none: does not exist",
                "1234"
            ]
        ]
    );
}

#[test]
fn metrics_go_through_a_link_or_a_pipe() {
    let dir = scratch_dir();
    let (real, pipe) = (
        crate::support::process::write(&dir, "real", ""),
        crate::support::process::fifo(&dir, "pipe"),
    );
    std::os::unix::fs::symlink("real", dir.path().join("link")).unwrap();
    waitfor("file / --metrics-file link")
        .dir(&dir)
        .run()
        .exits(0);
    assert!(
        std::fs::read_to_string(real)
            .unwrap()
            .contains("waitfor_ready")
    );
    let reader = std::thread::spawn(move || std::fs::read_to_string(pipe).unwrap());
    waitfor("file / --metrics-file pipe")
        .dir(&dir)
        .run()
        .exits(0)
        .never_says("not delivered");
    assert!(!dir.path().join("pipe").is_file() && reader.join().unwrap().contains("waitfor_ready"));
}
