//! What one attempt found.

use std::fmt;
use std::time::Duration;

use super::invalid::Invalid;
use super::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Ready,
    /// Provably not there. This alone satisfies `--invert`.
    Absent,
    /// There, or unknown, and expected to get better.
    NotYet,
    /// Likely misconfigured. It is still waited for: under GitOps the fix is often seconds away.
    Misconfigured,
    /// Waiting cannot help.
    Failed,
}

/// The `reason` field of the log. Users match on these words, so none may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Auth,
    Closed,
    Condition,
    Config,
    Degraded,
    Dns,
    ExitCode,
    Failed,
    File,
    Forbidden,
    Mismatch,
    NotFound,
    Present,
    Progressing,
    Protocol,
    Query,
    ReadOnly,
    Redirect,
    Refused,
    Stabilizing,
    Stale,
    Starting,
    Status,
    Suspended,
    Throttled,
    Timeout,
    Tls,
    TooLarge,
    Unknown,
    UnknownType,
    Unreachable,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde::Serialize::serialize(self, formatter)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub status: Status,
    /// `None` when ready.
    pub reason: Option<Reason>,
    pub message: String,
    /// What to do about it. On a ready verdict, it makes the log line a warning.
    pub hint: Option<String>,
    /// The least pause that the server asked for.
    pub retry_after: Option<Duration>,
}

impl Verdict {
    pub fn ready(message: impl Into<String>) -> Self {
        Self {
            status: Status::Ready,
            reason: None,
            message: message.into(),
            hint: None,
            retry_after: None,
        }
    }

    pub fn absent(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Status::Absent, reason, message)
    }

    pub fn not_yet(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Status::NotYet, reason, message)
    }

    pub fn misconfigured(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Status::Misconfigured, reason, message)
    }

    pub fn failed(reason: Reason, message: impl Into<String>) -> Self {
        Self::new(Status::Failed, reason, message)
    }

    pub fn no_answer(limit: Duration) -> Self {
        Self::not_yet(
            Reason::Timeout,
            format!("no answer within {}", text::duration(limit)),
        )
    }

    pub fn new(status: Status, reason: Reason, message: impl Into<String>) -> Self {
        Self {
            status,
            reason: Some(reason),
            ..Self::ready(message)
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    /// Says which part of the target the verdict is about.
    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }

    /// For trouble on the way to the target, which proves nothing about the target itself.
    pub fn indirect(self) -> Self {
        Self {
            status: self.status.max(Status::NotYet),
            ..self
        }
    }

    pub fn is_ready(&self) -> bool {
        self.status == Status::Ready
    }
}

impl From<Invalid> for Verdict {
    fn from(Invalid { message, hint }: Invalid) -> Self {
        Self {
            hint,
            ..Self::misconfigured(Reason::Config, message)
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.hint
            .iter()
            .try_for_each(|hint| write!(formatter, " (hint: {hint})"))
    }
}

/// Lets a verdict travel through a client library's error chain.
impl std::error::Error for Verdict {}

#[cfg(test)]
mod tests {
    use super::Reason::*;

    #[test]
    fn the_released_reasons_keep_their_words() {
        #[rustfmt::skip]
        let reasons = [
            Auth, Closed, Condition, Config, Degraded, Dns, ExitCode, Failed, File, Forbidden, Mismatch,
            NotFound, Present, Progressing, Protocol, Query, ReadOnly, Redirect, Refused, Stabilizing, Stale,
            Starting, Status, Suspended, Throttled, Timeout, Tls, TooLarge, Unknown, UnknownType, Unreachable,
        ];
        assert_eq!(
            reasons.map(|reason| reason.to_string()).join(" "),
            "auth closed condition config degraded dns exit_code failed file forbidden mismatch \
             not_found present progressing protocol query read_only redirect refused stabilizing stale \
             starting status suspended throttled timeout tls too_large unknown unknown_type unreachable"
        );
    }
}
