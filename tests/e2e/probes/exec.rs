use crate::support::SECRET;
use crate::support::process::{eventually, scratch_dir, write};
use crate::support::run::waitfor;

#[test]
fn the_exit_code_and_the_output_are_judged() {
    let once = |command: &str, rest: &str| {
        waitfor(&format!("--once exec {rest}"))
            .arg(command)
            .env("API_TOKEN", SECRET)
            .run()
    };
    once("sh -c 'exit 3'", "--exit-code 3").exits(0);
    once("sh -c 'echo data; echo bad $API_TOKEN >&2; exit 3'", "")
        .exits(1)
        .concludes("exit code 3, expected 0: \"bad ***\"")
        .never_says("data");
    assert_eq!(
        once("echo '$HOME' \"a  b\"", r"--expect '^\$HOME a  b$'")
            .exits(0)
            .stdout,
        ""
    );
    once("echo a", "--expect b")
        .exits(1)
        .concludes("does not match b");
    once("head -c 9000000 /dev/zero", "").exits(0);
    once(r"echo '|' \; ", r"--expect '^\| ;$'").exits(0);
    once("ls /none", "").exits(1).concludes("No such file");
    once("no-such-program", "--invert")
        .exits(1)
        .concludes("cannot be run");
}

#[test]
#[cfg(target_os = "linux")]
fn children_are_killed_with_the_program() {
    for (script, options, code) in [
        ("wait", "--once --attempt-timeout 3s", 1),
        ("wait", "-t 3s", 124),
        ("exit 0", "", 0),
    ] {
        let dir = scratch_dir();
        write(
            &dir,
            "script",
            format!("sleep 600 & echo $! > pid; {script}"),
        );
        waitfor(&format!("exec 'sh script' {options}"))
            .dir(&dir)
            .run()
            .exits(code);
        let status = format!(
            "/proc/{}/status",
            std::fs::read_to_string(dir.path().join("pid"))
                .unwrap()
                .trim()
        );
        eventually("the child to die", || {
            !std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"))
        });
    }
}

#[test]
fn a_check_that_could_not_tell_is_not_absent() {
    waitfor("--once exec 'sh -c no-such-program' --invert")
        .run()
        .exits(1)
        .concludes("exit code 127");
    waitfor("--once exec 'seq 300000' --expect 299999 --invert")
        .run()
        .exits(1)
        .concludes("the first 1 MiB");
}

#[test]
fn the_last_line_has_the_programs_last_words() {
    let once = |script: &str, rest: &str| {
        waitfor(&format!("--once exec {rest}"))
            .arg(format!("sh -c '{script}'"))
            .env("API_TOKEN", SECRET)
            .run()
    };
    once("echo first; echo bad $API_TOKEN; exit 1", "")
        .concludes("exit code 1, expected 0: \"bad ***\"");
    once("seq 300000; echo disk full; exit 1", "").concludes(": \"disk full\"");
    once("echo allocating; kill -9 $$", "")
        .concludes("signal 9: \"allocating\"")
        .concludes("memory");
    once("true", "--expect ready").concludes("its output is empty");
    // What a successful program prints is data.
    once("echo data; echo note >&2", "--expect ready").concludes("does not match ready: \"note\"");
    for check in ["--expect ready", "--exit-code 1"] {
        once("echo swordfish", check)
            .exits(1)
            .never_says("swordfish");
    }
    waitfor("--once exec /").run().concludes("may execute");
}

#[test]
fn a_program_that_needs_longer_is_said_to_be_killed() {
    let call = |rest: &str| {
        waitfor(&format!(
            "--once exec \"sh -c 'echo migrating; sleep 11'\" {rest}"
        ))
        .start()
    };
    let (mut killed, mut allowed) = (call(""), call("--attempt-timeout 1m"));
    killed
        .finish()
        .exits(1)
        .concludes("was killed after 10s, still running: \"migrating\"")
        .concludes("raise --attempt-timeout");
    allowed.finish().exits(0);
}
