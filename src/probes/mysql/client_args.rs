//! The flags of mysql and mysqladmin that are only there for pasted calls.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::dsn::Dsn;
use crate::inputs::{Inputs, WeakensGate};
use crate::probes::shared::database::is_bare_word;

/// The value of `--protocol`.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Protocol {
    Tcp,
    Socket,
}

/// The flags with which mysql chooses a socket and sets up TLS.
#[derive(clap::Args)]
#[command(next_help_heading = "As in mysql")]
pub struct MysqlClientArgs {
    /// The socket to use, if the host is localhost or is not given
    #[arg(short = 'S', long, value_name = "PATH", hide_short_help = true)]
    socket: Option<String>,

    /// How to reach localhost
    #[arg(long, ignore_case = true, hide_short_help = true)]
    protocol: Option<Protocol>,

    /// DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY
    #[arg(long, value_name = "MODE", hide_short_help = true)]
    ssl_mode: Option<String>,

    /// Require TLS
    #[arg(
        long,
        value_name = "BOOLEAN",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "1",
        hide_short_help = true
    )]
    ssl: Option<String>,

    /// Use no TLS
    #[arg(
        long,
        alias = "disable-ssl",
        conflicts_with_all = ["ssl", "ssl_mode"],
        hide_short_help = true,
        add = WeakensGate
    )]
    skip_ssl: bool,

    /// Check the server's certificate, and the name in it
    #[arg(
        long,
        value_name = "BOOLEAN",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "1",
        hide_short_help = true
    )]
    ssl_verify_server_cert: Option<String>,

    /// The CA; without --ssl-mode, it means VERIFY_CA
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    ssl_ca: Option<String>,

    /// A client certificate
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    ssl_cert: Option<String>,

    /// The client certificate's key
    #[arg(long, value_name = "FILE", hide_short_help = true)]
    ssl_key: Option<String>,

    /// The versions of TLS to offer
    #[arg(long, value_name = "LIST", hide_short_help = true)]
    tls_version: Option<String>,
}

impl MysqlClientArgs {
    /// Whether these flags say where the server is, so that the call needs no target.
    pub fn names_server(&self) -> bool {
        self.socket.is_some() || self.protocol.is_some()
    }

    /// Refuses `-S PATH todo`. To mysql that word is a database, but here it would be a host.
    pub fn check_no_host_beside_socket(&self, targets: &[Source]) -> Result<(), Invalid> {
        let is_other_host = |target: &Source| match target {
            Source::Text(word) => word != "localhost" && is_bare_word(word),
            _ => false,
        };
        if self.socket.is_some() && targets.iter().any(is_other_host) {
            let message = "the host is given twice, as --socket and as the target";
            return Err(Invalid::new(message).hint("a database's name goes after -D"));
        }
        Ok(())
    }

    /// Writes the flags about TLS into `dsn`, where each is also a parameter.
    pub fn override_tls(&self, dsn: &mut Dsn) {
        let mode = self
            .ssl_mode
            .as_deref()
            .or(self.skip_ssl.then_some("disabled"));
        let verifies_ca = self.ssl_ca.is_some() && mode.is_none();
        let mut set = |key, value: Option<&str>| {
            if let Some(value) = value {
                dsn.set_override(key, value.into());
            }
        };
        set("sslmode", mode);
        set("ssl", self.ssl.as_deref());
        set("sslverifycert", verifies_ca.then_some("1"));
        set(
            "sslverifyservercert",
            self.ssl_verify_server_cert.as_deref(),
        );
        set("sslca", self.ssl_ca.as_deref());
        set("sslcert", self.ssl_cert.as_deref());
        set("sslkey", self.ssl_key.as_deref());
        set("tlsversion", self.tls_version.as_deref());
    }

    /// The socket that takes the place of the string's host, if any. As in mysql, one can stand
    /// only for localhost.
    pub fn socket(&self, dsn: &Dsn, inputs: &Inputs) -> Result<Option<String>, Invalid> {
        if self.protocol == Some(Protocol::Tcp) {
            return Ok(None);
        }
        let wants_socket = self.protocol == Some(Protocol::Socket);
        if dsn.hosts.iter().any(|host| host != "localhost") {
            let are_all_sockets = dsn.hosts.iter().all(|host| host.starts_with('/'));
            if wants_socket && !are_all_sockets {
                return Err(Invalid::new("--protocol=socket goes only with localhost"));
            }
            return Ok(None);
        }
        let is_unspecified = dsn.hosts.is_empty() && dsn.ports.is_empty();
        let from_variable = inputs
            .variable("MYSQL_UNIX_PORT")
            .filter(|_| wants_socket || is_unspecified);
        match self.socket.clone().or(from_variable) {
            Some(path) if !path.starts_with('/') => {
                Err(Invalid::new("the socket's path must start with /"))
            }
            None if wants_socket => Err(Invalid::new("--protocol=socket needs --socket")),
            path => Ok(path),
        }
    }
}
