//! `bad-annotation`, and turning rules off.

use serde_json::json;

use super::objects::*;
use super::{faults, findings, text};

const WAVE: &str = "argocd.argoproj.io/sync-wave";

#[test]
fn says_what_the_engine_makes_of_it() {
    let app = || job("app");
    for (object, message, fix) in [
        (
            app().hook("Presync"),
            "left out of the sync",
            "write PreSync",
        ),
        (
            app().hook("PreSync,Later"),
            "ignores that word",
            "write one of",
        ),
        (
            app().helm_hook("preinstall"),
            "left out of the sync",
            "write pre-install",
        ),
        (app().annotated(WAVE, "1.5"), "reads it as 0", "an integer"),
        (
            app()
                .annotated(WAVE, "x")
                .annotated("helm.sh/hook-weight", "3"),
            "reads it as 3",
            "an integer",
        ),
        (app().annotated(WAVE, 2), "without quotes", "write \"2\""),
        (
            app().annotated("argocd.argoproj.io/syncwave", "1"),
            "does not read it",
            WAVE,
        ),
        (
            app()
                .hook("Sync")
                .annotated("argocd.argoproj.io/hook-delete-policy", "HookSucceded"),
            "policy",
            "write HookSucceeded",
        ),
        (
            app().with("metadata.labels", json!({WAVE: "1"})),
            "only as a label",
            "metadata.annotations",
        ),
        (
            app().with(
                "spec.template.metadata.annotations",
                json!({"helm.sh/hook": "pre-install"}),
            ),
            "Pod template",
            "of the Job",
        ),
        (
            app().annotated("waitfor/ignore", "need-later: why"),
            "unknown rule",
            "needs-later",
        ),
    ] {
        let found = findings("", std::slice::from_ref(&object));
        assert_eq!(
            (
                found.len(),
                text(&found[0], "rule"),
                text(&found[0], "level")
            ),
            (1, "bad-annotation", "warning")
        );
        assert!(
            text(&found[0], "message").contains(message) && text(&found[0], "fix").contains(fix),
            "{found:?}"
        );
    }
}

#[test]
fn is_silent_on_what_the_engine_reads_well() {
    let app = || job("app");
    for (options, object) in [
        ("", app().hook("PreSync, PostDelete").wave(-1)),
        (
            "",
            app()
                .helm_hook("pre-install,test")
                .annotated("helm.sh/chart", "x"),
        ),
        (
            "",
            app()
                .wave(1)
                .with("spec.template.metadata.annotations", json!({WAVE: "1"})),
        ),
        ("", app().annotated("helm.sh/hook-delete-policy", "keep")),
        ("--engine helm", app().helm_hook("Pre-Install")),
        ("--engine helm", app().hook("Presync")),
    ] {
        assert_eq!(
            faults(options, std::slice::from_ref(&object)),
            "",
            "{object}"
        );
    }
}

#[test]
fn a_rule_is_turned_off_by_the_option_or_on_either_object() {
    const ERROR: &str = "error[needs-later] app";
    let (user, late) = (job("app").reading("x"), secret("x").wave(1));
    let both = [user.clone(), late.clone()];
    assert_eq!(faults("--ignore shell-loop", &both), ERROR);
    assert_eq!(faults("--ignore shell-loop,needs-later", &both), "");
    for (reason, expected) in [
        ("needs-later: restored from a backup: see the runbook", ""),
        ("shell-loop: old\ngate-invalid, needs-later: why", ""),
        ("shell-loop: not needs-later", ERROR),
    ] {
        assert_eq!(
            faults(
                "",
                &[
                    user.clone().annotated("waitfor/ignore", reason),
                    late.clone()
                ]
            ),
            expected
        );
        assert_eq!(
            faults(
                "",
                &[
                    user.clone(),
                    late.clone().annotated("waitfor/ignore", reason)
                ]
            ),
            expected
        );
    }
}
