//! MySQL and MariaDB. The user `app`, with the password `SECRET`, may use the database `todo`.

use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::SECRET;
use super::certificates::pem;
use super::process::{Server, free_port, scratch_dir, stdout_of, tool, write};

pub struct Mysql {
    _server: Server,
    pub port: u16,
    pub dir: TempDir,
}

/// With TLS, by the certificate `server`.
pub fn mysql() -> &'static Mysql {
    static SHARED: LazyLock<Mysql> = LazyLock::new(Mysql::own_mysql);
    &SHARED
}

/// Without TLS.
pub fn mariadb() -> &'static Mysql {
    static SHARED: LazyLock<Mysql> = LazyLock::new(Mysql::own_mariadb);
    &SHARED
}

fn server(program: &str, dir: &TempDir) -> Command {
    let mut command = tool(program);
    // A server that starts deletes the temporary tables that it finds, even those of another.
    command.env("TMPDIR", dir.path());
    command
        .arg("--no-defaults")
        .arg(format!("--datadir={}/data", dir.path().display()));
    command
        .args(super::process::is_root().then_some("--user=root"))
        .args(["--innodb-buffer-pool-size=16M", "--innodb-doublewrite=0"]);
    command
}

impl Mysql {
    pub fn own_mysql() -> Self {
        let dir = scratch_dir();
        stdout_of(
            server("mysqld", &dir).args(["--initialize-insecure", "--innodb-redo-log-capacity=8M"]),
        );
        let mut command = server("mysqld", &dir);
        command.args([
            "--mysqlx=off",
            "--skip-log-bin",
            "--innodb-redo-log-capacity=8M",
        ]);
        command.args([
            format!("--ssl-cert={}", pem("server.crt")),
            format!("--ssl-key={}", pem("server.key")),
            format!("--ssl-ca={}", pem("ca.crt")),
        ]);
        Self::start(command, dir)
    }

    /// MariaDB as the only node of a Galera cluster.
    pub fn galera() -> Self {
        let (group, transfer) = (free_port(), free_port());
        Self::own_mariadb_with(&[
            "--wsrep-on=ON".into(),
            format!(
                "--wsrep-provider={}",
                super::process::debian_file("usr/lib/galera/libgalera_smm.so")
            ),
            "--wsrep-cluster-address=gcomm://".into(),
            "--wsrep-node-address=127.0.0.1".into(),
            "--binlog-format=ROW".into(),
            format!(
                "--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{group};\
                 ist.recv_addr=127.0.0.1:{transfer};gcache.size=4M"
            ),
        ])
    }

    pub fn own_mariadb() -> Self {
        Self::own_mariadb_with(&[])
    }

    pub fn own_mariadb_with(options: &[String]) -> Self {
        let dir = scratch_dir();
        let mut install = server("mariadb-install-db", &dir);
        stdout_of(install.args([
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
            "--skip-name-resolve",
            "--innodb-log-file-size=4M",
        ]));
        let mut command = server("mariadbd", &dir);
        command.arg("--innodb-log-file-size=4M").args(options);
        Self::start(command, dir)
    }

    fn start(mut command: Command, dir: TempDir) -> Self {
        let (port, root) = (free_port(), dir.path().display());
        let setup = format!(
            "CREATE DATABASE todo;\nCREATE USER app IDENTIFIED BY '{SECRET}';\nGRANT ALL ON `todo%`.* TO app;\n"
        );
        command.args([
            format!("--port={port}"),
            format!("--socket={root}/socket"),
            format!("--init-file={}", write(&dir, "setup.sql", setup)),
        ]);
        command.args([
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            "--innodb-flush-log-at-trx-commit=0",
        ]);
        let server = Server::start(&mut command, &dir.path().join("log"));
        Self {
            _server: server.until(|| client(&dir, "SELECT 1").output().unwrap().status.success()),
            port,
            dir,
        }
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("mysql://app:{SECRET}@{}/todo", self.address())
    }

    pub fn status(&self, name: &str) -> String {
        self.sql(&format!("SHOW GLOBAL STATUS LIKE '{name}'"))
            .split('\t')
            .nth(1)
            .unwrap()
            .to_owned()
    }

    /// As root, in `todo`.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> String {
        stdout_of(&mut client(&self.dir, statement))
            .trim()
            .to_owned()
    }
}

fn client(dir: &TempDir, statement: &str) -> Command {
    let mut client = tool("mariadb");
    client
        .args([
            "--no-defaults",
            "--skip-ssl",
            "-uroot",
            "-NB",
            "-Dtodo",
            "-e",
            statement,
            "-S",
        ])
        .arg(dir.path().join("socket"));
    client
}
