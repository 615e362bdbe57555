//! The deadline holds whatever stalls, and a target that is stuck costs the others nothing.

use std::process::Command;

use crate::support::jail::Jail;
use crate::support::millis;
use crate::support::process::{eventually, fifo, free_port, full_pipe, scratch_dir};
use crate::support::run::{binary, waitfor};

#[test]
fn a_stalled_kubeconfig_ends_with_a_done_line() {
    let dir = scratch_dir();
    let ran = waitfor(&format!(
        "k8s pod/a --kubeconfig {} -t 200ms",
        fifo(&dir, "pipe")
    ))
    .run();
    assert_eq!(
        ran.exits(124).concludes("the kubeconfig").done()["outcome"],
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
    jail.waitfor(&line).run().exits(124).concludes("no answer");
}

#[test]
fn a_usage_error_with_a_full_stderr() {
    let (_reader, writer) = full_pipe();
    let mut child = Command::new(binary())
        .args(["tcp", "db", "-t", "1s"])
        .stderr(writer)
        .spawn()
        .unwrap();
    eventually("the exit", || child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn many_large_regular_expressions() {
    // Compiling them all would take minutes.
    let patterns: String = (0..2_000)
        .map(|number| format!(r" --body-regex '\w{{150}}{number}'"))
        .collect();
    let ran = waitfor(&format!("http 127.0.0.1:{} -t 1s{patterns}", free_port())).run();
    assert!(
        ran.exits(124)
            .concludes("compiling a regular expression")
            .elapsed
            < millis(20_000)
    );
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
    ran.exits(124).concludes(
        "no answer yet, after connecting (hint: check the port; if it needs longer, raise --timeout)",
    );
}
