use crate::support::SECRET;
use crate::support::process::{eventually, scratch_dir, write};
use crate::support::run::waitfor;

#[test]
fn the_exit_code_and_the_output_are_judged() {
    let once = |command: &str, rest: &str| {
        waitfor(&format!("--once exec {rest}")).arg(command).env("API_TOKEN", SECRET).run()
    };
    once("sh -c 'exit 3'", "--exit-code 3").exits(0);
    once("sh -c 'echo data; echo bad $API_TOKEN >&2; exit 3'", "")
        .exits(1)
        .concludes("exit code 3, expected 0: \"bad ***\"")
        .never_says("data");
    assert_eq!(once("echo '$HOME' \"a  b\"", r"--expect '^\$HOME a  b$'").exits(0).stdout, "");
    once("echo a", "--expect b").exits(1).concludes("does not match b");
    once("head -c 9000000 /dev/zero", "").exits(0);
    once(r"echo '|' \; ", r"--expect '^\| ;$'").exits(0);
    once("ls /none", "").exits(1).concludes("No such file");
    once("no-such-program", "--invert").exits(1).concludes("cannot be run");
}

#[test]
#[cfg(target_os = "linux")]
fn children_are_killed_with_the_program() {
    for (script, options, code) in
        [("wait", "--once --attempt-timeout 3s", 1), ("wait", "-t 3s", 124), ("exit 0", "", 0)]
    {
        let dir = scratch_dir();
        write(&dir, "script", format!("sleep 600 & echo $! > pid; {script}"));
        waitfor(&format!("exec 'sh script' {options}")).dir(&dir).run().exits(code);
        let status =
            format!("/proc/{}/status", std::fs::read_to_string(dir.path().join("pid")).unwrap().trim());
        eventually("the child to die", || {
            !std::fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie"))
        });
    }
}

#[test]
fn a_check_that_could_not_tell_is_not_absent() {
    waitfor("--once exec 'sh -c no-such-program' --invert").run().exits(1).concludes("exit code 127");
    waitfor("--once exec 'seq 300000' --expect 299999 --invert").run().exits(1).concludes("the first 1 MiB");
}
