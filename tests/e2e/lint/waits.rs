//! `waits-for-later`.

use serde_json::{Value, json};

use super::faults;
use super::objects::*;

const ERROR: &str = "error[waits-for-later] app";
const WARNING: &str = "warning[waits-for-later] app";

/// With a database, a Job and a Secret at the next wave.
#[track_caller]
fn before_the_rest(waiter: Value) -> String {
    let later = [
        service("db"),
        workload("StatefulSet", "db"),
        job("migrate"),
        secret("keys"),
    ];
    faults(
        "-n shop",
        &[vec![waiter], later.map(|object| object.wave(1)).into()].concat(),
    )
}

#[test]
fn follows_a_gate() {
    for (line, expected) in [
        ("postgres -h db", ERROR),
        (
            "postgres postgres://app@db.shop.svc.cluster.local/todo",
            ERROR,
        ),
        ("file /a --then tcp db.shop:5432", ERROR),
        ("http db:5432/health", ERROR),
        ("dns db", ERROR),
        ("kafka PLAINTEXT://db:9092 --topic orders", ERROR),
        ("kafka --bootstrap-server db:9092", ERROR),
        ("kafka -L -b SSL://db:1,SSL://db.shop:1 -m 5", ERROR),
        ("kafka db:9092,elsewhere:9092", ""),
        ("tcp elsewhere:1,db:1", ERROR),
        ("http http://elsewhere/,http://db/", ERROR),
        ("tcp db:1,elsewhere:1 --any", ""),
        ("tcp db:1 a:1 b:1 --quorum 2", ""),
        ("tcp db:1 db:2 a:1 --quorum 2", ERROR),
        ("tcp db:1 db:2 env:OTHERS --quorum 2", ""),
        ("k8s pods -l app=db --quorum 2", ERROR),
        ("dns db,elsewhere", ERROR),
        ("--expand-env tcp db:1 --timeout ${WAIT:-5m}", ERROR),
        ("tcp db:1 -- /app --continue-on-timeout", ERROR),
        ("tcp db:1 --skip-after 1m", WARNING),
        ("http --url db", ERROR),
        ("tcp db 5432", ERROR),
        ("redis --uri redis://db ping", ERROR),
        ("mysql -h db --socket /run/mysql", ERROR),
        ("mysql -h localhost --socket /run/mysql", ""),
        ("http db -x proxy:1", ""),
        ("http db --resolve db:80:192.0.2.1", ""),
        ("dns +short db A", ERROR),
        ("dns @192.0.2.1 db", ""),
        ("amqp amqp://app:pw@db/shop", ERROR),
        ("mongo mongodb://db,db.shop/todo", ERROR),
        ("mongodb --host rs0/db", ERROR),
        ("k8s job/migrate", ERROR),
        ("k8s-condition secrets keys -n shop", ERROR),
        ("k8s sts/db", ERROR),
        ("k8s pod/db-0", ERROR),
        ("k8s pods -l app=db", ERROR),
        ("tcp db:1 elsewhere:1", ERROR),
        ("tcp db:1 db.shop:1 --any", ERROR),
        ("tcp db:1 --continue-on-timeout", WARNING),
        ("tcp db:1 elsewhere:1 --any", ""),
        ("postgres db:5432,elsewhere:5432", ""),
        ("tcp db:1 --invert", ""),
        ("tcp db.other:1", ""),
        ("tcp db.example.com:1", ""),
        ("dns db --nameserver 192.0.2.1", ""),
        ("k8s job/elsewhere,job/migrate", ERROR),
        ("k8s job,secret migrate", ERROR),
        ("k8s pod,svc -l app=db", ""),
        ("k8s all -l app=db", ""),
        ("k8s job/migrate --server https://other", ""),
        ("k8s job/migrate --for delete", ""),
        ("k8s job/migrate --allow-missing", ""),
        ("k8s job/migrate -n other", ""),
        ("k8s job/migrate --kubeconfig /other", ""),
        ("k8s pods -l app=db --min 0", ""),
        ("k8s pods -l app!=db", ""),
        ("file db", ""),
    ] {
        assert_eq!(before_the_rest(job("app").gating(line)), expected, "{line}");
    }
}

#[test]
fn follows_a_gates_variables() {
    for (line, name, value) in [
        ("postgres env:URL", "URL", "postgres://app:pw@db/todo"),
        ("postgres", "DATABASE_URL", "host=db dbname=todo"),
        ("postgres", "PGHOST", "db"),
        ("--expand-env tcp ${HOST}:5432", "HOST", "db"),
        ("tcp db:1", "WAITFOR_CONTINUE_ON_TIMEOUT", "false"),
        ("kafka", "KAFKA_BOOTSTRAP_SERVERS", "db:9092"),
        ("tcp $(HOST):5432 --timeout $(UNKNOWN)", "HOST", "db"),
    ] {
        assert_eq!(
            before_the_rest(job("app").gating(line).variable(name, value)),
            ERROR,
            "{line}"
        );
    }
    let login = secret("login").with("data.URL", "cG9zdGdyZXM6Ly9kYi90b2Rv");
    assert_eq!(
        faults(
            "",
            &[
                job("app").gating("postgres env:URL").reading("login"),
                login,
                service("db").wave(1)
            ]
        ),
        ERROR
    );
}

#[test]
fn follows_a_script() {
    let until = |check: &str| format!("until {check}; do sleep 1; done");
    for (script, expected) in [
        (until("pg_isready -h db -p 5432"), ERROR),
        (until("psql postgres://app@db/todo -c 'select 1'"), ERROR),
        (until("mysqladmin ping -hdb -phush"), ERROR),
        (until("redis-cli -h db ping"), ERROR),
        (
            until("kafka-topics.sh --bootstrap-server db:9092 --list"),
            ERROR,
        ),
        (until("rabbitmqctl -n rabbit@db status"), ERROR),
        (until("amqp-get -u amqp://db -q orders"), ERROR),
        (
            until("mongosh --host rs0/db:27017 --eval 'rs.status()'"),
            ERROR,
        ),
        (until("nc -z -w 2 db 5432"), ERROR),
        (until("curl -fsS -H 'a: b' http://db:5432/health"), ERROR),
        (until("wget -qO- db:5432"), ERROR),
        (until("nslookup db.shop.svc.cluster.local"), ERROR),
        (until("kubectl get secret keys"), ERROR),
        (until("waitfor --once tcp db:5432"), ERROR),
        (
            "kubectl wait --for=condition=complete job/migrate --timeout 5m".into(),
            ERROR,
        ),
        (
            "set -e; kubectl rollout status statefulset db; run".into(),
            ERROR,
        ),
        ("waitfor tcp db:5432 && run".into(), ERROR),
        (
            "for i in 1 2; do nc -z db 1 && break; sleep 1; done".into(),
            WARNING,
        ),
        ("waitfor tcp db:5432 || true".into(), WARNING),
        (until("curl -f --oauth2-bearer hush --url db"), ERROR),
        (
            until("mongosh --tlsCertificateKeyFilePassword hush.1 mongodb://db --eval 1"),
            ERROR,
        ),
        (
            until("mongosh --tlsCertificateKeyFilePassword db.shop --eval 1"),
            "",
        ),
        ("kubectl wait --for=delete job/migrate".into(), ""),
        (
            "kubectl wait --for=condition=complete job/migrate || true".into(),
            "",
        ),
        (
            "if kubectl get sts db; then kubectl rollout status sts/db; fi".into(),
            "",
        ),
        ("echo waiting for db # until nc -z db 5432".into(), ""),
        (until("curl -x proxy:1 http://db"), ""),
        (until("curl -f http://elsewhere/db"), ""),
        (until("kubectl get secret keys --ignore-not-found"), ""),
        (until("nc -z db-$N 1"), ""),
    ] {
        assert_eq!(
            before_the_rest(job("app").running(&script)),
            expected,
            "{script}"
        );
    }
}

#[test]
fn a_script_may_change_the_containers_variables() {
    for (script, expected) in [
        ("waitfor postgres", ERROR),
        ("PGHOST=elsewhere waitfor postgres", ""),
        ("export PGHOST=elsewhere; waitfor tcp env:PGHOST 1", ""),
        ("unset PGHOST; waitfor postgres", ""),
        (
            "export KUBECONFIG=/other; kubectl rollout status sts/db",
            "",
        ),
        ("KUBECONFIG=/other waitfor k8s sts/db", ""),
        ("WAITFOR_CONTINUE_ON_TIMEOUT=1 waitfor postgres", WARNING),
    ] {
        let gate = job("app").running(script);
        let gate = if script.contains("kubectl") {
            gate
        } else {
            gate.variable("PGHOST", "db")
        };
        assert_eq!(before_the_rest(gate), expected, "{script}");
    }
}

#[test]
fn only_a_container_that_holds_its_pod_counts() {
    let gate = json!({"name": "wait", "image": "waitfor", "args": ["tcp", "db:5432"]});
    let server = || deployment("app").gating("tcp db:5432 -- /server");
    for (waiter, expected) in [
        (
            deployment("app").pod("initContainers", json!([gate])),
            ERROR,
        ),
        (
            deployment("app").pod(
                "initContainers",
                json!([gate.with("restartPolicy", "Always")]),
            ),
            "",
        ),
        (
            server().container("readinessProbe.tcpSocket.port", 80),
            ERROR,
        ),
        (server(), ""),
        (
            job("app").gating("tcp db:1").pod(
                "hostAliases",
                json!([{"ip": "192.0.2.1", "hostnames": ["db"]}]),
            ),
            "",
        ),
    ] {
        assert_eq!(before_the_rest(waiter.clone()), expected, "{waiter}");
    }
}

#[test]
fn a_service_is_as_late_as_the_first_workload_behind_it() {
    let gate = |line| job("app").gating(line);
    let (late, early) = (
        deployment("db").wave(1),
        deployment("db").with("metadata.name", "standby"),
    );
    let headless = service("db").with("spec.clusterIP", "None");
    for (objects, expected) in [
        (vec![gate("tcp db:1"), service("db"), late.clone()], ERROR),
        (
            vec![
                gate("tcp db:1").with("spec.template.metadata.labels.app", "db"),
                service("db"),
                late.clone(),
            ],
            ERROR,
        ),
        (
            vec![gate("tcp db:1"), service("db"), late.clone(), early],
            "",
        ),
        (vec![gate("tcp db:1"), service("db")], ""),
        (vec![gate("dns db"), service("db"), late.clone()], ""),
        (vec![gate("dns db"), headless.clone(), late.clone()], ERROR),
        (vec![gate("tcp db-0.db:1"), headless, late.clone()], ERROR),
        (vec![gate("k8s svc/db"), service("db"), late.clone()], ERROR),
        (
            vec![gate("k8s svc/db --for create"), service("db"), late],
            "",
        ),
        (
            vec![
                gate("postgres db-rw"),
                object("postgresql.cnpg.io/v1", "Cluster", "db").wave(1),
            ],
            ERROR,
        ),
        (
            vec![
                gate("tcp mq:5672"),
                object("rabbitmq.com/v1beta1", "RabbitmqCluster", "mq").wave(1),
            ],
            ERROR,
        ),
    ] {
        assert_eq!(faults("", &objects), expected, "{objects:?}");
    }
}

#[test]
fn a_jobs_database_variable_is_a_warning() {
    for (waiter, expected) in [
        (
            job("app").variable("DATABASE_URL", "postgres://app:$(PASSWORD)@db:5432/todo"),
            WARNING,
        ),
        (job("app").variable("APP_DB_HOST", "db"), WARNING),
        (
            job("app")
                .variable("DB_HOST", "db")
                .running("until nc -z $DB_HOST 1; do sleep 1; done"),
            ERROR,
        ),
        (job("app").variable("DB_NAME", "db"), ""),
        (job("app").variable("CALLBACK_URL", "http://db"), ""),
        (deployment("app").variable("DB_HOST", "db"), ""),
    ] {
        assert_eq!(before_the_rest(waiter.clone()), expected, "{waiter}");
    }
}

#[test]
fn an_operator_may_create_a_custom_object_first() {
    let both = vec![
        job("app").gating("k8s config/cluster"),
        object("example.com/v1", "Config", "cluster").wave(1),
    ];
    assert_eq!(faults("", &both), ERROR);
    let operator = object("operators.coreos.com/v1alpha1", "Subscription", "example");
    assert_eq!(faults("", &[both, vec![operator]].concat()), WARNING);
}
