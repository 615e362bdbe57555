//! One attempt: connect, send the request, and look for the expected text in the answer.

use std::cell::Cell;
use std::future::pending;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::time::{Instant, timeout};

use super::escapes::{escape, unescape};
use super::settings::TcpSettings;
use crate::base::quote::excerpt;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;
use crate::net::tls::Tls;
use crate::net::{Connection, classify, send};

const ANSWER_LIMIT: usize = 64 << 10;
/// A server that has been silent for this long, or for half of the attempt, has given its whole
/// answer.
const SILENCE: Duration = Duration::from_secs(1);
/// Reading stops after this share of the time left, so that there is time to say what did arrive.
const READING_SHARE: f64 = 0.95;
/// An attempt that runs out of time before this share of its limit was cut short by the deadline.
const FULL_ATTEMPT_SHARE: f64 = 0.9;

/// The probe of one port or socket.
pub struct Tcp {
    pub settings: Reloaded<TcpSettings>,
    pub tls: Option<Tls>,
    /// The text of `--expect`, with its escapes.
    pub expect: Option<String>,
    /// Whether any attempt so far has found that text.
    pub was_ever_found: Cell<bool>,
}

impl Poller for Tcp {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let started = Instant::now();
        let settings = self.settings.get().await?;
        let mut connection = settings
            .endpoint
            .connect_with(self.tls.as_ref(), &[])
            .await?;
        let request = settings.request.as_deref();
        send(&mut connection, request.unwrap_or_default()).await?;
        let message = match &self.expect {
            Some(expected) => {
                let mut search = TextSearch::new(expected);
                let end = search.run(&mut connection, attempt).await;
                self.judge(&search, end, request, attempt, started).await?;
                format!("answered \"{expected}\"")
            }
            None if self.tls.is_some() => "connected with TLS".into(),
            None => "connected".into(),
        };
        Ok(Ready {
            message,
            warning: settings.warning.clone(),
        })
    }
}

impl Tcp {
    /// Only a whole answer that lacks the text shows that it is absent, which `--invert` waits for.
    async fn judge(
        &self,
        search: &TextSearch<'_>,
        end: SearchEnd,
        request: Option<&[u8]>,
        attempt: Attempt,
        started: Instant,
    ) -> Result<(), Verdict> {
        let is_empty = search.answer.is_empty();
        let not_yet = |suffix| Verdict::not_yet(Reason::Mismatch, search.mismatch(suffix));
        let absent = |suffix| Verdict::absent(Reason::Mismatch, search.mismatch(suffix));
        match end {
            SearchEnd::Found => {
                self.was_ever_found.set(true);
                Ok(())
            }
            SearchEnd::Closed if is_empty => {
                Err(not_yet(" before the server closed the connection"))
            }
            SearchEnd::Closed => Err(absent("")),
            SearchEnd::TooLong => Err(absent(", and it is not in the first 64 KiB")),
            SearchEnd::Failed(verdict) if is_empty => Err(verdict),
            SearchEnd::Failed(_) => Err(not_yet("")),
            SearchEnd::TimedOut => {
                let was_cut_short = started.elapsed() < attempt.limit.mul_f64(FULL_ATTEMPT_SHARE);
                if was_cut_short && (is_empty || self.was_ever_found.get()) {
                    // Give no verdict, so that the one from an earlier, full attempt stands.
                    return pending().await;
                }
                if is_empty {
                    let hint = silence_hint(request).map(Into::into);
                    Err(Verdict {
                        hint,
                        ..not_yet("")
                    })
                } else if search.seems_complete(attempt) {
                    Err(absent(""))
                } else {
                    Err(not_yet(""))
                }
            }
        }
    }
}

/// Guesses from the request why a server has sent nothing.
fn silence_hint(request: Option<&[u8]>) -> Option<&'static str> {
    match request {
        None => Some("the server may be waiting for a request; give --send"),
        Some(request) if request.ends_with(b"\n") => None,
        Some(_) => Some(r"the server may be waiting for a line end; add \r\n to --send"),
    }
}

/// The search for the expected text in what a server sends.
struct TextSearch<'a> {
    /// The text as the user wrote it.
    expected: &'a str,
    expected_bytes: Vec<u8>,
    /// What has arrived so far.
    answer: Vec<u8>,
    last_heard: Instant,
}

/// Why a search stopped reading.
enum SearchEnd {
    Found,
    Closed,
    /// The answer has reached `ANSWER_LIMIT`.
    TooLong,
    Failed(Verdict),
    TimedOut,
}

impl<'a> TextSearch<'a> {
    fn new(expected: &'a str) -> Self {
        Self {
            expected,
            expected_bytes: unescape(expected),
            answer: Vec::new(),
            last_heard: Instant::now(),
        }
    }

    async fn run(&mut self, connection: &mut Connection, attempt: Attempt) -> SearchEnd {
        let limit = attempt.time_left().mul_f64(READING_SHARE);
        let end = timeout(limit, self.read(connection)).await;
        end.unwrap_or(SearchEnd::TimedOut)
    }

    async fn read(&mut self, connection: &mut Connection) -> SearchEnd {
        while self.answer.len() < ANSWER_LIMIT {
            match connection.read_buf(&mut self.answer).await {
                Ok(0) => return SearchEnd::Closed,
                Ok(_) => self.last_heard = Instant::now(),
                Err(error) => return SearchEnd::Failed(classify(&error)),
            }
            if memchr::memmem::find(&self.answer, &self.expected_bytes).is_some() {
                return SearchEnd::Found;
            }
        }
        SearchEnd::TooLong
    }

    /// Whether the server has fallen silent, and not in the middle of the expected text.
    fn seems_complete(&self, attempt: Attempt) -> bool {
        let is_silent = self.last_heard.elapsed() >= SILENCE.min(attempt.limit / 2);
        let ends_in_prefix = |length| self.answer.ends_with(&self.expected_bytes[..length]);
        is_silent && !(1..self.expected_bytes.len()).any(ends_in_prefix)
    }

    fn mismatch(&self, suffix: &str) -> String {
        let found = excerpt(escape(&self.answer).as_bytes());
        format!("expected \"{}\", found {found}{suffix}", self.expected)
    }
}
