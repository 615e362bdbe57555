//! One command at a time, and what its errors mean.

use redis::{Cmd, Value};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::base::quote::{excerpt, quote};
use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, classify, closed, send};

pub struct RedisClient {
    stream: BufReader<Connection>,
    pub has_answered: bool,
}

/// An error that the server sent, such as `LOADING Redis is loading`.
pub struct Refusal(String);

impl RedisClient {
    pub fn new(connection: Connection) -> Self {
        Self {
            stream: BufReader::new(connection),
            has_answered: false,
        }
    }

    /// A refusal is a verdict.
    pub async fn require(&mut self, command: &Cmd) -> Result<String, Verdict> {
        self.ask(command)
            .await?
            .map_err(|refusal| refusal.verdict())
    }

    /// The reply as text. The outer error is the connection's.
    pub async fn ask(&mut self, command: &Cmd) -> Result<Result<String, Refusal>, Verdict> {
        send(&mut self.stream, &command.get_packed_command()).await?;
        let frame = self.read_frame().await?;
        self.has_answered = true;
        if let Some(words) = frame.strip_prefix(b"-") {
            return Ok(Err(Refusal(
                String::from_utf8_lossy(words).trim_end().into(),
            )));
        }
        let reply = redis::parse_redis_value(&frame).map_err(|_| unexpected(&frame))?;
        Ok(Ok(match reply {
            Value::Int(number) => number.to_string(),
            other => redis::from_redis_value(other).map_err(|_| unexpected(&frame))?,
        }))
    }

    /// No command here is answered with an array, which takes many times its size once it is parsed.
    async fn read_frame(&mut self) -> Result<Vec<u8>, Verdict> {
        let mut frame = Vec::new();
        match self
            .stream
            .fill_buf()
            .await
            .map_err(|error| classify(&error))?
        {
            [] => return Err(closed()),
            [b'+' | b'-' | b':' | b'$', ..] => {}
            other => return Err(unexpected(other)),
        }
        self.stream
            .read_until(b'\n', &mut frame)
            .await
            .map_err(|error| classify(&error))?;
        let length = frame
            .strip_prefix(b"$")
            .and_then(|rest| str::from_utf8(rest).ok()?.trim().parse::<u32>().ok());
        let rest = length.map_or(0, |length| u64::from(length) + 2);
        let read = (&mut self.stream)
            .take(rest)
            .read_to_end(&mut frame)
            .await
            .map_err(|error| classify(&error))?;
        if (read as u64) < rest || !frame.ends_with(b"\n") {
            return Err(closed());
        }
        Ok(frame)
    }
}

fn unexpected(answer: &[u8]) -> Verdict {
    Verdict::not_yet(
        Reason::Protocol,
        format!("unexpected answer: {}", excerpt(answer)),
    )
}

impl Refusal {
    pub fn code(&self) -> &str {
        self.0.split(' ').next().unwrap_or_default()
    }

    /// The answer to `AUTH` of a server that has no password, since Redis 6 and before it.
    pub fn has_no_password(&self) -> bool {
        self.0.contains("without any password configured") || self.0.contains("no password is set")
    }

    /// Whether the user may run the command, but not on that key.
    pub fn is_about_key(&self) -> bool {
        self.code() == "NOPERM" && self.0.contains(" to access ")
    }

    /// Whether this user or this server lacks the command, which says nothing of the server's state.
    pub fn is_unavailable(&self) -> bool {
        // A proxy's own refusal, such as "unsupported command", has no code in capitals.
        ["NOPERM", "ERR"].contains(&self.code()) || self.code().contains(char::is_lowercase)
    }

    pub fn verdict(&self) -> Verdict {
        let words = quote(&self.0);
        match self.code() {
            "LOADING" => Verdict::not_yet(Reason::Starting, "it is loading its data (LOADING)"),
            "NOAUTH" => Verdict::misconfigured(
                Reason::Auth,
                "the server wants a password, and none was given",
            )
            .hint("give --password env:NAME"),
            "WRONGPASS" => Verdict::misconfigured(Reason::Auth, "password rejected (WRONGPASS)")
                .hint("check the password and the user"),
            "NOPERM" | "DENIED" => Verdict::misconfigured(Reason::Forbidden, words),
            "MOVED" => Verdict::misconfigured(Reason::Redirect, words)
                .hint("the key is on another node of the cluster"),
            "READONLY" | "NOREPLICAS" | "OOM" | "MISCONF" => {
                Verdict::not_yet(Reason::ReadOnly, words)
            }
            "ERR" if self.0.contains("password") => Verdict::misconfigured(Reason::Auth, words),
            "ERR" if words.contains("max number of clients") => {
                Verdict::not_yet(Reason::Throttled, words)
            }
            "ERR" => Verdict::misconfigured(Reason::Config, words),
            _ => Verdict::not_yet(Reason::Starting, words),
        }
    }
}
