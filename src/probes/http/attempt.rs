//! One attempt: send the request, follow the redirects, and have the last answer judged.

use std::sync::Arc;

use reqwest::Response;
use reqwest::header::LOCATION;
use url::Url;

use super::answer;
use super::args::HttpArgs;
use super::settings::HttpSettings;
use crate::base::quote::quote;
use crate::base::text::count;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;
use crate::net::http::display;

/// The probe of one URL.
pub struct Http {
    pub settings: Reloaded<HttpSettings>,
    pub args: Arc<HttpArgs>,
}

impl Poller for Http {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        // Each redirect changes the request, so the attempt works on a copy.
        let HttpSettings {
            mut outgoing,
            mut route,
        } = Arc::unwrap_or_clone(self.settings.get().await?);
        for redirects in 0..=self.args.max_redirs {
            let was_redirected = redirects > 0;
            let response = match outgoing.send(&route).await {
                Ok(response) => response,
                // A redirect that leads nowhere does not show that the target is absent.
                Err(verdict) if was_redirected => {
                    return Err(after_redirect(verdict.indirect(), &outgoing.url));
                }
                Err(verdict) => return Err(verdict),
            };
            let Some(next) = self.redirect_target(&outgoing.url, &response)? else {
                let judged = answer::judge(response, self.args.clone(), attempt).await;
                return match judged.map_err(|verdict| route.blame_proxy(&outgoing.url, verdict)) {
                    Ok(message) => Ok(Ready::new(message)),
                    Err(verdict) if was_redirected => Err(after_redirect(verdict, &outgoing.url)),
                    Err(verdict) => Err(verdict),
                };
            };
            let leaves_origin = next.origin() != outgoing.url.origin();
            outgoing.follow(response.status(), next);
            if leaves_origin {
                outgoing.drop_credentials()?;
                route.tls = route.tls.cross_origin();
            }
        }
        Err(self.too_many_redirects(&outgoing.url))
    }
}

impl Http {
    /// Where `response` leads, if it is a redirect that is to be followed.
    fn redirect_target(&self, from: &Url, response: &Response) -> Result<Option<Url>, Verdict> {
        let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
        if self.args.no_follow || !is_redirect {
            return Ok(None);
        }
        let Some(location) = response.headers().get(LOCATION) else {
            return Ok(None);
        };
        match from.join(&String::from_utf8_lossy(location.as_bytes())) {
            Ok(next) if matches!(next.scheme(), "http" | "https") => Ok(Some(next)),
            _ => Err(Verdict::not_yet(
                Reason::Redirect,
                "redirected to something that is not an HTTP URL",
            )),
        }
    }

    fn too_many_redirects(&self, last: &Url) -> Verdict {
        let limit = count(self.args.max_redirs.into(), "redirect");
        let message = format!("more than {limit}, the last to {}", quote(display(last)));
        Verdict::not_yet(Reason::Redirect, message).hint("--no-follow judges the first answer")
    }
}

/// Says in `verdict` that it is about `url`, and not about the target's own URL.
fn after_redirect(verdict: Verdict, url: &Url) -> Verdict {
    verdict.about(format!("redirected to {}", quote(display(url))))
}
