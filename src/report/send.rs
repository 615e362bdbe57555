//! One HTTP request to a receiver whose URL is a secret.

use std::time::Duration;

use reqwest::Method;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE};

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
pub async fn send(method: Method, to: &Address, content_type: &str, body: String) -> Result<(), Verdict> {
    let started = tokio::time::Instant::now();
    let route = Route::plain(LIMIT);
    let mut tries = 0;
    loop {
        let mut request = route.request(method.clone(), &to.url).await?;
        request.builder = request.builder.header(CONTENT_TYPE, content_type).body(body.clone());
        if let Some(login) = &to.login {
            request.builder = request.builder.header(AUTHORIZATION, login);
        }
        let response = request.send().await?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        tries += 1;
        let pause = retry_after(response.headers()).unwrap_or(Duration::from_secs(1));
        if status != 429 || tries == TRIES || started.elapsed() + pause >= LIMIT {
            return Err(Verdict::not_yet(Reason::Status, format!("the receiver answered {status}")));
        }
        tokio::time::sleep(pause).await;
    }
}
