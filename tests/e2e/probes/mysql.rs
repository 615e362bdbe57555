use crate::support::certificates::pem;
use crate::support::mysql::{Mysql, mariadb, mysql};
use crate::support::process::{eventually, scratch_dir, write};
use crate::support::run::{Finished, waitfor};
use crate::support::{SECRET, millis};

fn once(rest: &str) -> Finished {
    waitfor(&format!("--once mysql {rest}")).run()
}

#[test]
fn logins_in_every_dialect() {
    for server in [mysql(), mariadb()] {
        let (address, port) = (server.address(), server.port);
        for connection in [
            format!("mysql+pymysql://app:{SECRET}@{address}/todo?charset=utf8mb4"),
            format!("jdbc:mysql://{address}/todo?user=app&password={SECRET}&useSSL=false"),
            format!("app:{SECRET}@tcp({address})/todo?parseTime=true"),
            format!(
                "app:{SECRET}@unix({}/socket)/todo",
                server.dir.path().display()
            ),
            format!("Server=127.0.0.1;Port={port};Database=todo;Uid=app;Pwd={SECRET};"),
        ] {
            waitfor("--once -v mysql --query 'SELECT DATABASE()' --expect todo")
                .arg(connection)
                .run()
                .exits(0)
                .never_says(SECRET);
        }
        waitfor(&format!(
            "--once mysql -h 127.0.0.1 -P {port} -u app -D todo"
        ))
        .env("MYSQL_PWD", SECRET)
        .run()
        .exits(0)
        .says("logged in");
        once(&address).exits(0).says("no login was checked");
        once(&format!("{address} -u app --login"))
            .exits(1)
            .concludes("wants a password");
        once(&format!("{} --password wrong", server.url()))
            .exits(1)
            .concludes("password rejected for user \"app\" (1045)");
        once(&format!("{} -D todo_later", server.url()))
            .exits(1)
            .waited_for("not_found")
            .concludes("todo_later");
    }
}

#[test]
fn a_first_login_works_with_and_without_tls() {
    // Until it has a user's hash cached, MySQL wants the password itself: inside TLS, or encrypted.
    for mode in ["DISABLED", "REQUIRED"] {
        mysql().sql(&format!(
            "CREATE USER first_{mode} IDENTIFIED BY '{SECRET}'"
        ));
        once(&format!(
            "mysql://first_{mode}:{SECRET}@{}?ssl-mode={mode}",
            mysql().address()
        ))
        .exits(0);
    }
}

#[test]
fn tls_is_the_shared_configuration() {
    mysql().sql(&format!(
        "CREATE USER certified IDENTIFIED BY '{SECRET}' REQUIRE X509"
    ));
    let (url, ca) = (mysql().url(), pem("ca.crt"));
    once(&format!("{url} --cacert {ca}")).exits(0);
    once(&format!(
        "'{url}?ssl-mode=VERIFY_CA&ssl-ca={}'",
        pem("other-ca.crt")
    ))
    .exits(1)
    .concludes("not trusted");
    once(&format!("{url} --cacert {ca} --tls-server-name db.example"))
        .exits(1)
        .concludes("not for db.example");
    let certified = format!("{} -u certified --password {SECRET}", mysql().address());
    once(&certified).exits(1);
    once(&format!(
        "{certified} --cert {} --key {}",
        pem("client.crt"),
        pem("client.key")
    ))
    .exits(0);
    once(&format!("{}?useSSL=true", mariadb().url()))
        .exits(1)
        .concludes("does not support TLS");
}

#[test]
fn tables_and_queries() {
    for server in [mysql(), mariadb()] {
        let url = server.url();
        server.sql("CREATE TABLE plain (a int); CREATE TABLE Mixed (a int)");
        once(&format!(
            "{url} --table PLAIN --table todo.Mixed --writable"
        ))
        .exits(0);
        once(&format!("{url} --table mixed"))
            .exits(1)
            .concludes("table mixed does not exist");
        once(&format!("{url} --table \"plain' OR '1\""))
            .exits(1)
            .concludes("does not exist");
        once(&format!("{url} --query 'SELECT 6 * 7;' --expect 42")).exits(0);
        once(&format!("{url} --query \"SHOW TABLES LIKE 'plain'\"")).exits(0);
        once(&format!("{url} --query 'SELECT count(*) FROM plain'"))
            .exits(1)
            .concludes("returned \"0\"");
        server.sql("CREATE TABLE bits (a BIT(16)); INSERT INTO bits VALUES (0), (48)");
        once(&format!("{url} --query 'SELECT a FROM bits WHERE a = 0'"))
            .exits(1)
            .concludes("returned \"0\"");
        once(&format!("{url} --query 'SELECT a FROM bits WHERE a > 0'")).exits(0);
        once(&format!("{url} --query 'SELECT * FROM later'"))
            .exits(1)
            .waited_for("not_found");
        for sql in [
            "SELEKT",
            "INSERT INTO plain VALUES (1)",
            "INSERT INTO plain VALUES (1) RETURNING a",
            "DROP TABLE plain",
            "SELECT 1; COMMIT; DROP TABLE plain",
        ] {
            waitfor(&format!("mysql {url} -t 1m --query"))
                .arg(sql)
                .run()
                .exits(1)
                .concludes("--query");
        }
        assert_eq!(server.sql("SELECT count(*) FROM plain"), "0");

        once(&format!(
            "{url} --query 'SELECT SLEEP(600)' --attempt-timeout 1s"
        ))
        .exits(1)
        .waited_for("timeout");
        eventually("the query to end", || {
            server.sql(
                "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
            ) == "0"
        });
    }
}

#[test]
fn a_read_only_server_is_not_writable() {
    let server = Mysql::own_mariadb();
    server.sql("SET GLOBAL read_only = ON");
    let mut run = waitfor(&format!("mysql {} --writable", server.url())).start();
    run.until_logged("the server is read-only (read_only=ON)");
    server.sql("SET GLOBAL read_only = OFF");
    run.finish().exits(0);
}

/// Only an unfinished handshake counts toward `max_connect_errors`; a denied login does not. The
/// limit spares 127.0.0.1, so the counters are compared.
#[test]
fn no_check_leaves_a_handshake_unfinished() {
    let without_tls = Mysql::own_mariadb();
    let with_tls = Mysql::own_mariadb_with(&[
        format!("--ssl-cert={}", pem("server.crt")),
        format!("--ssl-key={}", pem("server.key")),
    ]);
    for server in [&without_tls, &with_tls] {
        let unfinished = || {
            let status = |name: &str| server.status(name).parse::<i64>().unwrap();
            status("Aborted_connects") - status("Access_denied_errors")
        };
        let (url, before) = (server.url(), unfinished());
        for rest in [
            server.address(),
            url.clone(),
            format!("{url} --password wrong"),
            format!("{url} --tls"),
            format!("{url} -k"),
        ] {
            once(&rest);
            assert_eq!(unfinished(), before, "{rest}");
        }
        waitfor(&format!("tcp {}", server.address())).run().exits(0);
        eventually("a bare connection to be counted", || {
            unfinished() == before + 1
        });
    }
}

#[test]
fn with_no_login_no_account_is_touched() {
    let server = mysql();
    server.sql(&format!("CREATE USER fragile, waitfor; ALTER USER fragile IDENTIFIED BY '{SECRET}', waitfor IDENTIFIED BY '{SECRET}' FAILED_LOGIN_ATTEMPTS 1 PASSWORD_LOCK_TIME 1"));
    for user in ["fragile", "waitfor"] {
        let gate = format!("{} -u {user}", server.address());
        once(&gate).exits(0);
        once(&format!("{gate} --password {SECRET} --no-login")).exits(0);
        once(&format!(
            "{gate} --password {SECRET} --cacert {}",
            pem("other-ca.crt")
        ))
        .exits(1);
        once(&format!("{gate} --password {SECRET}")).exits(0);
    }
}

/// MySQL answers an unknown name by a plugin that it picks at random.
#[test]
fn with_no_login_the_handshake_ends_under_any_plugin() {
    for plugin in ["sha256_password", "caching_sha2_password"] {
        mysql().sql(&format!(
            "CREATE USER 'waitfor-no-such-user' IDENTIFIED WITH {plugin} BY '{SECRET}'"
        ));
        for mode in ["DISABLED", "REQUIRED"] {
            once(&format!("{}?ssl-mode={mode}", mysql().address())).exits(0);
        }
        mysql().sql("DROP USER 'waitfor-no-such-user'");
    }
}

#[test]
fn a_rejected_password_is_not_tried_again_until_it_changes() {
    let (server, dir) = (mysql(), scratch_dir());
    server.sql(&format!(
        "CREATE USER wary IDENTIFIED BY '{SECRET}' FAILED_LOGIN_ATTEMPTS 3 PASSWORD_LOCK_TIME 1"
    ));
    let file = write(&dir, "password", "wrong");
    let gate = format!(
        "mysql {} -u wary --password file:{file} --interval 10ms --max-interval 10ms -t 30s",
        server.address()
    );
    let mut run = waitfor(&gate).start();
    run.until_logged("password rejected")
        .keeps_waiting(millis(1_000));
    std::fs::rename(write(&dir, "new", SECRET), file).unwrap();
    run.finish().exits(0);
}

#[test]
fn a_user_that_comes_late_is_noticed() {
    let mut run = waitfor(&format!(
        "mysql {} -u late --password {SECRET}",
        mariadb().address()
    ))
    .start();
    run.until_logged("password rejected");
    mariadb().sql(&format!("CREATE USER late IDENTIFIED BY '{SECRET}'"));
    run.finish().exits(0);
}

#[test]
fn the_hint_names_a_line_break_in_mysql_pwd() {
    let gate = waitfor(&format!("--once mysql {} -u app", mariadb().address()));
    gate.env("MYSQL_PWD", format!("{SECRET}\n"))
        .run()
        .exits(1)
        .says("MYSQL_PWD ends in a line break");
}

#[test]
fn parameters_about_security_are_honoured() {
    mysql().sql(&format!("CREATE USER uncached IDENTIFIED BY '{SECRET}'"));
    let url = format!("mysql://uncached:{SECRET}@{}", mysql().address());
    once(&format!(
        "'{url}?useSSL=false&allowPublicKeyRetrieval=false'"
    ))
    .exits(1)
    .concludes("public key");
    for version in ["TLSv1.2", "TLSv1.3"] {
        let query = "SELECT variable_value FROM performance_schema.session_status WHERE variable_name = 'Ssl_version'";
        once(&format!(
            "{url}?tls-version={version} --query \"{query}\" --expect {version}"
        ))
        .exits(0);
    }
    once(&format!(
        "'{url}?SslMode=Required&TrustServerCertificate=false'"
    ))
    .exits(1)
    .concludes("not trusted");
}

#[test]
fn a_table_that_is_hidden_from_the_user_is_not_absent() {
    for server in [mysql(), mariadb()] {
        server.sql(&format!(
            "CREATE TABLE seen (a int); CREATE TABLE hidden (a int);
            CREATE USER narrow IDENTIFIED BY '{SECRET}'; GRANT SELECT ON seen TO narrow"
        ));
        let gate = |rest: &str| once(&format!("{} -u narrow {rest}", server.url()));
        gate("--table seen").exits(0);
        gate("--table hidden --invert")
            .exits(1)
            .concludes("or this user has no right to it");
        once(&format!("{} --table 'a`; --' --invert", server.url())).exits(0);
    }
}

#[test]
fn the_last_line_says_that_the_query_ran_out_of_time() {
    let gate = format!(
        "mysql {} --query 'SELECT SLEEP(600)' --attempt-timeout 2s",
        mariadb().url()
    );
    waitfor(&gate)
        .start()
        .until_logged("no answer within 2s, in a query after the login");
}
