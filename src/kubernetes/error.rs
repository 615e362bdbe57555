//! From the API server's errors to verdicts. None is ever "absent": they say nothing of an object.

use std::error::Error;
use std::time::Duration;

use serde_json::Value;

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{causes, classify};

const MAX_PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct ApiError {
    /// The HTTP status, if there was an answer.
    pub code: Option<u16>,
    /// A 404 for one object, as opposed to one for its type.
    pub names_missing_object: bool,
    pub verdict: Box<Verdict>,
}

impl ApiError {
    /// `status` is the `Status` object, or null.
    pub fn new(code: u16, status: &Value, pause: Option<Duration>, action: &str) -> Self {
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

    /// Whether another verb might still be allowed.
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

pub fn bad_credentials(problem: impl Into<String>) -> Verdict {
    Verdict::misconfigured(Reason::Auth, problem).hint("see what kubectl says with this kubeconfig")
}

/// The server's `message` says whom it refused, and what.
fn forbidden(message: &str, action: &str) -> Verdict {
    let quoted_after = |words| {
        message
            .split_once(words)
            .and_then(|(_, rest)| rest.split('"').next())
    };
    let action = quoted_after("cannot impersonate resource \"")
        .map_or(action.to_owned(), |resource| {
            format!("impersonate {}", quote(resource))
        });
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

pub fn classify_client(error: &kube::Error) -> Verdict {
    let is_transport = matches!(error, kube::Error::Service(_) | kube::Error::HyperError(_));
    // kube's own words could hold a token.
    if !is_transport || causes(error).any(|cause| cause.is::<kube::client::AuthError>()) {
        return bad_credentials(
            "the kubeconfig's auth-provider, or the user to act as, cannot be used",
        );
    }
    classify_transport(error)
}

pub fn classify_transport(error: &(dyn Error + 'static)) -> Verdict {
    let verdict = classify(error).indirect().about("API server");
    match verdict.reason {
        Some(Reason::Tls) => verdict
            .hint("check the server, certificate-authority and tls-server-name in the kubeconfig"),
        _ => verdict,
    }
}
