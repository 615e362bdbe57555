//! A request that is ready to send, and how a redirect changes it.

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use crate::base::verdict::{Reason, Verdict};
use crate::net::http::Route;

/// The next request of an attempt.
#[derive(Clone)]
pub struct Outgoing {
    pub url: Url,
    pub method: Method,
    /// The method is that of `-X`, which holds through redirects, as in curl.
    pub keeps_method: bool,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

impl Outgoing {
    pub async fn send(&self, route: &Route) -> Result<Response, Verdict> {
        let mut headers = self.headers.clone();
        // Some servers answer 411 to a POST of no stated length.
        let is_empty = self.body.as_ref().is_none_or(Bytes::is_empty);
        if is_empty && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        route
            .send(self.method.clone(), &self.url, headers, self.body.clone())
            .await
    }

    /// Makes this the request that follows a redirect to `next`.
    pub fn follow(&mut self, status: StatusCode, mut next: Url) {
        // A login in a redirect's URL is not used. These fail only for a URL that can have none.
        let _ = next.set_username("");
        let _ = next.set_password(None);
        self.url = next;
        // 307 and 308 ask for the same request again; 301 to 303 ask for one without the body.
        if status <= StatusCode::SEE_OTHER && self.body.is_some() {
            self.body = None;
            self.headers.remove(CONTENT_TYPE);
            if !self.keeps_method {
                self.method = Method::GET;
            }
        }
    }

    /// Prepares for another origin. Any header may hold a secret, so all are dropped. So may a
    /// body, but the request would not be the same without it, so that is an error.
    pub fn drop_credentials(&mut self) -> Result<(), Verdict> {
        self.headers.clear();
        if self.body.is_some() {
            let message = "a redirect would take the request's body to another origin";
            return Err(Verdict::misconfigured(Reason::Redirect, message)
                .hint("give that URL as the target"));
        }
        Ok(())
    }
}
