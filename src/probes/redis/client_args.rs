//! The flags of redis-cli that are only there for pasted calls.

use super::redis_cli::CHECKS;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::Holds;
use crate::probes::shared::client::is_command;
use crate::probes::shared::database::Sources;

const DEFAULT_HOST: &str = "127.0.0.1";
/// The commands that are found in wait loops, and that could not be the name of a server.
const COMMANDS: [&str; 10] = [
    "ping", "auth", "dbsize", "eval", "exists", "get", "incr", "info", "role", "set",
];

/// The flags with which redis-cli names a server, a user and a database.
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
        hide_short_help = true,
        add = Holds::Address
    )]
    uri: Option<Source>,

    /// The user to log in as
    #[arg(long, hide_short_help = true, add = Holds::User)]
    user: Option<Source>,

    /// The database's number
    #[arg(short = 'n', long, value_name = "NUMBER", hide_short_help = true)]
    db: Option<u32>,
}

impl RedisCliArgs {
    /// The servers to wait for. `words` are the arguments that are not options. They are the
    /// targets, unless the call is redis-cli's: then they are its command, and the flags name the
    /// server.
    pub fn targets(&self, words: &[Source]) -> Result<Vec<Source>, Invalid> {
        let server = self.server();
        let has_client_flag = self.port.is_some() || self.user.is_some() || self.db.is_some();
        let has_no_target = words.first().is_none_or(|word| is_command(word, &COMMANDS));
        let is_pasted_call = server.is_some() || (has_client_flag && has_no_target);
        if !is_pasted_call {
            return Ok(words.to_vec());
        }
        if words.len() > 1 || !words.iter().all(|word| is_command(word, &["ping"])) {
            let message = "the only redis-cli command that is supported is ping";
            return Err(Invalid::new(message).hint(CHECKS));
        }
        Ok(vec![server.unwrap_or(Source::Text(DEFAULT_HOST.into()))])
    }

    /// The server that the flags name. A socket wins over a host or a URL.
    fn server(&self) -> Option<Source> {
        match &self.socket {
            Some(path) => Some(Source::Text(path.clone())),
            None => self.host.clone().or(self.uri.clone()),
        }
    }

    /// What the flags lay over a target's URL.
    pub fn sources(&self, password: Option<Source>) -> Sources {
        Sources {
            connection: None,
            host: None,
            port: self.port.clone(),
            user: self.user.clone(),
            database: self.db.map(|number| Source::Text(number.to_string())),
            password,
        }
    }
}
