//! Pgpool-II before a primary and a standby. It sends every read that it may to the standby.

use tempfile::TempDir;

use super::postgres::Postgres;
use super::process::{Server, free_port, scratch_dir, unprivileged, write};

pub struct Pgpool {
    server: Server,
    _dir: TempDir,
    pub port: u16,
}

impl Pgpool {
    /// Both servers must trust connections from loopback.
    pub fn before(primary: &Postgres, standby: &Postgres) -> Self {
        let (dir, port) = (scratch_dir(), free_port());
        let root = dir.path().display();
        let config = format!(
            "backend_clustering_mode = 'streaming_replication'\nlisten_addresses = '127.0.0.1'\nport = {port}\n\
             socket_dir = '{root}'\nunix_socket_directories = '{root}'\npcp_listen_addresses = ''\n\
             pcp_socket_dir = '{root}'\npid_file_name = '{root}/pid'\nlogdir = '{root}'\npool_passwd = ''\n\
             num_init_children = 4\nload_balance_mode = on\nsr_check_user = 'postgres'\nsr_check_period = 0\n\
             enable_shared_relcache = off\n\
             backend_hostname0 = '127.0.0.1'\nbackend_port0 = {}\nbackend_weight0 = 0\n\
             backend_hostname1 = '127.0.0.1'\nbackend_port1 = {}\nbackend_weight1 = 1\n",
            primary.port, standby.port
        );
        let mut command = unprivileged("pgpool");
        command.args([
            "-n",
            "-f",
            &write(&dir, "pgpool.conf", config),
            "-F",
            &write(&dir, "pcp.conf", ""),
        ]);
        let server = Server::start(&mut command, &dir.path().join("log"))
            .until_logged("successfully started");
        Self {
            server,
            _dir: dir,
            port,
        }
    }
}

impl Drop for Pgpool {
    /// A killed one would leave its System V memory behind.
    fn drop(&mut self) {
        unsafe { libc::kill(self.server.pid() as i32, libc::SIGQUIT) };
        super::process::eventually("Pgpool to stop", || self.server.exit_code().is_some());
    }
}
