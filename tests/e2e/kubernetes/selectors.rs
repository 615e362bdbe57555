//! `--latest` and `--quorum`: which of a selector's members count.

use std::thread::sleep;

use serde_json::{Value, json};

use crate::support::millis;
use crate::support::namespace::{JOBS, Namespace, WIDGETS};
use crate::support::run::waitfor;

/// An object's time of creation has whole seconds.
fn next_second() {
    sleep(millis(1_100));
}

fn job(namespace: &Namespace<'_>, name: &str) {
    namespace.workload(JOBS, name, json!({"backoffLimit": 0}));
}

fn end(namespace: &Namespace<'_>, job: &str, succeeds: bool) {
    namespace.end_pod(job, if succeeds { "Succeeded" } else { "Failed" });
    namespace.until_condition(JOBS, job, if succeeds { "Complete" } else { "Failed" });
}

#[test]
fn the_last_releases_failed_job_does_not_count() {
    let namespace = Namespace::new();
    let once = |rest: &str| {
        namespace
            .waitfor(&format!("--once k8s jobs --all {rest}"))
            .run()
    };
    once("--latest").exits(1).concludes("0 match");
    once("--latest --min 0").exits(0);
    namespace
        .waitfor("k8s jobs,pods --all --latest")
        .run()
        .exits(1)
        .concludes("a gate of its own");
    job(&namespace, "z-old");
    end(&namespace, "z-old", false);
    once("--latest")
        .exits(1)
        .concludes("the newest is z-old: the Job failed");
    next_second();
    job(&namespace, "a-new");
    let mut run = namespace
        .waitfor("k8s jobs --all --latest --fail-on condition=Failed")
        .start();
    run.until_logged("the newest is a-new: the Job is not complete");
    end(&namespace, "a-new", true);
    run.finish().exits(0);
    once("").exits(1).concludes("z-old");
}

#[test]
fn an_older_success_never_stands_in_for_the_newest() {
    let namespace = Namespace::new();
    namespace.widget("old", "True");
    next_second();
    namespace.widget("new", "False");
    let start = |rest: &str| {
        let mut run = namespace
            .waitfor(&format!("k8s widgets -l set=all --latest -v {rest}"))
            .start();
        run.until_logged("the newest is new");
        run
    };
    let [mut ready, mut deleted, mut inverted] = ["", "--for delete", "--invert"].map(start);
    namespace.delete(WIDGETS, "new");
    deleted.finish().exits(0);
    inverted.finish().exits(0);
    ready.until_logged("the newest is gone, and no older one counts");
    namespace.widget("new", "True");
    ready.finish().exits(0).says("is ready: the newest is new");
}

#[test]
fn the_newest_stays_complete_when_it_is_cleaned_up_until_a_newer_comes() {
    let namespace = Namespace::new();
    job(&namespace, "first");
    end(&namespace, "first", true);
    let mut run = namespace
        .waitfor("k8s jobs --all --latest --and k8s cm/flag")
        .start();
    run.until_logged("the newest is first");
    namespace.delete(JOBS, "first");
    next_second();
    job(&namespace, "second");
    run.until_logged("the newest is second");
    end(&namespace, "second", true);
    run.until_logged("is ready");
    namespace.delete(JOBS, "second");
    namespace.create("v1/configmaps", "flag", json!({}));
    run.finish().exits(0);
}

#[test]
fn those_of_one_second_all_count() {
    let namespace = Namespace::new();
    let create = |name: &str, data: Value| {
        namespace.create("v1/configmaps", name, json!({"data": data}))["metadata"]["creationTimestamp"].take()
    };
    let tied = (0..).find(|round| {
        create(&format!("a{round}"), json!({})) == create(&format!("b{round}"), json!({"k": "v"}))
    });
    let once = || {
        namespace
            .waitfor("--once k8s cm --all --latest --for key=k")
            .run()
    };
    once().exits(1).concludes(&format!(
        "in the same second, so all count; a{}",
        tied.unwrap()
    ));
}

#[test]
fn a_quorum_outlasts_failures_while_it_can_be_reached() {
    let namespace = Namespace::new();
    let start = |rest: &str| {
        namespace
            .waitfor(&format!("k8s jobs --all -v {rest}"))
            .start()
    };
    job(&namespace, "a");
    end(&namespace, "a", false);
    let mut two = start("--quorum 2 --fail-fast");
    two.until_logged("0 of 1 ready, and 2 must be; a: the Job failed");
    two.signal(libc::SIGTERM).finish().stops_on(libc::SIGTERM);

    ["b", "c"]
        .into_iter()
        .for_each(|name| job(&namespace, name));
    let [mut two, mut of_four] = ["--quorum 2 --fail-fast", "--quorum 2 --min 4"].map(start);
    start("--quorum 3")
        .finish()
        .exits(1)
        .concludes("a: the Job failed");
    end(&namespace, "b", true);
    two.until_logged("1 of 3 ready, and 2 must be; c: the Job is not complete");
    end(&namespace, "c", true);
    two.finish().exits(0).says("2 of 3 ready");
    of_four.until_logged("3 match");
    job(&namespace, "d");
    of_four.finish().exits(0);
    start("--quorum 3 --fail-on jsonpath=metadata.name=d")
        .finish()
        .exits(1);
}

#[test]
fn a_quorum_of_names_is_one_of_targets() {
    let namespace = Namespace::new();
    namespace.widget("a", "True");
    namespace.widget("b", "True");
    namespace
        .waitfor("k8s widget a b c --quorum 2")
        .run()
        .exits(0);
}

#[test]
fn what_has_no_meaning_is_a_usage_error() {
    for (line, message) in [
        ("job/a --latest", "--latest needs a selector"),
        ("jobs --all --latest --min 2", "--min cannot be above 1"),
        (
            "jobs --all --latest --quorum 1",
            "does not go with --quorum",
        ),
        (
            "jobs --all --quorum 2 --for delete",
            "does not go with --for delete",
        ),
        ("jobs --all --quorum 2 --invert", "or --invert"),
    ] {
        waitfor(&format!("k8s {line}")).run().exits(2).says(message);
    }
}
