//! A stage opens on what is true now, and confirming that comes to an end.

use crate::support::millis;
use crate::support::nginx::Nginx;
use crate::support::postgres::Postgres;
use crate::support::process::{scratch_dir, write};
use crate::support::run::waitfor;

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn urls_behind_a_rate_limit() {
    let server = Nginx::start("limit_req zone=ten_a_second;");
    server.serve("page", "ok");
    for count in [2, 5] {
        let urls = format!("{} ", server.url("/page")).repeat(count);
        let ran = waitfor(&format!("http {urls} -t 100s")).run();
        assert!(
            ran.exits(0).stderr.contains("status 503") || count == 2,
            "the limit was never met"
        );
    }
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore)]
fn many_targets_behind_a_connection_limit() {
    let server = Postgres::new().access("host all all all trust").started();
    server.sql("ALTER ROLE app CONNECTION LIMIT 5");
    let line = format!(
        "postgres {} --query 'SELECT true FROM pg_sleep(0.1)' -t 100s",
        format!("{} ", server.url()).repeat(30)
    );
    assert_eq!(
        waitfor(&line).run().exits(0).waited_for("throttled").done()["targets_ready"],
        30
    );
}

#[test]
fn what_was_ready_before_a_slow_first_attempt_is_checked_again() {
    let dir = scratch_dir();
    write(&dir, "flag", "");
    write(
        &dir,
        "slow",
        "while ! test -e go; do sleep 0.1; done; sleep 1.5; rm flag",
    );
    let mut run = waitfor("file flag --and exec 'sh slow' --attempt-timeout 2m")
        .dir(&dir)
        .start();
    run.until_logged("file flag is ready");
    write(&dir, "go", "");
    run.until_logged("file flag: does not exist");
}

#[test]
fn time_spent_stopped_does_not_count_as_stable() {
    // The first is stopped in a pause, and the second in an attempt.
    for gate in [
        "file / --interval 500ms",
        "exec 'sleep 0.5' --interval 1ms --max-interval 1ms",
    ] {
        let mut run = waitfor(&format!("{gate} --stable-for 3s")).start();
        run.until_logged("stabilizing")
            .keeps_waiting(millis(100))
            .signal(libc::SIGSTOP)
            .keeps_waiting(millis(3_000));
        run.signal(libc::SIGCONT)
            .keeps_waiting(millis(1_500))
            .finish()
            .exits(0);
    }
}
