//! The flags of redis-cli that are only there for pasted calls.

use super::redis_cli::CHECKS;
use crate::base::invalid::Invalid;
use crate::base::source::Source;

use crate::inputs::Holds;
use crate::probes::shared::client::is_command;
use crate::probes::shared::database::Sources;

/// Those that are found in wait loops, and that could not be the name of a server.
const COMMANDS: [&str; 10] = [
    "ping", "auth", "dbsize", "eval", "exists", "get", "incr", "info", "role", "set",
];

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
        hide_short_help = true, add = Holds::Address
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
    /// `words` are the arguments that are not options: targets, or else redis-cli's command.
    pub fn targets(&self, words: &[Source]) -> Result<Vec<Source>, Invalid> {
        let server = self
            .socket
            .clone()
            .map(Source::Text)
            .or(self.host.clone())
            .or(self.uri.clone());
        let is_pasted = self.port.is_some() || self.user.is_some() || self.db.is_some();
        let has_command = is_pasted && words.first().is_none_or(|word| is_command(word, &COMMANDS));
        if server.is_none() && !has_command {
            return Ok(words.to_vec());
        }
        if words.len() > 1 || !words.iter().all(|word| is_command(word, &["ping"])) {
            return Err(
                Invalid::new("the only redis-cli command that is supported is ping").hint(CHECKS),
            );
        }
        Ok(vec![server.unwrap_or(Source::Text("127.0.0.1".into()))])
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
