//! One HTTP request to a receiver whose URL is a secret.

use std::time::Duration;

use bytes::Bytes;
use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};

use super::LIMIT;
use crate::base::invalid::Invalid;
use crate::base::secret::remember;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::{Inputs, Reloaded};
use crate::net::http::{Address, Route, retry_after};

const TRIES: usize = 3;

pub fn receiver(url: &Source, inputs: &Inputs) -> Result<Reloaded<Address>, Invalid> {
    let url = url.clone();
    Reloaded::new(inputs, move |inputs| {
        let address = inputs.parse(&url, Address::parse)?;
        Ok(address.inspect(|address| remember(address.url.path().trim_start_matches('/'))))
    })
}

/// Tries again after a 429 if the pause that it asks for fits the time limit. Follows no redirect.
pub async fn send(
    method: Method,
    to: &Address,
    content_type: &'static str,
    body: String,
) -> Result<(), Verdict> {
    let started = tokio::time::Instant::now();
    let route = Route::plain(LIMIT);
    let mut headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static(content_type))]);
    headers.extend(to.login.clone().map(|login| (AUTHORIZATION, login)));
    let (body, mut tries) = (Bytes::from(body), 0);
    loop {
        let response = route
            .send(method.clone(), &to.url, headers.clone(), Some(body.clone()))
            .await?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        tries += 1;
        let pause = retry_after(response.headers()).unwrap_or(Duration::from_secs(1));
        if status != 429 || tries == TRIES || started.elapsed() + pause >= LIMIT {
            let verdict =
                Verdict::not_yet(Reason::Status, format!("the receiver answered {status}"));
            return Err(route.blame_proxy(&to.url, verdict));
        }
        tokio::time::sleep(pause).await;
    }
}
