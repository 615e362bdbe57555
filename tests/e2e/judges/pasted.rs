//! A client's call, pasted after its probe, gives that client's answer.

use std::net::TcpListener;

use crate::comparison::{Case, Client, Judge};
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::mysql::{mariadb, mysql};
use crate::support::postgres::{PgBouncer, Postgres, shared};
use crate::support::process::free_port;
use crate::support::redis::{Redis, Stunnel};
use crate::support::run::waitfor;

/// `client` may have flags that only the client is given.
fn judge(client: &str, probe: &str) -> Judge {
    let gate = format!("--once --attempt-timeout 1m {probe}");
    Judge::new(Client::new(client), &gate)
}

#[test]
fn psql_and_pg_isready() {
    let port = shared().port;
    let psql = judge("psql", "postgres");
    for rest in [
        "-tAc 'select 1'",
        "-XAt -c 'SELECT 1;'",
        "-t -w -v ON_ERROR_STOP=1 -c 'select 1'",
        "--no-psqlrc --tuples-only --set=ON_ERROR_STOP=1 -o /dev/null --command='select version()'",
        r"-c '\q'",
        r"-1 -c '\conninfo'",
    ] {
        let call = format!("-h 127.0.0.1 -p {port} --user=app -d todo {rest}");
        let right = Case::works(&call).env("PGPASSWORD", SECRET);
        psql.compare(right).gate.says("logged in");
        let wrong = Case::fails(&call).env("PGPASSWORD", "wrong");
        psql.compare(wrong).gate.concludes("password rejected");
    }
    let no_password = Case::fails(format!(r"-w -h 127.0.0.1 -p {port} -U app -c '\q'"));
    psql.compare(no_password).gate.concludes("wants a password");
    let url = format!("postgres://app:{SECRET}@127.0.0.1:{port}/todo");
    let no_table = Case::fails(format!("{url} -c 'select 1 from none'"));
    psql.compare(no_table).gate.concludes("\"none\"");

    let pg_isready = judge("pg_isready", "postgres");
    for case in [
        Case::works(format!("-q -h127.0.0.1 -p{port} -Uapp -t 60")),
        Case::works("--host=127.0.0.1 --dbname=todo --timeout=60").env("PGPORT", port.to_string()),
        Case::fails(format!("-h 127.0.0.1 -p {}", free_port())),
    ] {
        pg_isready.compare(case);
    }
}

#[test]
fn pghost_names_the_certificate_of_pghostaddr() {
    let server = Postgres::new().certificate("other-name").started();
    let psql = judge("psql", "postgres")
        .env("PGHOSTADDR", "127.0.0.1")
        .env("PGPORT", &server.port.to_string())
        .env("PGPASSWORD", SECRET)
        .env("PGSSLMODE", "verify-full")
        .env("PGSSLROOTCERT", &pem("ca.crt"));
    let call = "-U app -d todo -c 'select 1'";
    let named = || Case::works(call).env("PGHOST", "db.example");
    psql.compare(named());
    psql.compare(named().env("PGSSLNEGOTIATION", "direct"));
    let misnamed = Case::fails(call).env("PGHOST", "other.example");
    psql.compare(misnamed).gate.waited_for("tls");
    psql.compare(Case::fails(call)).gate.waited_for("tls");
}

#[test]
fn pgbouncers_console() {
    let bouncer = PgBouncer::before(shared());
    let psql = judge("psql", "postgres");
    let url = format!(
        "postgres://app:{SECRET}@127.0.0.1:{}/pgbouncer",
        bouncer.port
    );
    for query in ["SHOW VERSION", "show databases;", r"\q"] {
        psql.compare(Case::works(format!("{url} -c '{query}'")));
    }
    for query in ["SELECT 1", "SHOW NOTHING"] {
        let case = Case::fails(format!("{url} -c '{query}'"));
        psql.compare(case).gate.concludes("PgBouncer's console");
    }
}

#[test]
fn redis_cli() {
    let server = Redis::start(&format!("--requirepass {SECRET}"));
    let port = server.port;
    let socket = server.dir.path().join("socket").display().to_string();
    let admin = |line: &str| server.cli(&format!("-a {SECRET} {line}"));
    admin("ACL SETUSER app on >other +@all");
    let cli = judge("redis-cli -e", "redis");
    let address = format!("-h 127.0.0.1 -p {port}");
    for case in [
        Case::works(format!("{address} -a {SECRET} --no-auth-warning ping")),
        Case::works(format!("-p {port} --user app --pass other -n 2 --raw PING")),
        Case::works(format!(
            "-c -u redis://default:{SECRET}@127.0.0.1:{port}/1 ping"
        )),
        Case::works(format!("-h localhost -p {port} -t 60 ping")).env("REDISCLI_AUTH", SECRET),
        Case::works(format!("-s {socket} -a {SECRET} ping")),
    ] {
        let gate = cli.compare(case).gate;
        gate.never_says("no login").never_says("WARN");
    }
    for login in ["-a wrong", &format!("--user app -a {SECRET}")] {
        let case = Case::fails(format!("{address} {login} ping"));
        cli.compare(case).gate.concludes("password rejected");
    }

    let tunnel = Stunnel::on(free_port(), port);
    let secure = format!("-h 127.0.0.1 -p {} -a {SECRET}", tunnel.port);
    let trust = format!("--cacert {} --sni localhost", pem("ca.crt"));
    cli.compare(Case::works(format!("{secure} --tls {trust} ping")));
    let untrusted = Case::fails(format!("{secure} --tls ping"));
    cli.compare(untrusted).gate.concludes("not trusted");
    let plain = Case::fails(format!("{secure} ping"));
    cli.compare(plain).gate.concludes("give --tls");

    admin("CONFIG SET requirepass x");
    server.cli("-a x ACL SETUSER default nopass");
    let needless = Case::works(format!("{address} -a {SECRET} ping"));
    cli.compare(needless)
        .gate
        .says("the server has no password");
}

#[test]
fn mysql_and_mysqladmin() {
    let client = judge("mariadb --no-defaults", "mysql");
    let admin = judge("mariadb-admin --no-defaults", "mysql");
    for server in [mariadb(), mysql()] {
        let port = server.port;
        let socket = server.dir.path().join("socket").display().to_string();
        let joined = format!("-h127.0.0.1 -P{port}");
        let login = format!("-uapp -p{SECRET}");
        for case in [
            Case::works(format!("{joined} {login} -e 'SELECT 1;'")),
            Case::works(format!("--host=127.0.0.1 --port={port} --user=app"))
                .both(format!("--password={SECRET} --database=todo"))
                .both("-sNe 'select 1'"),
            Case::works(format!("--protocol=TCP -h localhost -S /none -P {port}"))
                .both(format!("-u app -p{SECRET} --connect-timeout=60 -B -e quit")),
            Case::works("-h 127.0.0.1 -u app --execute='SHOW DATABASES'")
                .env("MYSQL_TCP_PORT", port.to_string())
                .env("MYSQL_PWD", SECRET),
            Case::works(format!("-h localhost -S {socket} {login} -e ';'")),
            Case::works(format!("{login} -e status")).env("MYSQL_UNIX_PORT", &socket),
        ] {
            client.compare(case).gate.says("logged in");
        }
        let wrong = Case::fails(format!("{joined} -uapp -pwrong -e 'SELECT 1'"));
        let gate = client.compare(wrong).gate;
        gate.concludes("may connect from 127.0.0.1");

        let apart = format!("-h 127.0.0.1 -P {port}");
        let ping = Case::works(format!("ping {joined} {login} --silent"));
        admin.compare(ping).gate.says("logged in");
        let anonymous = Case::works(format!("{apart} --wait=1 --connect_timeout=60 ping"));
        admin.compare(anonymous).gate.says("no login was checked");
        admin.compare(Case::works(format!("status --socket={socket} {login}")));
        let no_password = Case::fails(format!("status {apart} -uapp"));
        admin
            .compare(no_password)
            .gate
            .concludes("wants a password");
        let down = Case::fails(format!("ping -h 127.0.0.1 -P {} -s", free_port()));
        admin.compare(down).gate.concludes("refused");
    }
}

#[test]
fn mysqls_flags_about_tls() {
    let client = judge("mariadb --no-defaults", "mysql");
    let secure = mysql().port;
    let plain = mariadb().port;
    let call = |port: u16, flags: &str| {
        format!("-h localhost --protocol=tcp -P{port} -uapp -p{SECRET} {flags} -e 'SELECT 1'")
    };
    let verify = |ca: &str| format!("--ssl-ca={} --ssl-verify-server-cert", pem(ca));
    let flags = format!("--ssl {} --tls-version=TLSv1.2", verify("ca.crt"));
    client.compare(Case::works(call(secure, &flags)));
    let untrusted = Case::fails(call(secure, &verify("other-ca.crt")));
    client.compare(untrusted).gate.waited_for("tls");
    client.compare(Case::works(call(plain, "--skip-ssl")));
    let no_tls = Case::fails(call(plain, "--ssl --ssl-verify-server-cert"));
    client
        .compare(no_tls)
        .gate
        .concludes("does not support TLS");

    // MariaDB's client has no --ssl-mode.
    let gate = |port: u16, flags: &str| {
        waitfor(&format!("--once mysql -h 127.0.0.1 -P {port} {flags}")).run()
    };
    gate(plain, "--ssl-mode=DISABLED").exits(0);
    gate(plain, "--ssl-mode=REQUIRED")
        .exits(1)
        .concludes("does not support TLS");
    gate(plain, &format!("--ssl-ca {}", pem("ca.crt")))
        .exits(1)
        .concludes("does not support TLS");
    gate(secure, "--ssl-mode=VERIFY_IDENTITY")
        .exits(1)
        .concludes("not trusted");
}

#[test]
fn nc() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let open = listener.local_addr().unwrap().port().to_string();
    let closed = free_port().to_string();
    let nc = judge("nc.openbsd", "tcp");
    for line in [
        "-z -w 60 127.0.0.1 PORT",
        "-zvw60 localhost PORT",
        "-nz 127.0.0.1 PORT PORT",
    ] {
        nc.compare(Case::works(line.replace("PORT", &open)));
        let refused = Case::fails(line.replace("PORT", &closed));
        nc.compare(refused).gate.concludes("connection refused");
    }
}
