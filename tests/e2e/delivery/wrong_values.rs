//! A wrong value fails the render, and the error names its key.

use super::helm::Release;

#[track_caller]
fn assert_refused(values: &str, expected: &str) {
    let refusal = Release::with(values).refusal();
    assert!(
        refusal.contains(expected),
        "{values}: no {expected:?} in:\n{refusal}"
    );
}

#[test]
fn wrong_keys_of_a_job() {
    for (keys, expected) in [
        ("hook: Presync", "/jobs/a/hook"),
        ("kind: pod", "/jobs/a/kind"),
        (
            "kind: Pod, podAnnotations: {helm.sh/hook: test}",
            "jobs.a.podAnnotations",
        ),
        ("enabled: 'no'", "/jobs/a/enabled"),
        (
            "runIn: {image: 'app:{{ .Values.unset }}'}",
            "jobs.a.runIn.image: \"app:\" is not",
        ),
        (
            "runIn: {image: '{{ .Values.unset }}'}",
            "jobs.a.runIn.image: it is empty",
        ),
        ("wave: first", "/jobs/a/wave"),
        ("timeout: 5 minutes", "/jobs/a/timeout"),
        ("timeout: -1", "/jobs/a/timeout"),
        ("timout: 5m", "'timout' not allowed"),
        ("labels: {tier: 1}", "/jobs/a/labels/tier"),
        (
            "notify: {url: 'https://hooks.example.com/x'}",
            "/jobs/a/notify/url",
        ),
        (
            "stages: [{gates: [{dns: db}]}]",
            "jobs.a: give either gates or stages",
        ),
        (
            "annotations: {argocd.argoproj.io/sync-wave: '1'}",
            "jobs.a.annotations",
        ),
        ("args: [-v, --timeout=1m]", "jobs.a.args[1]"),
        ("args: [--any]", "jobs.a.args[0]"),
        ("args: [--quorum=2]", "it belongs to one gate"),
        ("args: [--skip-after, 1m]", "it belongs to one gate"),
        ("args: [--k8s-events]", "jobs.a.args[0]"),
        ("args: [--label, job=x]", "jobs.a.args[1]"),
    ] {
        assert_refused(
            &format!("jobs: {{a: {{{keys}, gates: [{{dns: db}}]}}}}"),
            expected,
        );
    }
    assert_refused(
        "jobs: {a: {wave: 1}}",
        "jobs.a: give either gates or stages",
    );
    assert_refused("job: {}", "'job' not allowed");
    assert_refused("defaults: {hook: null}", "'hook'");
}

#[test]
fn wrong_names() {
    let defaults = "defaults: {gates: [{dns: db}]}";
    assert_refused(
        &format!("{defaults}\njobs: {{Wait_DB: {{}}}}"),
        "jobs.Wait_DB:",
    );
    assert_refused(
        &format!("{defaults}\njobs: {{{}: {{}}}}", "a".repeat(64)),
        "at most 63",
    );
    assert_refused(
        &format!("{defaults}\njobs: {{{}: {{hook: none}}}}", "a".repeat(55)),
        "at most 54",
    );
    assert_refused(
        &format!("{defaults}\njobs: {{a: {{}}, shop-a: {{}}}}"),
        "jobs.shop-a: its name clashes",
    );
}

#[test]
fn wrong_gates() {
    for (gate, expected) in [
        ("postgress: db", "'postgress' not allowed"),
        ("args: [--any]", "jobs.a.gates[0]: a gate has one probe"),
        (
            "dns: db, tcp: 'db:1'",
            "jobs.a.gates[0]: a gate has one probe",
        ),
        ("http: ''", "/jobs/a/gates/0/http"),
        ("http: []", "/jobs/a/gates/0/http"),
        ("postgres: null", "/jobs/a/gates/0/postgres"),
        ("http: '{{ .Values.unset }}'", "jobs.a.gates[0].http"),
        (
            "k8s: 'job/${NAME}', args: [--expand-env]",
            "the Role must name the object",
        ),
        (
            "k8s: {resource: jobs, name: 'a,b'}",
            "not the name of one object",
        ),
        ("dns: [db, --then]", "jobs.a.gates[0].dns"),
        (
            "http: {secretKeyRef: {name: x}}",
            "/jobs/a/gates/0/http/secretKeyRef",
        ),
        (
            "dns: db, enabled: '{{ .Values.unset }}'",
            "jobs.a.gates[0].enabled: it is empty",
        ),
        (
            "dns: db, enabled: '{{ .Release.Name }}'",
            "jobs.a.gates[0].enabled: it must be true or false",
        ),
        (
            "dns: db, args: [{tpl: '{{ .Values.unset }}'}]",
            "jobs.a.gates[0].args[0]: it is empty",
        ),
        (
            "dns: db, args: [{tpl: '--{{ \"then\" }}'}]",
            "jobs.a.gates[0].args[0]: --then is not allowed",
        ),
        ("k8s: api", "jobs.a.gates[0].k8s: \"api\" is not TYPE/NAME"),
        ("k8s: prod/deployment/api", "is not TYPE/NAME"),
        ("k8s: 'deployment/{{ .Values.unset }}'", "lacks a part"),
        ("k8s: certificate/api", "plural.group"),
        ("dns: db, args: --any", "/jobs/a/gates/0/args"),
        (
            "dns: db, args: [--min, 12345678901234567890]",
            "/jobs/a/gates/0/args/1",
        ),
    ] {
        assert_refused(&format!("jobs: {{a: {{gates: [{{{gate}}}]}}}}"), expected);
    }
}

#[test]
fn a_target_that_lost_a_value_names_global_and_is_not_quoted() {
    for (probe, target, expected) in [
        ("tcp", "UNSET", "it is empty"),
        ("postgres", "UNSET:5432", "the target has no host"),
        (
            "postgres",
            "postgres://app:hunter2@UNSET:5432/todo",
            "the target has no host",
        ),
        ("redis", "redis://UNSET:6379", "the target has no host"),
        ("http", "http://UNSET/health", "the target has no host"),
        ("http", "UNSET/health", "the target has no host"),
        ("tcp", "db:UNSET", "the target has no port"),
        (
            "dns",
            "UNSET-postgresql",
            "a target cannot start with a dash",
        ),
        (
            "dns",
            "{{ .Values.postgresql.host }}",
            "there is no .Values.postgresql",
        ),
    ] {
        let target = target.replace("UNSET", "{{ .Values.unset }}");
        let refusal = Release::with(&format!(
            "jobs: {{a: {{gates: [{{{probe}: '{target}'}}]}}}}"
        ))
        .refusal();
        assert!(
            refusal.contains(&format!("jobs.a.gates[0].{probe}: {expected}")),
            "{target}: {refusal}"
        );
        assert!(
            refusal.contains("`global`") && !refusal.contains("hunter2"),
            "{target}: {refusal}"
        );
    }
    assert_refused(
        "jobs: {a: {gates: [{postgres: ':5432'}]}}",
        "the target has no host",
    );
}

#[test]
fn objects_that_a_role_could_not_match() {
    for (objects, expected) in [
        ("resource: certificates, name: x", ".resource: "),
        (
            "resource: Certificate.cert-manager.io, name: x",
            ".resource: ",
        ),
        (
            "resource: gateway.gateway.networking.k8s.io, name: x",
            ".resource: ",
        ),
        ("resource: deployments.v1.apps, name: x", ".resource: "),
        ("resource: secrets", ": give either name or selector"),
        (
            "resource: secrets, name: x, selector: a=b",
            ": give either name or selector",
        ),
        (
            "resource: secrets/x, name: z",
            ".resource: TYPE/NAME goes with neither",
        ),
        ("resource: secrets/", ".name: it is empty"),
        ("resource: secrets, name: ns/x", ".name: "),
        ("resource: secrets, name: '{{ .Values.unset }}'", ".name: "),
        (
            "resource: secrets, name: x, namespace: '{{ .Values.unset }}'",
            ".namespace: ",
        ),
        (
            "resource: secrets, name: x, allNamespaces: true",
            ".allNamespaces: ",
        ),
        (
            "resource: secrets, selector: a=b, namespace: x, allNamespaces: true",
            ": give only one of",
        ),
        (
            "resource: jobs, name: 'seed-{{ .Values.unset }}'",
            ".name: ",
        ),
        (
            "resource: nodes, name: x, namespace: x",
            ".namespace: nodes have no namespace",
        ),
    ] {
        assert_refused(
            &format!("jobs: {{a: {{stages: [{{gates: [{{k8s-condition: {{{objects}}}}}]}}]}}}}"),
            &format!("jobs.a.stages[0].gates[0].k8s-condition{expected}"),
        );
    }
}

#[test]
fn arguments_that_would_undo_what_the_chart_derives() {
    for arg in [
        "-n",
        "-nx",
        "--namespace=x",
        "-A",
        "--all",
        "-l",
        "-t5",
        "--timeout",
        "--and",
        "--then",
        "--",
    ] {
        let gate = format!("k8s-condition: {{resource: pods, name: x}}, args: [-v, '{arg}']");
        assert_refused(
            &format!("jobs: {{a: {{gates: [{{{gate}}}]}}}}"),
            "jobs.a.gates[0].args[1]",
        );
    }
}
