//! HTTP endpoints.

mod assertions;
mod body;
mod request;
mod status;

use std::sync::Arc;

use reqwest::Response;
use reqwest::header::LOCATION;
use url::Url;

use self::assertions::AssertionArgs;
use self::request::{Outgoing, RequestArgs};
use self::status::Statuses;
use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::http::{Address, Route, display};
use crate::net::tls::{Mode, TlsArgs, TlsParams};
use crate::system::blocking;

const MAX_REDIRECTS: usize = 10;
const EXAMPLES: &str = "\
Examples:
  waitfor http http://todo-api-service/health
  waitfor http search:9200/_cluster/health --jsonpath status=green
  waitfor http https://api/ready --cacert /tls/ca.crt --bearer env:TOKEN --status 200,204";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// With no scheme, http://
    #[arg(value_name = "URL", required = true)]
    targets: Vec<Source>,

    #[command(flatten)]
    request: RequestArgs,

    /// Judge the first answer, and accept 3xx
    #[arg(long, help_heading = "Checks")]
    no_follow: bool,

    /// The statuses that count, such as 200-299,401 or any; repeatable [default: 200-299]
    #[arg(long, value_name = "LIST", help_heading = "Checks")]
    status: Vec<Statuses>,

    #[command(flatten)]
    assertions: AssertionArgs,

    #[command(flatten)]
    tls: TlsArgs,
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for an HTTP endpoint to answer 2xx, and for assertions on the answer";

    fn targets(self, inputs: &Inputs, policy: &Policy) -> Result<Vec<Target>, Invalid> {
        if self.request.head && self.assertions.need_body() {
            return Err(Invalid::new(
                "-I gets no body, so it does not go with --body, --body-regex or --jsonpath",
            ));
        }
        self.tls.check(inputs);
        let route = Route {
            tls: self.tls.over(TlsParams::default(), Mode::VerifyFull)?.1,
            unix_socket: self.request.unix_socket.clone(),
            only_http2: self.request.http2_prior_knowledge,
            limit: policy.attempt_limit,
        };
        let args = Arc::new(self);
        let target = |source: &Source| {
            let (url, own) = (source.clone(), args.clone());
            let request = Reloaded::new(inputs, move |inputs| {
                own.request.read(inputs.parse(&url, Address::parse)?, inputs)
            })?;
            let name = request.name(source, |request| display(&request.url));
            let is_plain = request.preview().is_some_and(|request| request.url.scheme() == "http");
            let asks_for_tls =
                args.tls.cacert.is_some() || args.tls.cert.is_some() || args.tls.tls_server_name.is_some();
            let warning = "the URL is not https://, so the TLS options apply only after a redirect";
            let warnings = Vec::from_iter((is_plain && asks_for_tls).then(|| warning.into()));
            Ok(Target {
                warnings,
                ..Target::new(name, Http { request, route: route.for_target(), args: args.clone() })
            })
        };
        args.targets.iter().map(target).collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("attempt_timeout", |limit| limit.visible_short_alias('m').visible_alias("max-time"))
    }
}

struct Http {
    request: Reloaded<Outgoing>,
    route: Route,
    args: Arc<Args>,
}

impl Poller for Http {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let mut outgoing = Arc::unwrap_or_clone(self.request.get().await?);
        let mut route = self.route.clone();
        for redirects in 0..=MAX_REDIRECTS {
            let shown = quote(display(&outgoing.url));
            let located = |verdict: Verdict| {
                if redirects == 0 { verdict } else { verdict.about(format!("redirected to {shown}")) }
            };
            // That a redirect leads nowhere does not make its source absent.
            let response = outgoing
                .send(&route)
                .await
                .map_err(|verdict| located(if redirects == 0 { verdict } else { verdict.indirect() }))?;
            let Some(next) = self.redirect(&outgoing, &response)? else {
                return self.judge(response).await.map(Ready::new).map_err(located);
            };
            let leaves_origin = next.origin() != outgoing.url.origin();
            outgoing.follow(response.status(), next);
            if leaves_origin {
                outgoing.drop_credentials()?;
                route.tls = route.tls.cross_origin();
            }
        }
        Err(Verdict::not_yet(Reason::Redirect, format!("more than {MAX_REDIRECTS} redirects"))
            .hint("--no-follow judges the first answer"))
    }
}

impl Http {
    fn redirect(&self, from: &Outgoing, response: &Response) -> Result<Option<Url>, Verdict> {
        let follows = !self.args.no_follow && matches!(response.status().as_u16(), 301..=303 | 307 | 308);
        let (true, Some(location)) = (follows, response.headers().get(LOCATION)) else { return Ok(None) };
        let next = from.url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let next = next.filter(|next| matches!(next.scheme(), "http" | "https"));
        next.map(Some).ok_or_else(|| {
            Verdict::not_yet(Reason::Redirect, "redirected to something that is not an HTTP URL")
        })
    }

    async fn judge(&self, response: Response) -> Result<String, Verdict> {
        let found = status::judge(response.status(), &self.args.status, self.args.no_follow)?;
        let args = self.args.clone();
        args.assertions.check_headers(response.headers())?;
        if args.assertions.need_body() {
            let unreadable = body::unreadable(response.headers());
            let (body, room) = body::read(response, |length| args.assertions.working_memory(length)).await?;
            let checked = blocking(move || (args.assertions.check_body(&body), room).0).await;
            checked.map_err(|mismatch| unreadable.unwrap_or(mismatch))?;
        }
        Ok(found)
    }
}
