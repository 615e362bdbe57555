//! PostgreSQL and PgBouncer. The user `app`, with the password `SECRET`, owns the database `todo`.

use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

use super::SECRET;
use super::certificates::pem;
use super::process::{Server, free_port, scratch_dir, stdout_of, tool, unprivileged, write};

pub const BY_PASSWORD: &str = "host all all all scram-sha-256";
pub const BY_TRUST: &str = "host all all all trust";
pub const ONLY_WITH_TLS: &str = "hostssl all all all scram-sha-256";

static TEMPLATE: LazyLock<TempDir> = LazyLock::new(|| {
    let dir = scratch_dir();
    let data = dir.path().join("data");
    stdout_of(
        unprivileged("initdb")
            .args([
                "--no-sync",
                "-U",
                "postgres",
                "-E",
                "UTF8",
                "--no-locale",
                "--wal-segsize=1",
            ])
            .arg(&data),
    );
    let sql =
        format!("CREATE ROLE app LOGIN PASSWORD '{SECRET}'\nCREATE DATABASE todo OWNER app\n");
    let script = std::fs::File::open(write(&dir, "setup.sql", sql)).unwrap();
    stdout_of(
        unprivileged("postgres")
            .args(["--single", "-F", "-D"])
            .arg(&data)
            .arg("postgres")
            .stdin(script),
    );
    dir
});

pub struct Postgres {
    server: Option<Server>,
    pub port: u16,
    /// Holds the socket.
    pub dir: TempDir,
    settings: Vec<String>,
}

/// For tests that only read, or make things under names of their own.
pub fn shared() -> &'static Postgres {
    static SHARED: LazyLock<Postgres> = LazyLock::new(|| Postgres::new().started());
    &SHARED
}

impl Postgres {
    /// Not started yet.
    pub fn new() -> Self {
        let dir = scratch_dir();
        stdout_of(
            unprivileged("cp")
                .arg("-a")
                .arg(TEMPLATE.path().join("data"))
                .arg(dir.path()),
        );
        Self {
            server: None,
            port: free_port(),
            dir,
            settings: Vec::new(),
        }
        .access(BY_PASSWORD)
    }

    /// The lines of pg_hba.conf for TCP.
    pub fn access(self, rules: &str) -> Self {
        write(
            self.data(),
            "pg_hba.conf",
            format!("local all all trust\n{rules}\n"),
        );
        self
    }

    pub fn set(mut self, setting: &str) -> Self {
        self.settings.push(format!("--{setting}"));
        self
    }

    pub fn certificate(self, name: &str) -> Self {
        stdout_of(
            unprivileged("install")
                .args(["-m", "600", &pem(&format!("{name}.key"))])
                .arg(self.data().join("server.key")),
        );
        self.set("ssl=on")
            .set(&format!("ssl_cert_file={}", pem(&format!("{name}.crt"))))
            .set(&format!("ssl_ca_file={}", pem("ca.crt")))
    }

    pub fn standby(self) -> Self {
        write(self.data(), "standby.signal", "");
        self
    }

    pub fn started(mut self) -> Self {
        self.start();
        self
    }

    /// Returns once it accepts connections, or is a standby that never will.
    pub fn start(&mut self) {
        let pid_file = self.data().join("postmaster.pid");
        let _ = std::fs::remove_file(&pid_file);
        let _ = std::fs::remove_file(self.dir.path().join(format!(".s.PGSQL.{}.lock", self.port)));
        let mut command = unprivileged("postgres");
        command
            .arg("-D")
            .arg(self.data())
            .arg("-k")
            .arg(self.dir.path())
            .args(["-F", "-h", "127.0.0.1", "-p", &self.port.to_string()]);
        command
            .args(["--shared_buffers=8MB", "--dynamic_shared_memory_type=mmap"])
            .args(&self.settings);
        let is_up = || {
            std::fs::read_to_string(&pid_file)
                .is_ok_and(|text| text.contains("\nready") || text.contains("\nstandby"))
        };
        self.server = Some(Server::start(&mut command, &self.dir.path().join("log")).until(is_up));
    }

    /// With SIGKILL, so it comes back through recovery.
    pub fn restart(&mut self) {
        self.server = None;
        self.start();
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("postgres://app:{SECRET}@{}/todo", self.address())
    }

    /// As the superuser, in `todo`.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> String {
        let mut psql = tool("psql");
        psql.env_clear().arg("-h").arg(self.dir.path()).args([
            "-p",
            &self.port.to_string(),
            "-U",
            "postgres",
            "-d",
            "todo",
        ]);
        stdout_of(psql.args(["-XqAt", "-c", statement]))
            .trim()
            .to_owned()
    }

    fn data(&self) -> PathBuf {
        self.dir.path().join("data")
    }
}

impl Drop for Postgres {
    /// A killed server would leave its System V memory behind.
    fn drop(&mut self) {
        if let Some(server) = &self.server {
            unsafe { libc::kill(server.pid() as i32, libc::SIGQUIT) };
            super::process::eventually("PostgreSQL to stop", || {
                !self.data().join("postmaster.pid").exists()
            });
        }
    }
}

/// In transaction mode, with a single server connection.
pub struct PgBouncer {
    _server: Server,
    _dir: TempDir,
    pub port: u16,
}

impl PgBouncer {
    pub fn before(postgres: &Postgres) -> Self {
        let (dir, port) = (scratch_dir(), free_port());
        let users = write(&dir, "users", format!("\"app\" \"{SECRET}\"\n"));
        let config = format!(
            "[databases]\ntodo = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {users}\npool_mode = transaction\n\
             admin_users = app\ndefault_pool_size = 1\nserver_login_retry = 0.2\n",
            postgres.port
        );
        let server = Server::start(
            unprivileged("pgbouncer").arg(write(&dir, "pgbouncer.ini", config)),
            &dir.path().join("log"),
        );
        Self {
            _server: server.until_listening(port),
            _dir: dir,
            port,
        }
    }

    pub fn url(&self) -> String {
        format!("postgres://app:{SECRET}@127.0.0.1:{}/todo", self.port)
    }
}
