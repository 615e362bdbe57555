//! The flags of redis-cli that are only there for pasted calls.

use std::ffi::OsString;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::dsn::{Dsn, check_name};
use crate::inputs::Inputs;
use crate::probes::shared::database::filled;
use crate::probes::shared::{ClientFlags, pasted};

const CHECKS: &str = "the checks are --exists, --role, --cluster and --module";
/// Those that are found in wait loops, and that could not be the name of a server.
const COMMANDS: [&str; 10] = [
    "ping", "auth", "dbsize", "eval", "exists", "get", "incr", "info", "role", "set",
];

pub const FLAGS: ClientFlags = ClientFlags {
    client: "redis-cli",
    ignored: &[
        "--no-auth-warning",
        "-e",
        "-c",
        "-2",
        "--raw",
        "--no-raw",
        "--csv",
        "--name NAME",
    ],
    refused: &[
        ("--askpass", "there is no prompt; give --password env:NAME"),
        ("-r -i", "give --stable-for and --interval"),
        ("-3 --json", "the gate speaks RESP2; leave it out"),
        (
            "-4 -6",
            "every address of the host is tried; to choose one, give it as the host",
        ),
        ("--cacertdir", "give the CA as one file, with --cacert"),
        (
            "--tls-ciphers --tls-ciphersuites",
            "it cannot be checked; leave it out",
        ),
        ("-x --eval --scan --pipe", CHECKS),
    ],
};

#[derive(clap::Args)]
#[command(next_help_heading = "As in redis-cli")]
pub struct RedisCliArgs {
    /// The server's host, in place of a target; also -h
    #[arg(long, hide_short_help = true)]
    host: Option<Source>,

    /// The server's port
    #[arg(short, long, hide_short_help = true)]
    port: Option<Source>,

    /// The server's socket, in place of a target or a host
    #[arg(short, long, value_name = "PATH", hide_short_help = true)]
    socket: Option<String>,

    /// The server's URL, in place of a target
    #[arg(
        short = 'u',
        long,
        value_name = "URL",
        conflicts_with = "host",
        hide_short_help = true
    )]
    uri: Option<Source>,

    /// The user to log in as
    #[arg(long, hide_short_help = true)]
    user: Option<Source>,

    /// The database's number
    #[arg(short = 'n', long, value_name = "NUMBER", hide_short_help = true)]
    db: Option<u32>,
}

impl RedisCliArgs {
    /// `words` are the arguments that are not options: targets, or else redis-cli's command.
    pub fn targets(&self, words: &[Source]) -> Result<Vec<Source>, Invalid> {
        let server = self
            .socket
            .clone()
            .map(Source::Text)
            .or(self.host.clone())
            .or(self.uri.clone());
        let is_pasted = self.port.is_some() || self.user.is_some() || self.db.is_some();
        let has_command = is_pasted
            && words
                .first()
                .is_none_or(|word| pasted::is_command(word, &COMMANDS));
        if server.is_none() && !has_command {
            return Ok(words.to_vec());
        }
        if words.len() > 1 || !words.iter().all(|word| pasted::is_command(word, &["ping"])) {
            return Err(
                Invalid::new("the only redis-cli command that is supported is ping").hint(CHECKS),
            );
        }
        Ok(vec![server.unwrap_or(Source::Text("127.0.0.1".into()))])
    }

    pub fn read(&self, inputs: &Inputs) -> Result<Overrides, Invalid> {
        Ok(Overrides {
            port: inputs.read_option(&self.port)?,
            user: inputs.read_option(&self.user)?,
            db: self.db,
        })
    }

    pub fn placeholder(&self, inputs: &Inputs) -> Option<String> {
        self.port
            .as_ref()
            .filter(|port| !inputs.knows(port))
            .map(Source::placeholder)
    }
}

/// What the flags say, which beats the URL.
pub struct Overrides {
    port: Option<String>,
    user: Option<String>,
    db: Option<u32>,
}

impl Overrides {
    pub fn lay_over(self, dsn: &mut Dsn) -> Result<(), Invalid> {
        if let Some(port) = self.port {
            dsn.set_ports(filled(&port, "--port")?)
                .map_err(|problem| problem.about("--port"))?;
        }
        if let Some(user) = self.user {
            check_name(&user, "the user")?;
            dsn.user = Some(filled(&user, "the user")?.into());
        }
        if let Some(number) = self.db {
            dsn.database = Some(number.to_string());
        }
        Ok(())
    }
}

/// `-h` by itself asks for help.
pub fn respell(words: Vec<OsString>) -> Vec<OsString> {
    pasted::respell_flags(words, &["-c", "-e"], |flag, next| {
        match flag.strip_prefix("-h")? {
            "" => (!next.is_empty() && !next.starts_with('-')).then(|| "--host".into()),
            host => Some(format!("--host={}", host.trim_start_matches('='))),
        }
    })
}
