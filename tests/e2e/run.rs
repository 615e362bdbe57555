//! The run as a whole: composition, options, logs, and the command after `--`.

use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::support::jail::Jail;
use crate::support::millis;
use crate::support::nginx::Nginx;
use crate::support::process::{eventually, free_port, scratch_dir, stdout_of, tool, write};
use crate::support::run::{Call, binary, waitfor};
use crate::support::stopwatch::Stopwatch;

#[test]
fn gates_open_only_when_ready_together() {
    let dir = scratch_dir();
    let first = write(&dir, "a", "");
    let mut run = waitfor("-v file a --and file b").dir(&dir).start();
    run.until_logged("file a is ready")
        .until_logged("file b: does not exist");
    std::fs::remove_file(first).unwrap();
    write(&dir, "b", "");
    run.until_logged("file a: does not exist")
        .keeps_waiting(millis(200));
    write(&dir, "a", "");
    assert_eq!(run.finish().exits(0).done()["targets_ready"], 2);
}

#[test]
fn a_later_stage_is_not_tried_before_its_turn() {
    let dir = scratch_dir();
    let mut run = waitfor("file a --then exec 'touch b'").dir(&dir).start();
    run.until_logged("does not exist")
        .keeps_waiting(millis(200));
    assert!(!dir.path().join("b").exists());
    write(&dir, "a", "");
    run.finish().exits(0);
    assert!(dir.path().join("b").exists());
}

#[test]
fn any_and_invert_belong_to_their_gate() {
    waitfor("--once file / /none --any --and file /none --invert")
        .run()
        .exits(0);
    waitfor("--once file / /none --any --and file / /none")
        .run()
        .exits(1);
}

#[test]
fn a_break_restarts_stable_for() {
    let dir = scratch_dir();
    let flag = write(&dir, "a", "");
    let mut run = waitfor("file a --stable-for 2s").dir(&dir).start();
    run.until_logged("stabilizing");
    std::fs::remove_file(flag).unwrap();
    run.until_logged("not_found");
    write(&dir, "a", "");
    run.keeps_waiting(millis(1_500)).finish().exits(0);
}

#[test]
fn a_long_pause_does_not_outlast_the_deadline() {
    let ran = waitfor("file /none --interval 30s --timeout 1s").run();
    ran.times_out_after(millis(1_000))
        .concludes("timed out after 1s: file /none: does not exist");
}

#[test]
fn the_nearest_setting_wins() {
    let limit = |line: &str, variable: &str| {
        let ran = waitfor(&format!("--once {line}"))
            .env("WAITFOR_ATTEMPT_TIMEOUT", variable)
            .env("WAITFOR_PORT", "tcp://x")
            .run();
        let message = ran.exits(1).done()["message"].as_str().unwrap().to_owned();
        message
            .split_once("killed after ")
            .unwrap()
            .1
            .split(',')
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(limit("exec 'sleep 9'", "30ms"), "30ms");
    assert_eq!(
        limit(
            "--attempt-timeout 40ms file / --and exec 'sleep 9'",
            "nonsense"
        ),
        "40ms"
    );
    assert_eq!(
        limit(
            "--attempt-timeout 4s file / --and exec 'sleep 9' --attempt-timeout 50ms",
            "30ms"
        ),
        "50ms"
    );
    assert_eq!(
        limit("file / --attempt-timeout 4s --then exec 'sleep 9'", "900ms"),
        "900ms"
    );
    waitfor("file / -v")
        .env("WAITFOR_QUIET", "true")
        .run()
        .says("start");
    waitfor("file /none --then file / -t 0.3")
        .env("WAITFOR_TIMEOUT", "1h")
        .run()
        .times_out_after(millis(300));
}

#[test]
fn log_lines_have_their_fields() {
    let ran = waitfor("file / /none -t 2s --label wave=2").run();
    let [start, waiting, ready] =
        ["start", "waiting", "ready"].map(|event| ran.events(event).remove(0));
    assert!(humantime::parse_rfc3339(start["timestamp"].as_str().unwrap()).is_ok());
    for (field, value) in [
        ("level", json!("INFO")),
        ("probe", json!("file")),
        ("target", json!("/none")),
        ("attempt", json!(1)),
        ("reason", json!("not_found")),
        ("wave", json!("2")),
    ] {
        assert_eq!(waiting[field], value, "{field}");
    }
    assert!(ready["elapsed_ms"].is_u64() && ready.get("reason").is_none());
    assert_eq!(ran.lines().len(), 4, "an unchanged reason is logged once");
    let done = ran.done();
    assert_eq!(
        [
            &done["level"],
            &done["outcome"],
            &done["targets"],
            &done["targets_ready"]
        ],
        [&json!("ERROR"), &json!("timeout"), &json!(2), &json!(1)]
    );
}

#[test]
fn quiet_verbose_and_text() {
    assert_eq!(waitfor("-q file /").run().exits(0).stderr, "");
    assert_eq!(
        waitfor("-q file /none -t 2s --log-format text")
            .run()
            .stderr,
        "ERROR timed out after 2s: file /none: does not exist\n"
    );
    waitfor("-v file /none --interval 1ms")
        .start()
        .until_logged("\"attempt\":3");
}

#[test]
fn the_termination_message_is_one_short_line_and_only_for_a_failure() {
    let dir = scratch_dir();
    waitfor("file / --termination-log last")
        .dir(&dir)
        .run()
        .exits(0);
    assert!(!dir.path().join("last").exists());
    waitfor("--once --termination-log last file")
        .arg(format!("a\n{}", "é/".repeat(900)))
        .dir(&dir)
        .run()
        .exits(1);
    let message = std::fs::read_to_string(dir.path().join("last")).unwrap();
    assert!(
        (1_000..=1_024).contains(&message.len()) && !message.contains('\n'),
        "{message}"
    );
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_usage_error_reaches_the_default_termination_log() {
    let jail = Jail::with_binary();
    let default = write(&jail.root, "dev/termination-log", "");
    stdout_of(tool("chmod").args(["666", &default]));
    jail.waitfor("file / --timeout soon").run().exits(2);
    assert!(
        std::fs::read_to_string(default)
            .unwrap()
            .starts_with("usage error: --timeout")
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_replaces_the_process() {
    let mut run = waitfor("file / -- sh -c 'echo $$ $0; cat; exit 7' --and")
        .stdin("input\n")
        .start();
    let pid = run.pid();
    let ran = run.finish();
    let lines: Vec<&str> = ran.exits(7).stdout.lines().collect();
    assert_eq!(lines, [&format!("{pid} --and"), "input"]);
    assert_eq!(ran.done()["outcome"], "ready");
}

/// With no shell in between, which blocks signals while it forks.
#[test]
#[cfg(target_os = "linux")]
fn the_command_has_default_signal_handling() {
    let ran = waitfor("file / -- grep -E 'Sig(Ign|Blk)' /proc/self/status").run();
    let touched = [libc::SIGINT, libc::SIGPIPE, libc::SIGTERM]
        .map(|signal| 1 << (signal - 1))
        .iter()
        .sum::<u64>();
    let masks: Vec<u64> = ran
        .exits(0)
        .stdout
        .lines()
        .map(|line| u64::from_str_radix(&line[8..], 16).unwrap() & touched)
        .collect();
    assert_eq!(masks, [0, 0], "{}", ran.stdout);
}

#[test]
fn the_command_runs_after_a_timeout_only_if_asked() {
    assert_eq!(
        waitfor("file /none -t 100ms -- echo ran")
            .run()
            .exits(124)
            .stdout,
        ""
    );
    let ran = waitfor("file /none -t 100ms --continue-on-timeout -- echo ran").run();
    assert_eq!(
        (ran.exits(0).stdout.as_str(), &ran.done()["level"]),
        ("ran\n", &json!("WARN"))
    );
    assert_eq!(
        waitfor("file /none --once --continue-on-timeout -- echo ran")
            .run()
            .exits(1)
            .stdout,
        ""
    );
}

#[test]
fn a_command_that_cannot_run_has_the_shells_exit_codes() {
    waitfor("file / -- no-such-program")
        .run()
        .exits(127)
        .concludes("cannot run no-such-program");
    waitfor("file / -- /etc/passwd")
        .run()
        .exits(126)
        .concludes("Permission denied");
}

#[test]
fn a_reader_that_stalls_does_not_hold_up_the_exit() {
    let mut command = std::process::Command::new(binary());
    command.args([
        "-v",
        "-t",
        "3s",
        "--interval",
        "1ms",
        "--max-interval",
        "1ms",
        "file",
        &"none/".repeat(700),
    ]);
    let (mut child, stopwatch) = Stopwatch::spawn(command.stderr(Stdio::piped()));
    eventually("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(124));
    stopwatch.stop().ended_at(millis(3_000));
    let mut log = String::new();
    child.stderr.unwrap().read_to_string(&mut log).unwrap();
    assert!(
        log.contains("\"waiting\"") && !log.contains("\"done\""),
        "the pipe never filled"
    );
}

#[test]
fn a_kubeconfig_that_stalls_does_not_hold_up_the_exit() {
    let dir = scratch_dir();
    crate::support::process::fifo(&dir, "pipe");
    waitfor("k8s pod/a --kubeconfig pipe -t 200ms")
        .dir(&dir)
        .run()
        .times_out_after(millis(200))
        .says("reading a file");
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_thousand_targets_fit_in_1024_files_and_a_short_log() {
    let port = free_port();
    let mut shell = tool("sh");
    shell.env_clear().args([
        "-c",
        "ulimit -n 1024; exec \"$@\"",
        "sh",
        &binary(),
        "http",
        "--attempt-timeout",
        "1m",
    ]);
    shell.args((0..1_000).map(|number| format!("127.0.0.1:{port}/ok?{number}")));
    let mut run = Call::of(shell).start();
    run.until_logged("more targets are not ready");
    let _server = Nginx::on(port, "", "");
    let ran = run.finish();
    assert_eq!(
        ran.exits(0)
            .never_says("open files")
            .concludes("and 997 more")
            .done()["targets_ready"],
        1_000
    );
    assert!(ran.events("waiting").len() <= 60);
}

#[test]
fn install_copies_a_working_program() {
    let dir = scratch_dir();
    waitfor("install new/bin").dir(&dir).run().exits(0);
    waitfor("install new/bin").dir(&dir).run().exits(0);
    assert!(
        stdout_of(std::process::Command::new(dir.path().join("new/bin/waitfor")).arg("--version"))
            .starts_with("waitfor ")
    );
    waitfor("install /proc/none")
        .run()
        .exits(1)
        .says("cannot install into /proc/none");
}

#[test]
fn completions_are_valid_bash() {
    let script = waitfor("completions bash").run().exits(0).stdout.clone();
    assert!(script.contains("--attempt-timeout"));
    stdout_of(tool("bash").args(["-n", &write(scratch_dir().keep(), "completions", script)]));
}

#[test]
fn once_does_not_say_that_it_waits() {
    let ran = waitfor(&format!("--once tcp 127.0.0.1:{}", free_port())).run();
    ran.exits(1)
        .concludes("connection refused")
        .never_says("still waiting");
}

#[test]
#[cfg(target_os = "linux")]
fn programs_get_the_environment_unchanged() {
    let ran = waitfor("--once exec 'printenv RESOLV_MULTI' --exit-code 1 -- env").run();
    assert_eq!(
        ran.exits(0).stdout,
        "HOME=/nonexistent\nPATH=/usr/bin:/bin\n"
    );
}

#[test]
fn a_variable_where_none_is_read_gets_a_warning() {
    for (gate, warns) in [
        ("http a --body env:NODE --invert", true),
        ("http env:NODE --jsonpath name=env:NODE", true),
        ("file env:NODE", true),
        ("postgres a --query 'SELECT 1' --expect env:NODE", true),
        (
            "http env:NODE -d env:NODE -H 'A: env:NODE' -u app:env:NODE --body env:UNSET",
            false,
        ),
    ] {
        let ran = waitfor(&format!("--once file /none --then {gate}"))
            .env("NODE", "a")
            .run();
        let warning = ran
            .exits(1)
            .events("note")
            .into_iter()
            .find(|note| note["level"] == "WARN");
        assert_eq!(
            warning.is_some_and(|note| note["message"].to_string().contains("env:NODE")),
            warns,
            "{gate}"
        );
    }
}
