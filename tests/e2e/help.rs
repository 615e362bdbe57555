//! `-h` is short, and `--help` is the manual.

use crate::support::run::waitfor;

#[test]
fn the_short_help_fits_on_two_screens() {
    let root = waitfor("-h").run().stdout;
    let commands = root
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    // After postgres and mysql, -h is the host.
    let names = commands
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let names: Vec<&str> = names
        .filter(|name| !["postgres", "mysql", "help"].contains(name))
        .collect();
    assert!(names.len() > 10, "{root}");
    for name in names.into_iter().chain([""]) {
        let ran = waitfor(&format!("{name} -h")).run();
        assert!(ran.exits(0).stdout.lines().count() <= 60, "{}", ran.stdout);
    }
}

#[test]
fn the_long_help_has_every_option_and_the_exit_codes() {
    for line in ["--help", "help http", "postgres --help"] {
        let ran = waitfor(line).run();
        for text in [
            "--expand-env",
            "--jitter",
            "--pushgateway",
            "Examples:",
            "file:PATH",
            "124",
        ] {
            assert!(ran.exits(0).stdout.contains(text), "{line}: no {text}");
        }
    }
}
