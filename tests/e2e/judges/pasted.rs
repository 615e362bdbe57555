//! A client's call, pasted after its probe, gives that client's answer.

use std::net::TcpListener;

use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::mysql::{mariadb, mysql};
use crate::support::postgres::{PgBouncer, Postgres, shared};
use crate::support::process::{free_port, tool};
use crate::support::redis::{Redis, Stunnel};
use crate::support::run::{Finished, waitfor};

struct Pair {
    /// With any flags that only the client is given.
    client: &'static str,
    probe: &'static str,
    port: u16,
}

impl Pair {
    /// Both pass or both fail, as `passes` says. `line` may start with variables, as in a shell.
    #[track_caller]
    fn agree(&self, passes: bool, line: &str) -> Finished {
        let line = line
            .replace("<port>", &self.port.to_string())
            .replace("<pw>", SECRET);
        let words = shell_words::split(&line.replace("<ca>", &pem("ca.crt"))).unwrap();
        let (variables, arguments) =
            words.split_at(words.iter().take_while(|word| is_variable(word)).count());
        let mut own_words = self.client.split(' ');
        let mut client = tool(own_words.next().unwrap());
        client.env_remove("PGHOST").args(own_words).args(arguments);
        let mut gate = waitfor(&format!(
            "--once --attempt-timeout 1m {} {}",
            self.probe,
            shell_words::join(arguments)
        ));
        for (name, value) in variables.iter().filter_map(|word| word.split_once('=')) {
            client.env(name, value);
            gate = gate.env(name, value);
        }
        let output = client.output().unwrap();
        assert_eq!(
            output.status.success(),
            passes,
            "{} {line}: {output:?}",
            self.client
        );
        let ran = gate.run();
        assert_eq!(ran.code, Some(i32::from(!passes)), "{line}: {}", ran.stderr);
        ran.never_says(SECRET);
        ran
    }
}

fn is_variable(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains('=')
}

#[test]
fn psql_and_pg_isready() {
    let psql = Pair {
        client: "psql",
        probe: "postgres",
        port: shared().port,
    };
    for rest in [
        "-tAc 'select 1'",
        "-XAt -c 'SELECT 1;'",
        "-t -w -v ON_ERROR_STOP=1 -c 'select 1'",
        "--no-psqlrc --tuples-only --set=ON_ERROR_STOP=1 -o /dev/null --command='select version()'",
        r"-c '\q'",
        r"-1 -c '\conninfo'",
    ] {
        let call = format!("-h 127.0.0.1 -p <port> --user=app -d todo {rest}");
        psql.agree(true, &format!("PGPASSWORD=<pw> {call}"))
            .says("logged in");
        psql.agree(false, &format!("PGPASSWORD=wrong {call}"))
            .concludes("password rejected");
    }
    psql.agree(false, r"-w -h 127.0.0.1 -p <port> -U app -c '\q'")
        .concludes("wants a password");
    psql.agree(
        false,
        "postgres://app:<pw>@127.0.0.1:<port>/todo -c 'select 1 from none'",
    )
    .concludes("\"none\"");

    let pg_isready = Pair {
        client: "pg_isready",
        ..psql
    };
    pg_isready.agree(true, "-q -h127.0.0.1 -p<port> -Uapp -t 60");
    pg_isready.agree(
        true,
        "PGPORT=<port> --host=127.0.0.1 --dbname=todo --timeout=60",
    );
    pg_isready.agree(false, &format!("-h 127.0.0.1 -p {}", free_port()));
}

#[test]
fn pghost_names_the_certificate_of_pghostaddr() {
    let server = Postgres::new().certificate("other-name").started();
    let psql = Pair {
        client: "psql",
        probe: "postgres",
        port: server.port,
    };
    let call = "PGHOSTADDR=127.0.0.1 PGPORT=<port> PGPASSWORD=<pw> PGSSLMODE=verify-full PGSSLROOTCERT=<ca> \
        -U app -d todo -c 'select 1'";
    psql.agree(true, &format!("PGHOST=db.example {call}"));
    psql.agree(
        true,
        &format!("PGHOST=db.example PGSSLNEGOTIATION=direct {call}"),
    );
    psql.agree(false, &format!("PGHOST=other.example {call}"))
        .waited_for("tls");
    psql.agree(false, call).waited_for("tls");
}

#[test]
fn pgbouncers_console() {
    let bouncer = PgBouncer::before(shared());
    let psql = Pair {
        client: "psql",
        probe: "postgres",
        port: bouncer.port,
    };
    let call = |query: &str| format!("postgres://app:<pw>@127.0.0.1:<port>/pgbouncer -c '{query}'");
    for query in ["SHOW VERSION", "show databases;", r"\q"] {
        psql.agree(true, &call(query));
    }
    for query in ["SELECT 1", "SHOW NOTHING"] {
        psql.agree(false, &call(query))
            .concludes("PgBouncer's console");
    }
}

#[test]
fn redis_cli() {
    let server = Redis::start(&format!("--requirepass {SECRET}"));
    let admin = |line: &str| server.cli(&format!("-a {SECRET} {line}"));
    admin("ACL SETUSER app on >other +@all");
    let cli = Pair {
        client: "redis-cli -e",
        probe: "redis",
        port: server.port,
    };
    for line in [
        "-h 127.0.0.1 -p <port> -a <pw> --no-auth-warning ping",
        "-p <port> --user app --pass other -n 2 --raw PING",
        "-c -u redis://default:<pw>@127.0.0.1:<port>/1 ping",
        "REDISCLI_AUTH=<pw> -h localhost -p <port> -t 60 ping",
        &format!("-s {}/socket -a <pw> ping", server.dir.path().display()),
    ] {
        cli.agree(true, line)
            .never_says("no login")
            .never_says("WARN");
    }
    cli.agree(false, "-h 127.0.0.1 -p <port> -a wrong ping")
        .concludes("password rejected");
    cli.agree(false, "-h 127.0.0.1 -p <port> --user app -a <pw> ping")
        .concludes("password rejected");

    let tunnel = Stunnel::on(free_port(), server.port);
    let secure = Pair {
        port: tunnel.port,
        ..cli
    };
    secure.agree(
        true,
        "-h 127.0.0.1 -p <port> -a <pw> --tls --cacert <ca> --sni localhost ping",
    );
    secure
        .agree(false, "-h 127.0.0.1 -p <port> -a <pw> --tls ping")
        .concludes("not trusted");
    secure
        .agree(false, "-h 127.0.0.1 -p <port> -a <pw> ping")
        .concludes("give --tls");

    admin("CONFIG SET requirepass x");
    server.cli("-a x ACL SETUSER default nopass");
    cli.agree(true, "-h 127.0.0.1 -p <port> -a <pw> ping")
        .says("the server has no password");
}

#[test]
fn mysql_and_mysqladmin() {
    for server in [mariadb(), mysql()] {
        let socket = server.dir.path().join("socket").display().to_string();
        let client = Pair {
            client: "mariadb --no-defaults",
            probe: "mysql",
            port: server.port,
        };
        for line in [
            "-h127.0.0.1 -P<port> -uapp -p<pw> -e 'SELECT 1;'",
            "--host=127.0.0.1 --port=<port> --user=app --password=<pw> --database=todo -sNe 'select 1'",
            "--protocol=TCP -h localhost -S /none -P <port> -u app -p<pw> --connect-timeout=60 -B -e quit",
            "MYSQL_TCP_PORT=<port> MYSQL_PWD=<pw> -h 127.0.0.1 -u app --execute='SHOW DATABASES'",
            &format!("-h localhost -S {socket} -uapp -p<pw> -e ';'"),
            &format!("MYSQL_UNIX_PORT={socket} -uapp -p<pw> -e status"),
        ] {
            client.agree(true, line).says("logged in");
        }
        client
            .agree(false, "-h127.0.0.1 -P<port> -uapp -pwrong -e 'SELECT 1'")
            .concludes("may connect from 127.0.0.1");

        let admin = Pair {
            client: "mariadb-admin --no-defaults",
            ..client
        };
        admin
            .agree(true, "ping -h127.0.0.1 -P<port> -uapp -p<pw> --silent")
            .says("logged in");
        admin
            .agree(
                true,
                "-h 127.0.0.1 -P <port> --wait=1 --connect_timeout=60 ping",
            )
            .says("no login was checked");
        admin.agree(true, &format!("status --socket={socket} -uapp -p<pw>"));
        admin
            .agree(false, "status -h 127.0.0.1 -P <port> -uapp")
            .concludes("wants a password");
        admin
            .agree(false, &format!("ping -h 127.0.0.1 -P {} -s", free_port()))
            .concludes("refused");
    }
}

#[test]
fn mysqls_flags_about_tls() {
    let client = Pair {
        client: "mariadb --no-defaults",
        probe: "mysql",
        port: mysql().port,
    };
    let call = |flags: &str| {
        format!("-h localhost --protocol=tcp -P<port> -uapp -p<pw> {flags} -e 'SELECT 1'")
    };
    client.agree(
        true,
        &call("--ssl --ssl-ca=<ca> --ssl-verify-server-cert --tls-version=TLSv1.2"),
    );
    client
        .agree(
            false,
            &call(&format!(
                "--ssl-ca={} --ssl-verify-server-cert",
                pem("other-ca.crt")
            )),
        )
        .waited_for("tls");
    let plain = Pair {
        port: mariadb().port,
        ..client
    };
    plain.agree(true, &call("--skip-ssl"));
    plain
        .agree(false, &call("--ssl --ssl-verify-server-cert"))
        .concludes("does not support TLS");

    // MariaDB's client has no --ssl-mode.
    let gate = |port: u16, flags: &str| {
        waitfor(&format!("--once mysql -h 127.0.0.1 -P {port} {flags}")).run()
    };
    gate(plain.port, "--ssl-mode=DISABLED").exits(0);
    gate(plain.port, "--ssl-mode=REQUIRED")
        .exits(1)
        .concludes("does not support TLS");
    gate(plain.port, &format!("--ssl-ca {}", pem("ca.crt")))
        .exits(1)
        .concludes("does not support TLS");
    gate(client.port, "--ssl-mode=VERIFY_IDENTITY")
        .exits(1)
        .concludes("not trusted");
}

#[test]
fn nc() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let open = Pair {
        client: "nc.openbsd",
        probe: "tcp",
        port: listener.local_addr().unwrap().port(),
    };
    let closed = Pair {
        port: free_port(),
        ..open
    };
    for line in [
        "-z -w 60 127.0.0.1 <port>",
        "-zvw60 localhost <port>",
        "-nz 127.0.0.1 <port> <port>",
    ] {
        open.agree(true, line);
        closed.agree(false, line).concludes("connection refused");
    }
}
