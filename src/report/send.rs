//! One HTTP request to a receiver whose URL is a secret.

use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode};

use super::limit::TIME_LIMIT;
use crate::base::invalid::Invalid;
use crate::base::secret::remember;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::{Inputs, Reloaded};
use crate::net::http::{Address, Route, retry_after};

const MAX_TRIES: usize = 3;
/// The pause after a 429 that has no `Retry-After`.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);

/// Reads the URL of a receiver. Its path is remembered as a secret, because that is where a webhook
/// has its token.
pub fn receiver(url: &Source, inputs: &Inputs) -> Result<Reloaded<Address>, Invalid> {
    let url = url.clone();
    Reloaded::new(inputs, move |inputs| {
        let address = inputs.parse(&url, Address::parse)?;
        if let Some(address) = &address {
            remember(address.url.path().trim_start_matches('/'));
        }
        Ok(address)
    })
}

/// Sends a report. It tries again after a 429, if the pause that the receiver asks for fits the
/// time limit. It follows no redirect.
pub async fn send(
    method: Method,
    to: &Address,
    content_type: &'static str,
    body: String,
) -> Result<(), Verdict> {
    let started = tokio::time::Instant::now();
    let route = Route::plain(TIME_LIMIT);
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    if let Some(login) = &to.login {
        headers.insert(AUTHORIZATION, login.clone());
    }
    let body = Bytes::from(body);
    let mut tries = 0;
    loop {
        let response = route
            .send(method.clone(), &to.url, headers.clone(), Some(body.clone()))
            .await?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        tries += 1;
        let pause = retry_after(response.headers()).unwrap_or(DEFAULT_PAUSE);
        let may_retry = status == StatusCode::TOO_MANY_REQUESTS
            && tries < MAX_TRIES
            && started.elapsed() + pause < TIME_LIMIT;
        if !may_retry {
            let verdict =
                Verdict::not_yet(Reason::Status, format!("the receiver answered {status}"));
            return Err(route.blame_proxy(&to.url, verdict));
        }
        tokio::time::sleep(pause).await;
    }
}
