use super::Judge;
use crate::support::SECRET;
use crate::support::mysql::Mysql;
use crate::support::process::{eventually, tool};
use crate::support::run::waitfor;

const READ: (&str, &str) = ("SELECT count(*) FROM todos", "--table todos");
const WRITE: (&str, &str) = ("INSERT INTO todos VALUES (1)", "--table todos --writable");

struct Client(Judge);

impl Client {
    /// `work` is the application's statement, and the gate's checks for it.
    #[track_caller]
    fn compare(&mut self, state: &str, should_work: bool, server: &Mysql, work: (&str, &str)) {
        self.compare_with(state, should_work, server, work, SECRET);
    }

    #[track_caller]
    fn compare_with(
        &mut self,
        state: &str,
        should_work: bool,
        server: &Mysql,
        work: (&str, &str),
        password: &str,
    ) {
        let login = format!("-h 127.0.0.1 -P {} -u app -D todo", server.port);
        let mut client = tool("mariadb");
        client
            .arg("--no-defaults")
            .args(login.split(' '))
            .args(["-e", work.0])
            .env("MYSQL_PWD", password);
        let works = client.output().unwrap().status.success();
        let gate = waitfor(&format!(
            "--once mysql {login} {} --attempt-timeout 1m",
            work.1
        ));
        self.0.compare(
            state,
            should_work,
            works,
            &gate.env("MYSQL_PWD", password).run(),
        );
    }

    /// In each state the client can read, or not, and can never write.
    fn compare_states(&mut self, server: &Mysql, states: &[(&str, bool, &str, &str)]) {
        for (state, can_read, change, undo) in states {
            server.sql(change);
            self.compare(state, *can_read, server, READ);
            self.compare(state, false, server, WRITE);
            server.sql(undo);
        }
        self.compare("Healthy again", true, server, WRITE);
    }
}

#[test]
fn the_gate_opens_where_mysql_can_work() {
    let mut client = Client(Judge::new("docs/mysql.md", "mysql"));
    let mysql = Mysql::own_mysql();
    common_states(&mut client, &mysql);
    client.compare_states(
        &mysql,
        &[
            (
                "offline_mode",
                false,
                "SET GLOBAL offline_mode = ON",
                "SET GLOBAL offline_mode = OFF",
            ),
            (
                "super_read_only",
                true,
                "SET GLOBAL super_read_only = ON",
                "SET GLOBAL read_only = OFF",
            ),
        ],
    );
    drop(mysql);
    common_states(&mut client, &Mysql::own_mariadb());

    let galera = Mysql::galera();
    eventually("the node to be ready", || {
        galera.status("wsrep_ready") == "ON"
    });
    galera.sql("CREATE TABLE todos (a int)");
    let rejects = (
        "wsrep_reject_queries",
        false,
        "SET GLOBAL wsrep_reject_queries = 'ALL'",
        "SET GLOBAL wsrep_reject_queries = 'NONE'",
    );
    client.compare_states(&galera, &[rejects]);
    galera.sql("SET GLOBAL wsrep_cluster_address = ''");
    eventually("the node to leave its cluster", || {
        galera.status("wsrep_ready") == "OFF"
    });
    for work in [(READ.0, ""), READ, WRITE] {
        client.compare("A Galera node without its cluster", false, &galera, work);
    }
    client.0.agrees_with_docs();
}

fn common_states(client: &mut Client, server: &Mysql) {
    client.compare("No table yet", false, server, READ);
    server.sql("CREATE TABLE todos (a int)");
    client.compare("Healthy", true, server, WRITE);
    client.compare_with("A wrong password", false, server, READ, "wrong");
    client.compare_with(
        "MYSQL_PWD with a line break",
        false,
        server,
        READ,
        &format!("{SECRET}\n"),
    );
    client.compare_with(
        "No password is given, and the server wants one",
        false,
        server,
        (READ.0, ""),
        "",
    );
    let renew = format!("ALTER USER app IDENTIFIED BY '{SECRET}'");
    let grant = "GRANT ALL ON `todo%`.* TO app";
    client.compare_states(
        server,
        &[
            (
                "read_only",
                true,
                "SET GLOBAL read_only = ON",
                "SET GLOBAL read_only = OFF",
            ),
            (
                "Read-only transactions",
                true,
                "SET GLOBAL TRANSACTION READ ONLY",
                "SET GLOBAL TRANSACTION READ WRITE",
            ),
            (
                "A locked account",
                false,
                "ALTER USER app ACCOUNT LOCK",
                "ALTER USER app ACCOUNT UNLOCK",
            ),
            (
                "An expired password",
                false,
                "ALTER USER app PASSWORD EXPIRE",
                &renew,
            ),
            (
                "No right to the database",
                false,
                "REVOKE ALL ON `todo%`.* FROM app",
                grant,
            ),
            (
                "A failing init_connect",
                false,
                "SET GLOBAL init_connect = 'SELEKT'",
                "SET GLOBAL init_connect = ''",
            ),
            (
                "The user may read the table, but not write it",
                true,
                "REVOKE INSERT ON `todo%`.* FROM app",
                grant,
            ),
        ],
    );
    server.sql("ALTER USER app WITH MAX_CONNECTIONS_PER_HOUR 1");
    let _ = waitfor(&format!("--once mysql {}", server.url())).run();
    client.compare("Too many connections", false, server, READ);
    server.sql("ALTER USER app WITH MAX_CONNECTIONS_PER_HOUR 0");
}
