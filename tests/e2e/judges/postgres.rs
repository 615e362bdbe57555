use std::net::TcpListener;

use super::Judge;
use crate::support::SECRET;
use crate::support::certificates::pem;
use crate::support::pgpool::Pgpool;
use crate::support::postgres::{BY_PASSWORD, BY_TRUST, PgBouncer, Postgres};
use crate::support::process::tool;
use crate::support::run::waitfor;

const READ: (&str, &str) = ("SELECT count(*) FROM todos", "--table todos");
const WRITE: (&str, &str) = ("INSERT INTO todos VALUES (1)", "--table todos --writable");
const TABLE: &str = "CREATE TABLE todos (a int); ALTER TABLE todos OWNER TO app";

struct Psql(Judge);

impl Psql {
    /// `work` is the application's statement, and the gate's checks for it.
    #[track_caller]
    fn compare(&mut self, state: &str, should_work: bool, url: &str, work: (&str, &str)) {
        self.compare_with(state, should_work, url, work, &[]);
    }

    #[track_caller]
    fn compare_with(
        &mut self,
        state: &str,
        should_work: bool,
        url: &str,
        work: (&str, &str),
        variables: &[(&str, &str)],
    ) {
        let seconds = if should_work { "60" } else { "2" };
        let mut psql = tool("timeout");
        psql.arg(seconds)
            .arg(tool("psql").get_program())
            .args(["-Xw", "-d", url, "-c", work.0]);
        let works = psql
            .env_clear()
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .status
            .success();
        let limit = if state.contains("PgBouncer") {
            seconds
        } else {
            "60"
        };
        let gate = waitfor(&format!(
            "--once postgres {} --attempt-timeout {limit}s",
            work.1
        ))
        .arg(url);
        let gate = variables
            .iter()
            .fold(gate, |gate, (name, value)| gate.env(name, value));
        self.0.compare(state, should_work, works, &gate.run());
    }
}

#[test]
fn the_gate_opens_where_psql_can_work() {
    let mut psql = Psql(Judge::new("docs/postgres.md", "psql"));
    server_states(&mut psql);
    security_parameters(&mut psql);
    poolers(&mut psql);
    psql.0.agrees_with_docs();
}

fn server_states(psql: &mut Psql) {
    let server = Postgres::new().started();
    let url = server.url();
    psql.compare("No table yet", false, &url, READ);
    server.sql(TABLE);
    psql.compare("Healthy", true, &url, WRITE);
    for (state, change, undo) in [
        (
            "The role may not log in",
            "ALTER ROLE app NOLOGIN",
            "ALTER ROLE app LOGIN",
        ),
        (
            "The password has expired",
            "ALTER ROLE app VALID UNTIL '2001-01-01'",
            "ALTER ROLE app VALID UNTIL 'infinity'",
        ),
        (
            "Too many connections",
            "ALTER ROLE app CONNECTION LIMIT 0",
            "ALTER ROLE app CONNECTION LIMIT -1",
        ),
        (
            "No right to connect",
            "REVOKE CONNECT ON DATABASE todo FROM PUBLIC, app",
            "GRANT CONNECT ON DATABASE todo TO app",
        ),
        (
            "Read-only by default",
            "ALTER ROLE app SET default_transaction_read_only = on",
            "ALTER ROLE app RESET ALL",
        ),
        (
            "Another search path",
            "ALTER ROLE app SET search_path = other",
            "ALTER ROLE app RESET ALL",
        ),
        (
            "The table exists, and the user has no right to it",
            "REVOKE ALL ON todos FROM app",
            "GRANT ALL ON todos TO app",
        ),
    ] {
        server.sql(change);
        psql.compare(state, false, &url, WRITE);
        server.sql(undo);
    }
    let no_password = format!("postgres://app@{}/todo", server.address());
    psql.compare(
        "No password is given, and the server wants one",
        false,
        &no_password,
        (READ.0, ""),
    );
    let with_line_break = format!("{SECRET}\n");
    for (state, should_work, variables) in [
        ("PGPASSWORD", true, &[("PGPASSWORD", SECRET)][..]),
        (
            "PGPASSWORD with a line break",
            false,
            &[("PGPASSWORD", &with_line_break)],
        ),
        (
            "PGUSER with a line break",
            false,
            &[("PGPASSWORD", SECRET), ("PGUSER", "app\n")],
        ),
        (
            "PGREQUIREAUTH",
            false,
            &[("PGPASSWORD", SECRET), ("PGREQUIREAUTH", "md5")],
        ),
        (
            "PGREQUIRESSL",
            false,
            &[("PGPASSWORD", SECRET), ("PGREQUIRESSL", "1")],
        ),
    ] {
        let variables = [&[("PGUSER", "app")], variables].concat();
        psql.compare_with(
            state,
            should_work,
            &format!("postgres://{}/todo", server.address()),
            READ,
            &variables,
        );
    }
    server.sql(&format!(
        "SET scram_iterations = 100001; ALTER ROLE app PASSWORD '{SECRET}'"
    ));
    psql.compare(
        "The password has over 100,000 SCRAM iterations",
        true,
        &url,
        READ,
    );

    let starting = Postgres::new().standby().set("hot_standby=off").started();
    psql.compare("Starting up", false, &starting.url(), ("SELECT 1", ""));
    let standby = Postgres::new().standby().started();
    psql.compare("A standby, to read", true, &standby.url(), ("SELECT 1", ""));
    psql.compare(
        "A standby, to write",
        false,
        &standby.url(),
        ("CREATE TABLE t ()", "--writable"),
    );
}

fn security_parameters(psql: &mut Psql) {
    let rules = format!("host todo all all password\nhost template1 all all trust\n{BY_PASSWORD}");
    let server = Postgres::new()
        .certificate("server")
        .set("ssl_max_protocol_version=TLSv1.2")
        .access(&rules)
        .started();
    let by_certificate = Postgres::new()
        .certificate("server")
        .access("hostssl all all all cert")
        .started();
    let identity = by_certificate.dir.path().join("client.key");
    std::fs::copy(pem("client.key"), &identity).unwrap();
    std::fs::set_permissions(
        &identity,
        std::os::unix::fs::PermissionsExt::from_mode(0o600),
    )
    .unwrap();
    let certified = format!(
        "{}?sslcert={}&sslkey={}",
        by_certificate.url(),
        pem("client.crt"),
        identity.display()
    );
    psql.compare("A client certificate", true, &certified, ("SELECT 1", ""));
    psql.compare(
        "A withheld certificate",
        false,
        &format!("{certified}&sslcertmode=disable"),
        ("SELECT 1", ""),
    );

    for (rest, should_work) in [
        ("todo?require_auth=scram-sha-256", false),
        ("todo?require_auth=!password", false),
        ("todo?require_auth=md5,password", true),
        ("postgres?require_auth=scram-sha-256", true),
        ("postgres?require_auth=!password,!none", true),
        ("postgres?require_auth=none", false),
        ("template1?require_auth=scram-sha-256", false),
        ("template1?require_auth=!none", false),
        ("template1?require_auth=!md5", true),
        ("template1?require_auth=none", true),
        ("postgres?channel_binding=require", true),
        ("postgres?channel_binding=require&sslmode=disable", false),
        ("todo?channel_binding=require", false),
        (
            "todo?sslmode=require&ssl_min_protocol_version=TLSv1.3",
            false,
        ),
        (
            "todo?sslmode=require&ssl_min_protocol_version=TLSv1.2",
            true,
        ),
        ("todo?sslmode=require&sslnegotiation=direct", true),
        ("todo?sslmode=require&sslsni=0&gssencmode=disable", true),
    ] {
        let url = format!("postgres://app:{SECRET}@{}/{rest}", server.address());
        psql.compare(rest, should_work, &url, ("SELECT 1", ""));
    }
}

fn poolers(psql: &mut Psql) {
    let mut primary = Postgres::new().access(BY_TRUST);
    let bouncer = PgBouncer::before(&primary);
    {
        // It takes connections and never answers, as a host that has gone does.
        let _gone = TcpListener::bind(primary.address()).unwrap();
        psql.compare(
            "PgBouncer with a dead backend",
            false,
            &bouncer.url(),
            ("SELECT 1", ""),
        );
    }
    primary.start();
    primary.sql(TABLE);
    waitfor(&format!("postgres {}", bouncer.url()))
        .run()
        .exits(0);
    psql.compare("PgBouncer", true, &bouncer.url(), WRITE);
    let console = bouncer.url().replace("/todo", "/pgbouncer");
    assert!(
        tool("psql")
            .args(["-Xw", "-d", &console, "-c", "PAUSE"])
            .output()
            .unwrap()
            .status
            .success()
    );
    psql.compare("PgBouncer, paused", false, &bouncer.url(), ("SELECT 1", ""));

    // It does not follow the primary, so only the primary has the table.
    let standby = Postgres::new().access(BY_TRUST).standby().started();
    let pgpool = Pgpool::before(&primary, &standby);
    let url = format!("postgres://app@127.0.0.1:{}/todo", pgpool.port);
    psql.compare(
        "Pgpool reads from the standby",
        true,
        &url,
        (
            "SELECT 1 / current_setting('transaction_read_only')::bool::int",
            "--login",
        ),
    );
    psql.compare("Pgpool", true, &url, (WRITE.0, "--writable"));
    psql.compare("Pgpool, with a table", true, &url, WRITE);
    psql.compare(
        "Pgpool, by target_session_attrs",
        true,
        &format!("{url}?target_session_attrs=read-write"),
        (WRITE.0, ""),
    );
    primary.sql("ALTER ROLE postgres SET default_transaction_read_only = on");
    psql.compare(
        "Pgpool, read-only",
        false,
        &url.replace("app@", "postgres@"),
        (WRITE.0, "--writable"),
    );
}
