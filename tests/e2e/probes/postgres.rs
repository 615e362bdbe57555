use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier};

use crate::support::jail::Jail;
use crate::support::postgres::{PgBouncer, Postgres, shared};
use crate::support::process::{eventually, free_port, scratch_dir, write};
use crate::support::relay::{Fault, carry};
use crate::support::run::{Finished, waitfor};
use crate::support::scripted::{Scripted, stay_silent};
use crate::support::{SECRET, millis};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once postgres {rest}")).run()
}

fn query(sql: &str) -> Finished {
    waitfor(&format!("--once postgres {} --query", shared().url()))
        .arg(sql)
        .run()
}

#[test]
fn with_no_password_it_answers_as_pg_isready() {
    let port = shared().port;
    once(&format!("-h 127.0.0.1 -p {port}"))
        .exits(0)
        .says("no login was checked");
    once(&format!(
        "-h 127.0.0.1 -p {port} -U app --password wrong --no-login"
    ))
    .exits(0);
    once(&format!("-h 127.0.0.1 -p {port} -U app --login"))
        .exits(1)
        .concludes("wants a password for user \"app\"");
}

#[test]
fn it_needs_no_passwd_entry_and_no_home() {
    Jail::with_binary()
        .waitfor(&format!(
            "--once postgres -h 127.0.0.1 -p {}",
            shared().port
        ))
        .run()
        .exits(0);
}

#[test]
fn it_reads_the_string_that_the_application_has() {
    let (server, dead, silent) = (shared(), free_port(), Scripted::silent());
    for connection in [
        "postgresql://app:PW@127.0.0.1:DEAD,127.0.0.1:PORT/todo?target_session_attrs=read-write",
        "postgresql://app:PW@127.0.0.1:SILENT,127.0.0.1:PORT/todo?connect_timeout=3",
        " 'postgresql+psycopg2://app:PW@localhost:PORT/todo'\n",
        "postgresql://app:PW@127.0.0.1:PORT/todo?schema=public&pgbouncer=true",
        "jdbc:postgresql://127.0.0.1:PORT/todo?user=app&password=PW",
        "host=db.invalid hostaddr=127.0.0.1 port=PORT user=app password='PW' dbname=todo",
        "Server=127.0.0.1;Port=PORT;Database=todo;User Id=app;Password=PW;SSL Mode=Prefer;Pooling=true;",
        "postgres://app@:PORT/todo?host=SOCKETS",
    ] {
        let connection = connection
            .replace("DEAD", &dead.to_string())
            .replace("SILENT", &silent.port.to_string())
            .replace("PORT", &server.port.to_string());
        let connection = connection
            .replace("PW", SECRET)
            .replace("SOCKETS", server.dir.path().to_str().unwrap());
        let ran = waitfor(
            "--once -v postgres --query 'SELECT user || current_database()' --expect apptodo",
        )
        .env("DATABASE_URL", &connection)
        .run();
        ran.exits(0).never_says(SECRET);
        assert_eq!(
            ran.stderr.contains("ignored the parameter pgbouncer"),
            connection.contains("pgbouncer")
        );
    }
    once(&format!("-d {}", server.url()))
        .exits(0)
        .says("logged in")
        .never_says(SECRET);
}

#[test]
fn flags_beat_the_string_which_beats_variables() {
    let (port, dir) = (shared().port.to_string(), scratch_dir());
    let with_wrong_variables = |rest: &str| {
        let wrong = [
            ("PGHOST", "/none"),
            ("PGPORT", "1"),
            ("PGUSER", "x"),
            ("PGPASSWORD", "x"),
            ("PGDATABASE", "x"),
            ("PGSSLMODE", "require"),
        ];
        wrong
            .iter()
            .fold(
                waitfor(&format!("--once postgres {rest}")),
                |call, (name, value)| call.env(name, value),
            )
            .run()
    };
    with_wrong_variables(&format!("{}?sslmode=disable", shared().url()))
        .exits(0)
        .says("logged in");
    with_wrong_variables(&format!(
        "postgres://y:y@127.0.0.9:2/y?sslmode=allow -h 127.0.0.1 -p {port} -U app -d todo --password {SECRET}"
    ))
    .exits(0);

    let by_variables = || {
        waitfor("--once postgres")
            .env("PGHOST", "127.0.0.1")
            .env("PGPORT", &port)
            .env("PGUSER", "app")
            .env("PGDATABASE", "todo")
            .env("DATABASE_URL", "x://")
    };
    by_variables()
        .env("PGPASSWORD", SECRET)
        .run()
        .exits(0)
        .says("logged in");
    let file = write(
        &dir,
        ".pgpass",
        format!("other:*:*:*:wrong\n127.0.0.1:{port}:todo:app:{SECRET}\n"),
    );
    by_variables()
        .env("PGPASSFILE", &file)
        .run()
        .exits(0)
        .says("logged in");
    by_variables()
        .env("HOME", dir.path())
        .run()
        .exits(0)
        .says("logged in");
    by_variables()
        .env("PGPASSFILE", &file)
        .env("PGPASSWORD", "wrong")
        .run()
        .exits(1);
}

#[test]
fn a_password_file_is_read_at_each_attempt() {
    let dir = scratch_dir();
    let mut run = waitfor(&format!(
        "postgres {}/todo -U app --password file:password",
        shared().address()
    ))
    .dir(&dir)
    .start();
    run.until_logged("password does not exist");
    write(&dir, "password", "wrong\n");
    run.until_logged("password rejected for user");
    write(&dir, "password", format!("\u{feff}{SECRET}\r\n"));
    let ran = run.finish();
    assert!(
        ran.exits(0)
            .events("waiting")
            .iter()
            .any(|line| line["level"] == "WARN"
                && line["reason"] == "auth"
                && line["hint"].is_string())
    );
}

#[test]
fn fail_fast_ends_on_a_rejected_password() {
    waitfor(&format!(
        "postgres {} --password wrong --fail-fast",
        shared().url()
    ))
    .run()
    .exits(1)
    .concludes("(28P01)");
}

#[test]
fn it_names_a_database_that_comes_late() {
    let mut run = waitfor(&format!("postgres {} -d late", shared().url())).start();
    run.until_logged(r#"database \"late\" does not exist"#);
    shared().sql("CREATE DATABASE late");
    run.finish().exits(0);
}

#[test]
fn the_last_line_names_the_password_not_a_cut_off_attempt() {
    let (port, backend) = (free_port(), shared().port);
    let mut run = waitfor(&format!(
        "postgres postgres://app:wrong@127.0.0.1:{port}/todo -t 4s"
    ))
    .start();
    run.until_logged("refused");
    let _server = Scripted::on(port, move |number, client| {
        if number == 0 {
            carry(client, backend, &Fault::None, || true)
        } else {
            stay_silent(client)
        }
    });
    run.finish()
        .times_out_after(millis(4_000))
        .concludes("password rejected");
}

#[test]
fn a_standby_is_writable_only_once_promoted() {
    let server = Postgres::new().standby().started();
    waitfor(&format!("postgres {}", server.url()))
        .run()
        .exits(0);
    once(&format!("{}?target_session_attrs=primary", server.url()))
        .exits(1)
        .concludes("standby");
    let both = format!(
        "postgres://app:{SECRET}@{},{}/todo --writable",
        server.address(),
        shared().address()
    );
    once(&both)
        .exits(0)
        .says(&format!("{}: logged in", shared().address()));

    let mut run = waitfor(&format!("postgres {} --writable", server.url())).start();
    run.until_logged("the server is a standby")
        .keeps_waiting(millis(300));
    server.sql("SELECT pg_promote()");
    run.finish().exits(0);
    server.sql("ALTER ROLE app SET default_transaction_read_only = on");
    once(&format!("{} --writable", server.url()))
        .exits(1)
        .concludes("read-only");
}

#[test]
fn tables_are_found_by_name_case_and_search_path() {
    let url = shared().url();
    shared().sql(r#"CREATE SCHEMA "Shop" AUTHORIZATION app; CREATE TABLE "Shop".orders (); CREATE TABLE "Mixed" (); CREATE TABLE plain (a int);
        CREATE INDEX an_index ON plain (a); CREATE VIEW a_view AS SELECT 1; CREATE TABLE "we""ird; --" ()"#);
    once(&format!(
        r#"{url} --table Mixed --table PLAIN --table public.a_view --table Shop.orders --table 'we"ird; --'"#
    ))
    .exits(0);
    for path in [
        "schema=Shop",
        "currentSchema=%22Shop%22",
        "options=-c%20search_path%3D%22Shop%22",
    ] {
        once(&format!("{url}?{path} --table orders")).exits(0);
    }
    once(&format!("{url} --table orders"))
        .exits(1)
        .concludes(r#"the schema "Shop" has one"#);
    for missing in [
        "mixed",
        "orders",
        "an_index",
        "none.plain",
        "plain'); DROP TABLE plain; --",
    ] {
        waitfor(&format!("--once postgres {url} --table"))
            .arg(missing)
            .run()
            .exits(1)
            .concludes("does not exist");
    }
}

#[test]
fn a_query_is_judged_by_its_first_value() {
    for sql in [
        "SELECT true",
        "select 7, 0;",
        "SELECT 'x' -- why",
        "WITH a AS (SELECT 0.5) TABLE a",
        "SHOW port",
        "SELECT generate_series(1, 1000000000)",
    ] {
        query(sql).exits(0);
    }
    for (sql, found) in [
        ("SELECT false", "\"f\""),
        ("SELECT 0.00", "\"0.00\""),
        ("SHOW in_hot_standby", "\"off\""),
        ("SHOW transaction_read_only;", "\"off\""),
        ("SELECT 'False'", "\"False\""),
        ("SELECT ''", "nothing"),
        ("SELECT 0::money", "\"$0.00\""),
        ("SELECT NULL", "NULL"),
        ("SELECT 1 WHERE false", "no row"),
    ] {
        query(sql)
            .exits(1)
            .concludes(&format!("the query returned {found}"));
    }
    query("SELECT * FROM not_migrated_yet").waited_for("not_found");
    query("SELECT * FROM pg_authid").waited_for("forbidden");
    once(&format!(
        "{} --query 'SELECT 41 + 1' --expect 43",
        shared().url()
    ))
    .exits(1)
    .concludes(r#"returned "42", expected "43""#);
    once(&format!(
        "{} --query 'SELECT false' --expect false",
        shared().url()
    ))
    .exits(0);
}

#[test]
fn a_query_cannot_write() {
    shared().sql("CREATE TABLE guarded (a serial); ALTER TABLE guarded OWNER TO app");
    for sql in [
        "SELEKT 1",
        "INSERT INTO guarded DEFAULT VALUES RETURNING 1",
        "SELECT 1; COMMIT; INSERT INTO guarded DEFAULT VALUES",
        "SHOW port; COMMIT; INSERT INTO guarded DEFAULT VALUES",
        "WITH a AS (INSERT INTO guarded DEFAULT VALUES RETURNING 1) TABLE a",
        "SELECT nextval('guarded_a_seq')",
    ] {
        waitfor(&format!("postgres {} --query", shared().url()))
            .arg(sql)
            .run()
            .exits(1)
            .concludes("--query");
    }
    assert_eq!(
        shared().sql("SELECT count(*), nextval('guarded_a_seq') FROM guarded"),
        "0|1"
    );
}

#[test]
fn a_query_does_not_outlive_its_attempt() {
    let running =
        || shared().sql("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    once(&format!(
        "{} --query 'SELECT pg_sleep(600)' --attempt-timeout 1s",
        shared().url()
    ))
    .exits(1)
    .waited_for("timeout");
    eventually("the query to end at the limit", || running() == "0");

    let mut run = waitfor(&format!(
        "postgres {} --query 'SELECT pg_sleep(600)' --attempt-timeout 1h -t 0",
        shared().url()
    ))
    .start();
    eventually("the query to start", || running() == "1");
    run.signal(libc::SIGTERM).finish().stops_on(libc::SIGTERM);
    eventually("the query to end with its client", || running() == "0");
}

#[test]
fn it_all_works_through_pgbouncer() {
    let mut server = Postgres::new();
    let bouncer = PgBouncer::before(&server);
    let mut run = waitfor(&format!("postgres {} --attempt-timeout 2s", bouncer.url())).start();
    run.until_logged("still waiting").keeps_waiting(millis(300));
    server.start();
    run.finish().exits(0);

    server.sql("CREATE SCHEMA shop AUTHORIZATION app; CREATE TABLE shop.orders ()");
    let url = format!("{}?options=-csearch_path%3Dshop ", bouncer.url());
    once(&format!(
        "{} --table orders --writable --query 'SELECT 42' --expect 42 --attempt-timeout 1m",
        url.repeat(20)
    ))
    .exits(0);
    once(&format!("{} --table orders", bouncer.url()))
        .exits(1)
        .concludes("table orders does not exist");
    once(&format!("{} --password wrong", bouncer.url()))
        .exits(1)
        .concludes("password rejected");
    once(&format!("{} -d other", bouncer.url()))
        .exits(1)
        .concludes("database \"other\" does not exist");
}

#[test]
fn require_auth_sends_no_password_by_another_method() {
    let (sender, received) = channel();
    let server = Scripted::start(move |_, mut stream| {
        read_message(&mut stream);
        ask_to_authenticate(&mut stream, 3, "");
        sender
            .send(stream.read(&mut [0; 100]).unwrap_or(0))
            .unwrap();
    });
    let ran = once(&format!(
        "'postgres://app:{SECRET}@{}?sslmode=disable&require_auth=scram-sha-256'",
        server.address()
    ));
    assert_eq!(received.recv().unwrap(), 0);
    ran.exits(1)
        .waited_for("auth")
        .concludes("require_auth does not allow");
}

#[test]
fn what_needs_a_login_is_named_without_one() {
    let ran = once(&format!(
        "'{}?target_session_attrs=standby&require_auth=md5'",
        shared().address()
    ));
    ran.exits(0)
        .says("target_session_attrs and require_auth cannot be checked without a login")
        .says("WARN");
}

#[test]
fn the_hint_names_a_line_break_in_pgpassword() {
    let gate = |rest: &str| {
        waitfor(&format!(
            "--once postgres {}/todo -U app {rest}",
            shared().address()
        ))
        .env("PGPASSWORD", format!("{SECRET}\n"))
        .run()
    };
    gate("")
        .exits(1)
        .says("PGPASSWORD ends in a line break")
        .never_says(SECRET);
    gate("--password env:PGPASSWORD")
        .exits(0)
        .says("which was dropped");
}

/// Every login gets its challenge at the same moment, and the run must end before they have all been hashed.
#[test]
fn slow_logins_do_not_hold_up_the_deadline_or_a_signal() {
    const LOGINS: usize = 40;
    let (sender, answered) = channel();
    let challenged = Arc::new(Barrier::new(LOGINS + 1));
    let together = challenged.clone();
    let server = Scripted::start(move |_, mut stream| {
        read_message(&mut stream);
        ask_to_authenticate(&mut stream, 10, "SCRAM-SHA-256\0\0");
        stream.read_exact(&mut [0]).unwrap();
        let first = read_message(&mut stream);
        together.wait();
        together.wait();
        let nonce = first.rsplit_once("r=").unwrap().1;
        ask_to_authenticate(&mut stream, 11, &format!("r={nonce}x,s=c2FsdA==,i=100000"));
        together.wait();
        sender.send(stream.read_exact(&mut [0]).is_ok()).unwrap();
    });
    let targets = format!(
        "postgres://app:{SECRET}@{}?sslmode=disable ",
        server.address()
    )
    .repeat(LOGINS);
    let mut run = waitfor(&format!("postgres {targets} --attempt-timeout 1h")).start();
    // It is stopped while the challenges are sent, so that it finds them all at once.
    challenged.wait();
    run.signal(libc::SIGSTOP);
    challenged.wait();
    challenged.wait();
    run.signal(libc::SIGCONT)
        .keeps_waiting(millis(20))
        .signal(libc::SIGTERM)
        .finish()
        .exits(143);
    let hashed = answered
        .iter()
        .take(LOGINS)
        .filter(|has_answered| *has_answered)
        .count();
    assert!(
        hashed < LOGINS / 2,
        "{hashed} logins were hashed before the signal was seen"
    );

    shared().sql(&format!(
        "SET scram_iterations = 100000; CREATE ROLE slow LOGIN PASSWORD '{SECRET}'"
    ));
    let targets = format!("{} ", shared().url()).repeat(LOGINS);
    waitfor(&format!(
        "postgres {targets} -U slow --query 'SELECT false' -t 500ms"
    ))
    .run()
    .times_out_after(millis(500))
    .done();
}

/// From its length on.
fn read_message(stream: &mut TcpStream) -> String {
    let mut length = [0; 4];
    stream.read_exact(&mut length).unwrap();
    let mut body = vec![0; u32::from_be_bytes(length) as usize - 4];
    stream.read_exact(&mut body).unwrap();
    String::from_utf8_lossy(&body).into()
}

fn ask_to_authenticate(stream: &mut TcpStream, code: u32, data: &str) {
    let length = data.len() as u32 + 8;
    let _ = stream.write_all(
        &[
            &b"R"[..],
            &length.to_be_bytes(),
            &code.to_be_bytes(),
            data.as_bytes(),
        ]
        .concat(),
    );
}

#[test]
fn a_message_names_the_limit_that_was_passed() {
    shared().sql(&format!(
        "SET scram_iterations = 100001; CREATE ROLE slower LOGIN PASSWORD '{SECRET}'"
    ));
    once(&format!("{} -U slower", shared().url()))
        .exits(1)
        .concludes("limit of 100,000");
    let large =
        |bytes: usize| format!("--query \"SELECT repeat('x', {bytes})\" --attempt-timeout 1m");
    once(&format!("{} {}", shared().url(), large(17 << 20)))
        .exits(1)
        .concludes("limit of 16 MiB");
    // They take turns, and each gets one.
    once(&format!(
        "{}{}",
        format!("{} ", shared().url()).repeat(3),
        large(15 << 20)
    ))
    .exits(0);
}

#[test]
fn the_last_line_says_what_a_starting_server_waits_for() {
    let standby = Postgres::new().standby().set("hot_standby=off").started();
    once(&standby.url())
        .exits(1)
        .concludes("Hot standby mode is disabled");
}

#[test]
fn another_kind_of_server_is_not_said_to_lack_tls() {
    let other = crate::support::scripted::Scripted::start(|_, mut stream| {
        let _ = std::io::Write::write_all(&mut stream, b"220 mail\r\n");
        crate::support::scripted::stay_silent(stream);
    });
    for mode in ["prefer", "require"] {
        once(&format!("{}?sslmode={mode}", other.address()))
            .exits(1)
            .concludes("not PostgreSQL's");
    }
}

#[test]
fn the_last_line_says_that_the_query_ran_out_of_time() {
    let gate = format!(
        "postgres {} --query 'SELECT pg_sleep(600)' --attempt-timeout 2s",
        shared().url()
    );
    waitfor(&gate)
        .start()
        .until_logged("no answer within 2s, in a query after the login");
}
