//! HTTP endpoints.

mod answer;
mod assertions;
mod body;
mod connection;
mod curl;
mod data;
mod request;
mod status;
mod wget;

use std::sync::Arc;

use reqwest::Response;
use reqwest::header::LOCATION;
use url::Url;

use self::assertions::AssertionArgs;
use self::connection::ConnectionArgs;
use self::request::{Outgoing, RequestArgs};
use self::status::Statuses;
use super::shared::client::{Client, ClientFlags, Dialect};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::source::Source;
use crate::base::text::count;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Dependency, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded, WeakensGate};
use crate::net::http::{Address, Route, count_targets, display};

const EXAMPLES: &str = "\
Examples:
  waitfor http http://todo-api-service/health
  waitfor http search:9200/_cluster/health --jsonpath status=green
  waitfor http https://api/ready --cacert /tls/ca.crt --bearer env:TOKEN --status 200,204";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct HttpArgs {
    /// Also as --url, or several joined by commas. With no scheme, http://
    #[arg(value_name = "URL", required = true, add = Holds::Address)]
    targets: Vec<Source>,

    /// Judge the first answer, and accept 3xx
    #[arg(long, help_heading = "Checks", hide_short_help = true, add = WeakensGate)]
    no_follow: bool,

    /// Follow at most this many redirects
    #[arg(
        long,
        value_name = "N",
        default_value = "10",
        help_heading = "Checks",
        hide_short_help = true
    )]
    max_redirs: u8,

    /// The statuses that count, as in 200,4xx or any; repeatable [default: 2xx]
    #[arg(long, value_name = "LIST", help_heading = "Checks")]
    status: Vec<Statuses>,

    /// Accepted, like -s, -S, -L and -o /dev/null, so that a curl line can be pasted
    #[arg(short = 'f', long = "fail", short_aliases = ['s', 'S', 'L'], aliases = ["silent", "show-error", "location"], overrides_with = "_pasted", help_heading = "Checks", hide_short_help = true)]
    _pasted: bool,

    #[arg(short = 'o', long = "output", value_parser = ["/dev/null", "/dev/stdout", "/dev/stderr", "-"], hide = true)]
    _output: Vec<String>,

    #[command(flatten)]
    assertions: AssertionArgs,

    #[command(flatten)]
    request: RequestArgs,

    #[command(flatten)]
    connection: ConnectionArgs,
}

impl ProbeArgs for HttpArgs {
    const ABOUT: &str = "Wait for an HTTP endpoint to answer 2xx, and for assertions on the answer";
    const CLIENT_FLAGS: ClientFlags = curl::FLAGS;
    const DIALECT: Dialect = curl::dialect;
    const CLIENTS: &[Client] = &[curl::CLIENT, wget::CLIENT];
    const SCHEMES: &[&str] = &["http", "https"];
    // A target's name leaves out the URL's query.
    const NAMES_IDENTIFY_TARGETS: bool = false;

    fn targets(self, inputs: &Inputs, policy: &Policy) -> Result<Vec<Target>, Invalid> {
        if self.request.gets_no_body() && self.assertions.need_body() {
            return Err(Invalid::new(
                "-I and -X HEAD get no body, so they do not go with a check of it",
            ));
        }
        self.connection.tls.check(inputs);
        let (args, limit) = (Arc::new(self), policy.attempt_limit);
        let target = |source: &Source| {
            let (url, own) = (source.clone(), args.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                let route = Route {
                    user_agent: own.request.user_agent(),
                    ..own.connection.route(limit, inputs)?
                };
                let outgoing = own
                    .request
                    .read(list::parse(inputs, &url, Address::parse)?, inputs)?;
                Ok(outgoing.map(|outgoing| HttpSettings { outgoing, route }))
            })?;
            let name = settings.name(source, |settings| display(&settings.outgoing.url));
            let is_plain = settings
                .preview()
                .is_some_and(|settings| settings.outgoing.url.scheme() == "http");
            let tls = &args.connection.tls;
            let asks_for_tls =
                tls.cacert.is_some() || tls.cert.is_some() || tls.tls_server_name.is_some();
            let warning = "the URL is not https://, so the TLS options apply only after a redirect";
            let mut warnings = Vec::from_iter((is_plain && asks_for_tls).then(|| warning.into()));
            warnings.extend(list::warning(inputs, source));
            Ok(Target {
                warnings,
                needs: Needs::of(settings.preview(), |known| known.needs(&args.connection)),
                ..Target::new(
                    name,
                    Http {
                        settings,
                        args: args.clone(),
                    },
                )
            })
        };
        let sources = list::expand(&args.targets, inputs)?;
        count_targets(sources.len());
        sources.iter().map(target).collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command
            // As in curl, the last of a repeated flag counts.
            .args_override_self(true)
            .mut_arg("attempt_timeout", |limit| {
                limit.visible_short_alias('m').visible_alias("max-time")
            })
            .mut_arg("cert", |cert| cert.short_alias('E'))
    }
}

#[derive(Clone)]
struct HttpSettings {
    outgoing: Outgoing,
    route: Route,
}

impl HttpSettings {
    fn needs(&self, connection: &ConnectionArgs) -> Needs {
        if connection.goes_elsewhere() {
            return Needs::nothing();
        }
        let host = self.outgoing.url.host_str().unwrap_or_default();
        Needs::one(Dependency::Server(host.trim_matches(['[', ']']).into()))
    }
}

struct Http {
    settings: Reloaded<HttpSettings>,
    args: Arc<HttpArgs>,
}

impl Poller for Http {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        self.fetch(attempt).await.map(Ready::new)
    }
}

impl Http {
    async fn fetch(&self, attempt: Attempt) -> Result<String, Verdict> {
        let HttpSettings {
            mut outgoing,
            mut route,
        } = Arc::unwrap_or_clone(self.settings.get().await?);
        for redirects in 0..=self.args.max_redirs {
            let shown = quote(display(&outgoing.url));
            let located = |verdict: Verdict| {
                if redirects == 0 {
                    verdict
                } else {
                    verdict.about(format!("redirected to {shown}"))
                }
            };
            // That a redirect leads nowhere does not make its source absent.
            let response = outgoing.send(&route).await.map_err(|verdict| {
                located(if redirects == 0 {
                    verdict
                } else {
                    verdict.indirect()
                })
            })?;
            let Some(next) = self.redirect(&outgoing, &response)? else {
                let judged = answer::judge(response, self.args.clone(), attempt).await;
                return judged
                    .map_err(|verdict| located(route.blame_proxy(&outgoing.url, verdict)));
            };
            let leaves_origin = next.origin() != outgoing.url.origin();
            outgoing.follow(response.status(), next);
            if leaves_origin {
                outgoing.drop_credentials()?;
                route.tls = route.tls.cross_origin();
            }
        }
        let (limit, last) = (
            count(self.args.max_redirs.into(), "redirect"),
            quote(display(&outgoing.url)),
        );
        Err(Verdict::not_yet(
            Reason::Redirect,
            format!("more than {limit}, the last to {last}"),
        )
        .hint("--no-follow judges the first answer"))
    }

    fn redirect(&self, from: &Outgoing, response: &Response) -> Result<Option<Url>, Verdict> {
        let follows =
            !self.args.no_follow && matches!(response.status().as_u16(), 301..=303 | 307 | 308);
        let (true, Some(location)) = (follows, response.headers().get(LOCATION)) else {
            return Ok(None);
        };
        let next = from
            .url
            .join(&String::from_utf8_lossy(location.as_bytes()))
            .ok();
        let next = next.filter(|next| matches!(next.scheme(), "http" | "https"));
        next.map(Some).ok_or_else(|| {
            Verdict::not_yet(
                Reason::Redirect,
                "redirected to something that is not an HTTP URL",
            )
        })
    }
}
