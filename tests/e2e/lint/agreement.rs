//! The linter reads a gate, a client's call and a type just as the probe does.

use serde_json::{Value, json};

use super::objects::*;
use super::{faults, findings, stream, text};
use crate::support::SECRET;
use crate::support::run::waitfor;

const ERROR: &str = "error[waits-for-later] app";
const FORBIDDEN: &str = "error[gate-forbidden] app";

/// With a Service, a Job and a PodDisruptionBudget named `db` at the next wave.
#[track_caller]
fn before_db(waiter: Value) -> String {
    let later = [
        service("db"),
        job("db"),
        object("policy/v1", "PodDisruptionBudget", "db"),
    ];
    let mut objects = vec![waiter];
    objects.extend(later.map(|object| object.wave(1)));
    faults("-n shop", &objects)
}

fn definition(kind: &str, plural: &str, scope: &str) -> Value {
    let spec =
        json!({"group": "example.com", "names": {"kind": kind, "plural": plural}, "scope": scope});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        plural,
    )
    .with("spec", spec)
}

#[track_caller]
fn with_role(line: &str, role: Value, other: Value) -> String {
    let gate = job("app").gating(line).pod("serviceAccountName", "gate");
    faults(
        "-n shop",
        &[
            gate,
            core("ServiceAccount", "gate"),
            binding("gate"),
            role,
            other,
        ],
    )
}

#[test]
fn each_spelling_of_a_target_is_followed() {
    for (line, expected) in [
        ("tcp /dev/tcp/db/5432", ERROR),
        ("k8s pdb/db", ERROR),
        ("k8s poddisruptionbudgets.v1.policy db", ERROR),
        ("grpc dns:///db:50051", ERROR),
        ("grpc -addr=db:50051", ERROR),
        ("redis -hdb ping", ERROR),
        ("postgres 'host=elsewhere hostaddr=db'", ERROR),
        ("postgres 'host=db hostaddr=127.0.0.1'", ""),
        ("mysql 'mysql://db/todo?socket=/run/mysql'", ""),
        ("tcp db:1 /run/socket --any", ""),
        ("http db -x ''", ERROR),
        ("k8s job/db --for DELETE", ""),
    ] {
        assert_eq!(before_db(job("app").gating(line)), expected, "{line}");
    }
}

#[test]
fn a_clients_flags_are_those_that_the_probe_knows() {
    for (check, expected) in [
        ("curl -f --retry-delay 2 db/health", ERROR),
        (
            "curl -f --max-redirs 2 -r 0-1 --tls-max 1.2 db/health",
            ERROR,
        ),
        ("curl -f --socks5 proxy db/health", ""),
        ("curl telnet://db:5432", ERROR),
        ("wget -c -T 2 db/health", ERROR),
        ("pg_isready -h db -U '' -d '' -p ''", ERROR),
        ("mongosh --host db -u root --eval 1", ERROR),
        (
            "kafka-topics --bootstrap-server db:9092 --describe --topic 'a.*'",
            ERROR,
        ),
        ("psql -P pager=off -v a=b -h db -c 'select 1'", ERROR),
        ("psql db -c 'select 1'", ""),
        ("mysql --ssl-ca /ca -p -h db", ERROR),
        ("redis-cli --name db ping", ""),
        ("kubectl --cache-dir /tmp get job db", ERROR),
        ("kubectl get job db --cluster other", ""),
    ] {
        let script = format!("until {check}; do sleep 1; done");
        assert_eq!(before_db(job("app").running(&script)), expected, "{check}");
    }
}

#[test]
fn an_object_may_be_named_like_a_subcommand() {
    let waiter = job("app").running("until kubectl get service redis; do sleep 1; done");
    assert_eq!(faults("", &[waiter, service("redis").wave(1)]), ERROR);
}

#[test]
fn what_is_unknown_hides_only_what_depends_on_it() {
    for (line, expected) in [
        ("tcp $(UNKNOWN) db:5432", ERROR),
        ("tcp db env:UNKNOWN", ERROR),
        (
            "postgres -h db -p $(UNKNOWN) --stable-for $(UNKNOWN)",
            ERROR,
        ),
        ("postgres postgres://app:$(PASSWORD)@db/$(UNKNOWN)", ERROR),
        (
            "--expand-env postgres 'postgres://app:${PASSWORD}@db/todo'",
            ERROR,
        ),
        ("k8s $(UNKNOWN) job/db", ERROR),
        ("k8s $(UNKNOWN)/other job/db", ERROR),
        ("k8s $(UNKNOWN) --and tcp $(UNKNOWN) db:1", ERROR),
        ("postgres postgres://db/todo?sslmode=$(UNKNOWN)", ERROR),
        ("mysql -h db --ssl-mode $(UNKNOWN)", ERROR),
        ("tcp db$(UNKNOWN):5432", ""),
        ("k8s job/db -n $(UNKNOWN)", ""),
        ("tcp db:1 elsewhere:1 --quorum $(UNKNOWN)", ""),
        ("tcp db:1 --$(UNKNOWN)", ""),
    ] {
        assert_eq!(before_db(job("app").gating(line)), expected, "{line}");
    }
    // The Secret may hold PGHOST, which the probe would take before DATABASE_URL.
    let gate = job("app")
        .gating("postgres")
        .variable("DATABASE_URL", "postgres://db/todo");
    assert_eq!(before_db(gate.clone()), ERROR);
    assert_eq!(before_db(gate.reading("elsewhere")), "");
}

/// libpq takes a whole connection string for the database, and that beats PGHOST.
#[test]
fn a_database_that_is_not_known_may_name_another_server() {
    let check = |waiter: Value, value: Option<&str>| {
        let mut objects = vec![waiter.reading("login"), service("db").wave(1)];
        objects.extend(value.map(|value| secret("login").with("stringData.X", value)));
        faults("--ignore shell-loop", &objects)
    };
    let looping = |check: &str| job("app").running(&format!("until {check}; do sleep 1; done"));
    for waiter in [
        looping("psql $X -c 'select 1'"),
        looping("pg_isready -d \"$X\""),
        job("app").gating("postgres -d env:X"),
        job("app").gating("postgres -d $(X)"),
    ] {
        for (host, value, is_error) in [
            ("db", None, false),
            ("db", Some("postgres://elsewhere/todo"), false),
            ("db", Some("todo"), true),
            ("elsewhere", Some("postgres://db/todo"), true),
            ("elsewhere", Some("db"), false),
        ] {
            let found = check(waiter.clone().variable("PGHOST", host), value);
            assert_eq!(found == ERROR, is_error, "{host} {value:?} {waiter}");
        }
    }
    assert_eq!(check(looping("pg_isready -d $X"), Some("db")), "");
    assert_eq!(
        before_db(
            job("app")
                .gating("postgres -d file:/x")
                .variable("PGHOST", "db")
        ),
        ""
    );
    // Unlike the gate, libpq does not read this variable.
    let local = looping("psql -d todo").variable("DATABASE_URL", "postgres://db/todo");
    assert_eq!(before_db(local), "warning[waits-for-later] app");
}

#[test]
fn a_gate_that_may_carry_on_is_never_an_error() {
    for (line, name) in [
        ("tcp db:1 --continue-on-timeout", "WAITFOR_LOG_FORMAT"),
        ("tcp db:1", "WAITFOR_CONTINUE_ON_TIMEOUT"),
    ] {
        assert_ne!(
            before_db(job("app").gating(line).variable(name, "$(A)$(B)")),
            ERROR,
            "{name}"
        );
    }
}

#[test]
fn only_a_host_from_a_secret_is_kept_out_of_the_order() {
    let login = secret("login").with("stringData.ADDRESS", format!("{SECRET}:1"));
    let gate = job("app")
        .gating("tcp env:ADDRESS node-64713:1")
        .reading("login");
    let ran = waitfor("lint --order").stdin(stream(&[gate, login])).run();
    let waits: Vec<&str> = ran
        .stdout
        .lines()
        .filter(|line| line.contains("waits for"))
        .collect();
    assert_eq!(
        waits,
        [
            "    waits for a host taken from a secret (not in the input)",
            "    waits for host node-64713 (not in the input)",
        ]
    );
}

#[test]
fn each_spelling_of_healthy_takes_the_right_to_endpoint_slices() {
    for (line, expected) in [
        ("k8s svc/db --for healthy", FORBIDDEN),
        ("k8s svc/db --for Healthy", FORBIDDEN),
        ("k8s services db --for create --for ' HEALTHY'", FORBIDDEN),
        ("k8s svc/db --for Create", ""),
    ] {
        let only_services = role("gate", "", "services", &["get"]);
        assert_eq!(
            with_role(line, only_services, service("db")),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_crd_beats_the_guess_at_a_kinds_scope() {
    for (kind, plural, scope, expected) in [
        ("ClusterClass", "clusterclasses", "Namespaced", ""),
        ("ClusterClass", "clusterclasses", "Cluster", ERROR),
        ("Tenant", "tenants", "Namespaced", ""),
        ("Tenant", "tenants", "Cluster", ERROR),
    ] {
        let objects = [
            job("app").gating(&format!("k8s {kind}/db -n other")),
            definition(kind, plural, scope),
            object("example.com/v1", kind, "db").wave(1),
        ];
        assert_eq!(faults("-n shop", &objects), expected, "{kind} {scope}");
    }
}

#[test]
fn a_role_must_name_the_plural() {
    let child = object("argoproj.io/v1alpha1", "Application", "db");
    for (resource, expected) in [("application", FORBIDDEN), ("applications", "")] {
        let role = role("gate", "argoproj.io", resource, &["get"]);
        assert_eq!(
            with_role("k8s application.argoproj.io/db", role, child.clone()),
            expected
        );
    }
}

#[test]
fn a_suggested_gate_names_the_plural_where_that_is_known() {
    let suggestion = |objects: &[Value]| {
        let found = findings("", objects);
        text(&found[0], "fix").split('`').nth(1).unwrap().to_owned()
    };
    let child = |name, wave| object("argoproj.io/v1alpha1", "Application", name).wave(wave);
    assert_eq!(
        suggestion(&[child("db", 0), child("api", 1)]),
        "waitfor k8s-condition applications.argoproj.io/db"
    );
    let provider =
        object("example.com/v1", "Index", "db").with("spec.writeOutputsToSecret.name", "db");
    let user = deployment("app").reading("db").wave(1);
    assert_eq!(
        suggestion(&[provider, user, definition("Index", "indices", "Namespaced")]),
        "waitfor k8s-condition indices.example.com/db"
    );
}
