//! The deadline holds whatever stalls, and a target that is stuck costs the others nothing.

use std::process::Command;

use crate::support::jail::Jail;
use crate::support::millis;
use crate::support::process::{eventually, fifo, free_port, full_pipe, scratch_dir};
use crate::support::run::{Call, binary, waitfor};
use crate::support::stopwatch::{GRACE, Stopwatch};

#[test]
fn a_stalled_kubeconfig_ends_with_a_done_line() {
    let dir = scratch_dir();
    let ran = waitfor(&format!(
        "k8s pod/a --kubeconfig {} -t 200ms",
        fifo(&dir, "pipe")
    ))
    .run();
    assert_eq!(
        ran.times_out_after(millis(200))
            .concludes("the kubeconfig")
            .done()["outcome"],
        "timeout"
    );
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn a_stalled_resolv_conf() {
    let jail = Jail::with_binary();
    fifo(&jail.root, "etc/resolv.conf");
    let line = format!(
        "dns db.test. --nameserver 127.0.0.1:{} -t 300ms",
        free_port()
    );
    jail.waitfor(&line)
        .run()
        .times_out_after(millis(300))
        .concludes("no answer");
}

#[test]
fn a_usage_error_with_a_full_stderr() {
    let (_reader, writer) = full_pipe();
    let mut command = Command::new(binary());
    command.args(["tcp", "db", "-t", "1s"]).stderr(writer);
    let (mut child, stopwatch) = Stopwatch::spawn(&mut command);
    eventually("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert!(stopwatch.stop().overshoot(millis(1_000)) <= GRACE);
}

#[test]
fn many_large_regular_expressions() {
    // Compiling them all would take minutes.
    let patterns: String = (0..2_000)
        .map(|number| format!(r" --body-regex '\w{{150}}{number}'"))
        .collect();
    let ran = waitfor(&format!("http 127.0.0.1:{} -t 1s{patterns}", free_port())).run();
    ran.times_out_after(millis(1_000))
        .concludes("compiling a regular expression");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stalled_file_holds_one_thread() {
    let dir = scratch_dir();
    let line = format!(
        "tcp file:{} -v --attempt-timeout 5ms --interval 1ms --max-interval 1ms",
        fifo(&dir, "pipe")
    );
    let mut run = waitfor(&line).start();
    let pid = run.until_logged("\"attempt\":50,").pid();
    let threads = std::fs::read_dir(format!("/proc/{pid}/task"))
        .unwrap()
        .count();
    assert!(threads < 10, "{threads} threads");
}

#[test]
fn a_deadline_inside_the_first_attempt_names_its_step() {
    let server = crate::support::scripted::Scripted::silent();
    let ran = waitfor(&format!("postgres {} -t 3s", server.address())).run();
    ran.times_out_after(millis(3_000)).concludes(
        "no answer yet, after connecting (hint: check the port; if it needs longer, raise --timeout)",
    );
}

/// A stand-in for a `waitfor` that breaks its promise.
fn script(text: &str) -> Call {
    let mut shell = Command::new("sh");
    shell.args(["-c", text]);
    Call::of(shell)
}

#[test]
#[should_panic(expected = "it ended late")]
fn an_exit_two_seconds_after_the_deadline_fails_a_test() {
    script("sleep 2.1; exit 124")
        .run()
        .times_out_after(millis(100));
}

#[test]
#[should_panic(expected = "it ended late")]
fn an_exit_seconds_after_a_signal_fails_a_test() {
    script("trap '' TERM; echo started >&2; sleep 3; exit 143")
        .start()
        .until_logged("started")
        .signal(libc::SIGTERM)
        .finish()
        .stops_on(libc::SIGTERM);
}

#[test]
#[should_panic(expected = "it ended early")]
fn an_exit_before_the_deadline_fails_a_test() {
    script("exit 124").run().times_out_after(millis(60_000));
}

#[test]
fn a_test_that_looks_late_does_not_make_the_exit_late() {
    let mut run = waitfor("file /none -t 100ms").start();
    std::thread::sleep(GRACE * 2);
    run.finish().times_out_after(millis(100));
}
