//! PID 1 gets no signal that it has no handler for, and inherits every orphan.

use std::fs;
use std::process::Command;

use crate::support::process::{eventually, fifo, full_pipe, scratch_dir, tool, write};
use crate::support::run::{Call, binary};

fn as_pid_1(line: &str) -> Command {
    let mut unshare = tool("unshare");
    unshare
        .args(["--map-root-user", "--pid", "--kill-child", &binary()])
        .args(shell_words::split(line).unwrap());
    unshare
}

fn children(pid: impl std::fmt::Display) -> Vec<i32> {
    let list = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap_or_default();
    list.split_whitespace()
        .map(|child| child.parse().unwrap())
        .collect()
}

fn terminate(unshare: u32) {
    assert_eq!(
        unsafe { libc::kill(children(unshare)[0], libc::SIGTERM) },
        0
    );
}

#[test]
fn it_stops_on_sigterm() {
    let mut run = Call::of(as_pid_1("file /none")).start();
    terminate(run.until_logged("still waiting").pid());
    run.finish().exits(143).concludes("SIGTERM");
}

#[test]
fn it_stops_while_a_kubeconfig_stalls() {
    let dir = scratch_dir();
    let pipe = fifo(&dir, "pipe");
    let mut run = Call::of(as_pid_1(&format!("k8s pod/a --kubeconfig {pipe}"))).start();
    // This returns once the other end is open too.
    let _writer = fs::File::options().write(true).open(pipe).unwrap();
    terminate(run.pid());
    run.finish().exits(143).concludes("SIGTERM");
}

#[test]
fn a_signal_during_the_last_flush_stops_the_command() {
    let (dir, (_reader, writer)) = (scratch_dir(), full_pipe());
    let mut unshare = as_pid_1("file / --metrics-file metrics -- touch ran");
    let mut child = unshare.current_dir(&dir).stderr(writer).spawn().unwrap();
    // The flush follows the reports, and waits a second for the reader.
    eventually("the reports", || dir.path().join("metrics").exists());
    std::thread::sleep(crate::support::millis(100));
    terminate(child.id());
    assert_eq!(
        (
            child.wait().unwrap().code(),
            dir.path().join("ran").exists()
        ),
        (Some(143), false)
    );
}

#[test]
fn orphans_are_reaped() {
    let dir = scratch_dir();
    write(
        &dir,
        "script",
        "setsid sleep 0.05 >/dev/null 2>&1 & sleep 0.02; exit 1",
    );
    let mut run = Call::of(as_pid_1(
        "-v exec 'sh script' --interval 1ms --max-interval 1ms",
    ))
    .dir(&dir)
    .start();
    let pid = children(run.until_logged("\"attempt\":60,").pid())[0];
    assert!(children(pid).len() < 20, "{} children", children(pid).len());
}
