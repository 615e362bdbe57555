//! How the flags of psql, redis-cli, mysql and nc are read. `judges/pasted.rs` runs those clients.

use crate::comparison::{is_refused, never_started};
use crate::support::SECRET;
use crate::support::run::Call;

/// `PW` stands for the secret.
fn call(gate: &str) -> Call {
    never_started(&gate.replace("PW", SECRET))
}

#[test]
fn a_flag_that_cannot_be_honoured_is_refused_with_what_to_write() {
    for (gate, advice) in [
        ("postgres -h db -lqt", "-d NAME --login"),
        ("postgres -h db -f check.sql", "--query"),
        ("postgres -h db -W", "--password env:NAME"),
        ("postgres -h db -P 5433", "the port is -p"),
        (r"postgres -h db -c '\dt todos'", "--table"),
        ("postgres -h db todo -c 'select 1'", "goes after -d"),
        ("postgres 'host=a,b hostaddr=127.0.0.1'", "hostaddr"),
        ("mysql -h db -p PW", "-pPASSWORD as one word"),
        ("mysql -h db -NpPW", "-pPASSWORD as one word"),
        (
            "mysql --defaults-extra-file=/my.cnf -h db ping",
            "option files are not read",
        ),
        ("mysql -h db -e 'use todo'", "--login"),
        ("mysql -h db --protocol=socket", "only with localhost"),
        ("mysql -h db --ssl-crl=/crl", "cannot be checked"),
        ("mysql -h db --ssl-mode=VERIFY", "sslmode must be"),
        ("redis -h cache get key", "--exists"),
        ("redis -p 6380 auth PW", "ping"),
        ("redis -h cache -r 3 ping", "--stable-for"),
        ("redis -h cache --user app:PW", "colon"),
        ("tcp -zu ns 53", "dns probe"),
        ("tcp -z -x proxy:1080 db 5432", "proxy"),
        ("tcp -z db 99999", "1 to 65535"),
        ("tcp -z db 80-90", "HOST:PORT"),
    ] {
        is_refused(&gate.replace("PW", SECRET), advice);
    }
    call("mysql db")
        .env("MYSQL_TCP_PORT", "x")
        .run()
        .exits(2)
        .says("MYSQL_TCP_PORT");
}

#[test]
fn the_server_is_the_one_that_the_client_would_take() {
    for (gate, targets) in [
        ("tcp a 1 2 ::1 3", "tcp a:1, tcp a:2, tcp [::1]:3"),
        ("tcp /dev/tcp/b/4 env:HOST env:PORT", "tcp b:4, tcp h:5"),
        ("redis cache -p 1", "redis cache:1"),
        ("redis -h env:HOST -p env:PORT ping", "redis h:5"),
        ("redis -hcache -p1 ping", "redis cache:1"),
        ("redis -h cache -s /socket", "redis /socket"),
        ("mysql db", "mysql db:7"),
        ("mysql db:1", "mysql db:1"),
        ("mysql -h db -S /socket", "mysql db:7"),
        ("mysql -S /socket ping", "mysql /socket"),
        (
            "mysql -h db -u ping -D status --expect -p1 -e 'select 1'",
            "mysql db:7/status",
        ),
    ] {
        let call = call(gate)
            .env("HOST", "h")
            .env("PORT", "5")
            .env("MYSQL_TCP_PORT", "7");
        call.run().exits(1).says(targets);
    }
    for gate in ["redis cache ping", "mysql ping -uroot -pPW"] {
        call(gate)
            .run()
            .exits(1)
            .says("ping is taken as a host's name")
            .never_says(SECRET);
    }
    call("redis -h cache --user app ping")
        .run()
        .exits(1)
        .says("not used without a password");
    call("postgres db?replication=database")
        .run()
        .exits(1)
        .says("not one for replication");
}

#[test]
fn a_pasted_call_may_hold_variables() {
    for (gate, target) in [
        (
            "postgres -h ${H} -t ${N}m -tAc 'select ${N}'",
            "postgres h:5432",
        ),
        (
            "mysql ping -h${H} -P${N} -p${EMPTY:-} -s --ssl",
            "mysql h:5",
        ),
        (
            "redis -h ${H} -p ${N} -a ${EMPTY:-} --no-auth-warning ping",
            "redis h:5",
        ),
        ("tcp -z -w ${N} ${H} ${N}", "tcp h:5"),
    ] {
        call(&format!("{gate} --expand-env"))
            .env("H", "h")
            .env("N", "5")
            .run()
            .exits(1)
            .says(target);
    }
    for (probe, flag) in [("mysql", "-pword"), ("redis", "-h"), ("postgres", "-tAc")] {
        call(&format!("{probe} ${{FLAG}} db --expand-env"))
            .env("FLAG", flag)
            .run()
            .says(&format!("{probe} {flag}:"));
    }
}
