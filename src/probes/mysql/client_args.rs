//! The flags of mysql and mysqladmin that are only there for pasted calls.

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::dsn::Dsn;
use crate::inputs::{Inputs, WeakensGate};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Protocol {
    Tcp,
    Socket,
}

#[derive(clap::Args, Clone)]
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
    #[arg(long, value_name = "BOOLEAN", num_args = 0..=1, require_equals = true, default_missing_value = "1", hide_short_help = true)]
    ssl: Option<String>,

    /// Use no TLS
    #[arg(long, alias = "disable-ssl", conflicts_with_all = ["ssl", "ssl_mode"], hide_short_help = true, add = WeakensGate)]
    skip_ssl: bool,

    /// Check the server's certificate, and the name in it
    #[arg(long, value_name = "BOOLEAN", num_args = 0..=1, require_equals = true, default_missing_value = "1", hide_short_help = true)]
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
    pub fn names_server(&self) -> bool {
        self.socket.is_some() || self.protocol.is_some()
    }

    /// To mysql, the word in `-S PATH todo` is a database.
    pub fn check_no_host_beside_socket(&self, targets: &[Source]) -> Result<(), Invalid> {
        let is_bare = |target: &Source| matches!(target, Source::Text(word) if word != "localhost" && !word.contains([':', '/', '=']));
        if self.socket.is_some() && targets.iter().any(is_bare) {
            return Err(
                Invalid::new("the host is given twice, as --socket and as the target")
                    .hint("a database's name goes after -D"),
            );
        }
        Ok(())
    }

    /// The flags about TLS are also parameters of a connection string.
    pub fn override_tls(&self, dsn: &mut Dsn) {
        let verifies_ca = self.ssl_ca.is_some() && self.ssl_mode.is_none() && !self.skip_ssl;
        for (key, value) in [
            (
                "sslmode",
                self.ssl_mode
                    .as_deref()
                    .or(self.skip_ssl.then_some("disabled")),
            ),
            ("ssl", self.ssl.as_deref()),
            ("sslverifycert", verifies_ca.then_some("1")),
            (
                "sslverifyservercert",
                self.ssl_verify_server_cert.as_deref(),
            ),
            ("sslca", self.ssl_ca.as_deref()),
            ("sslcert", self.ssl_cert.as_deref()),
            ("sslkey", self.ssl_key.as_deref()),
            ("tlsversion", self.tls_version.as_deref()),
        ] {
            if let Some(value) = value {
                dsn.set_override(key, value.into());
            }
        }
    }

    /// The socket that takes the place of the string's host, if any.
    pub fn socket(&self, dsn: &Dsn, inputs: &Inputs) -> Result<Option<String>, Invalid> {
        let wants_socket = self.protocol == Some(Protocol::Socket);
        if self.protocol == Some(Protocol::Tcp) || dsn.hosts.iter().any(|host| host != "localhost")
        {
            return if wants_socket && !dsn.hosts.iter().all(|host| host.starts_with('/')) {
                Err(Invalid::new("--protocol=socket goes only with localhost"))
            } else {
                Ok(None)
            };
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
