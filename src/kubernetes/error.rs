//! Turning the API server's errors into verdicts. No such verdict is "absent", because an error
//! says nothing about the object.

use std::error::Error;
use std::time::Duration;

use serde_json::Value;

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{causes, classify};

/// Each denial is a line in the cluster's audit log, so a denied request is not repeated sooner.
pub const RETRY_DENIED_AFTER: Duration = Duration::from_secs(30);
/// The longest `Retry-After` that is honoured.
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// A request to the API server that has failed.
#[derive(Clone)]
pub struct ApiError {
    /// The HTTP status, if there was an answer.
    pub code: Option<u16>,
    /// Whether this is a 404 for one object, and not for its type.
    pub names_missing_object: bool,
    pub verdict: Box<Verdict>,
}

impl ApiError {
    /// `status` is the answer's `Status` object, or null. `pause` is its `Retry-After`, and
    /// `action` completes the words "not allowed to …".
    pub(super) fn new(code: u16, status: &Value, pause: Option<Duration>, action: &str) -> Self {
        let message = status["message"].as_str().unwrap_or_default();
        let answered = format!("the API server answered {code} {}", quote(message))
            .trim_end()
            .to_owned();
        let verdict = match code {
            400 | 422 => Verdict::failed(
                Reason::Config,
                format!("cannot {action}: {}", quote(message)),
            ),
            401 => Verdict::misconfigured(
                Reason::Auth,
                "the API server rejected the credentials (401)",
            )
            .hint(
                "the token or the certificate may have expired, or its service account may be gone",
            ),
            403 => forbidden(message, action),
            404 => Verdict::not_yet(
                Reason::UnknownType,
                format!("cannot {action}: the API server does not serve it (404)"),
            ),
            410 => Verdict::not_yet(Reason::Closed, answered),
            429 => Verdict {
                retry_after: pause.map(|pause| pause.min(MAX_PAUSE)),
                ..Verdict::not_yet(Reason::Throttled, answered)
            },
            _ => Verdict::not_yet(Reason::Status, answered),
        };
        let names_missing_object = code == 404
            && status["details"]["name"]
                .as_str()
                .is_some_and(|name| !name.is_empty());
        Self {
            code: Some(code),
            names_missing_object,
            verdict: Box::new(verdict),
        }
    }

    /// Whether the verb is forbidden or unsupported, so that another one might still work.
    pub fn denies_verb(&self) -> bool {
        matches!(self.code, Some(403 | 405))
    }
}

impl From<Verdict> for ApiError {
    fn from(verdict: Verdict) -> Self {
        Self {
            code: None,
            names_missing_object: false,
            verdict: Box::new(verdict),
        }
    }
}

impl From<ApiError> for Verdict {
    fn from(error: ApiError) -> Self {
        *error.verdict
    }
}

pub fn not_understood() -> Verdict {
    Verdict::not_yet(
        Reason::Protocol,
        "the API server's answer is not what Kubernetes sends",
    )
}

/// `problem` completes the words "an object …".
pub fn too_large(problem: &str) -> Verdict {
    let message = format!("an object from the API server {problem}");
    Verdict::not_yet(Reason::TooLarge, message)
}

pub fn bad_credentials(problem: impl Into<String>) -> Verdict {
    Verdict::misconfigured(Reason::Auth, problem).hint("see what kubectl says with this kubeconfig")
}

/// The verdict on a 403. The server's `message` says whom it refused, and what.
fn forbidden(message: &str, action: &str) -> Verdict {
    let quoted_after = |words| {
        message
            .split_once(words)
            .and_then(|(_, rest)| rest.split('"').next())
    };
    let action = match quoted_after("cannot impersonate resource \"") {
        Some(resource) => format!("impersonate {}", quote(resource)),
        None => action.to_owned(),
    };
    let role = if message.ends_with("at the cluster scope") {
        "ClusterRole"
    } else {
        "Role"
    };
    let hint = match quoted_after("User \"") {
        Some("system:anonymous") => "no credentials were accepted; check the context's user".into(),
        user => format!(
            "grant it to {} with a {role} and a binding",
            user.map_or("this user".into(), quote)
        ),
    };
    Verdict::misconfigured(Reason::Forbidden, format!("not allowed to {action} (403)")).hint(hint)
}

/// The verdict on a request that kube could not send.
pub fn classify_client(error: &kube::Error) -> Verdict {
    let is_transport = matches!(error, kube::Error::Service(_) | kube::Error::HyperError(_));
    // kube's message is not quoted, because it could hold a token.
    if !is_transport || causes(error).any(|cause| cause.is::<kube::client::AuthError>()) {
        return bad_credentials(
            "the kubeconfig's auth-provider, or the user to act as, cannot be used",
        );
    }
    classify_transport(error)
}

/// The verdict on a connection to the API server that has failed.
pub fn classify_transport(error: &(dyn Error + 'static)) -> Verdict {
    let verdict = classify(error).indirect().about("API server");
    match verdict.reason {
        Some(Reason::Tls) => verdict
            .hint("check the server, certificate-authority and tls-server-name in the kubeconfig"),
        _ => verdict,
    }
}
