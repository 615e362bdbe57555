//! One command at a time, and what its errors mean.

use redis::{Cmd, Value};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::base::quote::{excerpt, quote};
use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, classify, closed, send};

// The first byte of a reply says what it is.
const SIMPLE_STRING: u8 = b'+';
const ERROR: u8 = b'-';
const INTEGER: u8 = b':';
const BULK_STRING: u8 = b'$';
const LINE_END_BYTES: u64 = 2;

/// A connection that sends one command and reads its reply before the next.
pub struct RedisClient {
    stream: BufReader<Connection>,
    /// The server has sent at least one reply.
    pub has_answered: bool,
}

/// An error that the server sent, such as `LOADING Redis is loading`.
pub struct ErrorReply {
    text: String,
}

impl RedisClient {
    pub fn new(connection: Connection) -> Self {
        Self {
            stream: BufReader::new(connection),
            has_answered: false,
        }
    }

    /// Runs a command that must succeed: an error reply becomes a verdict.
    pub async fn require(&mut self, command: &Cmd) -> Result<String, Verdict> {
        let reply = self.ask(command).await?;
        reply.map_err(|error| error.verdict())
    }

    /// Runs a command, and gives its reply as text. The outer error is the connection's, and the
    /// inner one is the server's.
    pub async fn ask(&mut self, command: &Cmd) -> Result<Result<String, ErrorReply>, Verdict> {
        send(&mut self.stream, &command.get_packed_command()).await?;
        let frame = self.read_frame().await?;
        self.has_answered = true;
        if let [ERROR, text @ ..] = frame.as_slice() {
            let text = String::from_utf8_lossy(text).trim_end().into();
            return Ok(Err(ErrorReply { text }));
        }
        let text = reply_text(&frame).ok_or_else(|| unexpected(&frame))?;
        Ok(Ok(text))
    }

    /// Reads the bytes of one reply. An array is refused: no command here is answered with one, and
    /// it would take many times its size once it is parsed.
    async fn read_frame(&mut self) -> Result<Vec<u8>, Verdict> {
        let start = self.stream.fill_buf().await;
        match start.map_err(|error| classify(&error))? {
            [] => return Err(closed()),
            [SIMPLE_STRING | ERROR | INTEGER | BULK_STRING, ..] => {}
            other => return Err(unexpected(other)),
        }
        let mut frame = Vec::new();
        self.stream
            .read_until(b'\n', &mut frame)
            .await
            .map_err(|error| classify(&error))?;
        let expected = match bulk_string_length(&frame) {
            Some(length) => u64::from(length) + LINE_END_BYTES,
            None => 0,
        };
        let received = (&mut self.stream)
            .take(expected)
            .read_to_end(&mut frame)
            .await
            .map_err(|error| classify(&error))?;
        if (received as u64) < expected || !frame.ends_with(b"\n") {
            return Err(closed());
        }
        Ok(frame)
    }
}

/// The length in a first line such as `$5`. The null string, `$-1`, has none.
fn bulk_string_length(first_line: &[u8]) -> Option<u32> {
    let digits = first_line.strip_prefix(&[BULK_STRING])?;
    str::from_utf8(digits).ok()?.trim().parse().ok()
}

fn reply_text(frame: &[u8]) -> Option<String> {
    match redis::parse_redis_value(frame).ok()? {
        Value::Int(number) => Some(number.to_string()),
        other => redis::from_redis_value(other).ok(),
    }
}

fn unexpected(answer: &[u8]) -> Verdict {
    Verdict::not_yet(
        Reason::Protocol,
        format!("unexpected answer: {}", excerpt(answer)),
    )
}

impl ErrorReply {
    /// The first word, which names the kind of error.
    pub fn code(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// Whether this answers `AUTH` on a server that has no password. Redis 6 changed the wording.
    pub fn has_no_password(&self) -> bool {
        self.text.contains("without any password configured")
            || self.text.contains("no password is set")
    }

    /// Whether the user may run the command, but not on that key.
    pub fn is_about_key(&self) -> bool {
        self.code() == "NOPERM" && self.text.contains(" to access ")
    }

    /// Whether this user or this server lacks the command. That says nothing of the server's state.
    pub fn is_command_unavailable(&self) -> bool {
        // A proxy's own refusal, such as "unsupported command", has no code in capitals.
        ["NOPERM", "ERR"].contains(&self.code()) || self.code().contains(char::is_lowercase)
    }

    pub fn verdict(&self) -> Verdict {
        let message = quote(&self.text);
        match self.code() {
            "LOADING" => Verdict::not_yet(Reason::Starting, "it is loading its data (LOADING)"),
            "NOAUTH" => Verdict::misconfigured(
                Reason::Auth,
                "the server wants a password, and none was given",
            )
            .hint("give --password env:NAME"),
            "WRONGPASS" => Verdict::misconfigured(Reason::Auth, "password rejected (WRONGPASS)")
                .hint("check the password and the user"),
            "NOPERM" | "DENIED" => Verdict::misconfigured(Reason::Forbidden, message),
            "MOVED" => Verdict::misconfigured(Reason::Redirect, message)
                .hint("the key is on another node of the cluster"),
            "READONLY" | "NOREPLICAS" | "OOM" | "MISCONF" => {
                Verdict::not_yet(Reason::ReadOnly, message)
            }
            "ERR" if self.text.contains("password") => {
                Verdict::misconfigured(Reason::Auth, message)
            }
            "ERR" if message.contains("max number of clients") => {
                Verdict::not_yet(Reason::Throttled, message)
            }
            "ERR" => Verdict::misconfigured(Reason::Config, message),
            _ => Verdict::not_yet(Reason::Starting, message),
        }
    }
}
