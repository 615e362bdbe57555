//! Sending one HTTP request, for the `http` probe and for reports.

mod address;
mod header;
mod proxy;

use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::HOST;
use reqwest::{Client, Method, RequestBuilder, Response};
use url::Url;

pub use self::address::{Address, display};
pub use self::header::{basic_login, retry_after, secret_header};
use super::failure::classify;
use super::lookup::resolve;
use super::tls::{Tls, Verify};
use crate::base::verdict::Verdict;

pub const USER_AGENT: &str = concat!("waitfor/", env!("CARGO_PKG_VERSION"));

const ALL_WINDOWS: u32 = 2 << 20;
const MIN_WINDOW: u32 = 16 << 10;

/// How many targets share `ALL_WINDOWS`.
static TARGETS: AtomicU32 = AtomicU32::new(0);

/// How to get to a server.
#[derive(Clone)]
pub struct Route {
    pub tls: Tls,
    pub unix_socket: Option<PathBuf>,
    pub only_http2: bool,
    pub limit: Duration,
}

pub struct Request {
    pub builder: RequestBuilder,
    proxied: bool,
}

impl Route {
    pub fn plain(limit: Duration) -> Self {
        Self { tls: Tls::verifying(Verify::ChainAndName), unix_socket: None, only_http2: false, limit }
    }

    /// The same route, for one more target.
    pub fn for_target(&self) -> Self {
        TARGETS.fetch_add(1, Relaxed);
        self.clone()
    }

    /// Each request has a client of its own, and so a new lookup and a new connection.
    pub async fn request(&self, method: Method, url: &Url) -> Result<Request, Verdict> {
        let is_https = url.scheme() == "https";
        let proxy = if self.unix_socket.is_some() { None } else { proxy::for_url(url)? };
        let proxied = proxy.is_some();
        // Roots cost milliseconds to load, so plain HTTP goes without.
        let needs_tls = is_https || proxy.as_ref().is_some_and(|proxy| proxy.is_https);
        let mut tls = if needs_tls { self.tls.load().await?.config } else { Tls::unused_config()? };

        // reqwest sends the URL's host as SNI, so the URL takes the server's name and a lookup undoes it.
        let mut sent_url = url.clone();
        let renamed = is_https
            && !proxied
            && self.tls.server_name.as_deref().is_some_and(|name| {
                name.parse::<std::net::IpAddr>().is_err() && sent_url.set_host(Some(name)).is_ok()
            });
        let real_host =
            renamed.then(|| url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned());
        tls.alpn_protocols = match (self.only_http2, renamed) {
            (true, _) => vec![b"h2".into()],
            (false, true) => vec![b"http/1.1".into()],
            (false, false) => vec![b"h2".into(), b"http/1.1".into()],
        };

        // A body that waits for its turn at the memory piles up in HTTP/2's window meanwhile.
        let window = (ALL_WINDOWS / TARGETS.load(Relaxed).max(1)).max(MIN_WINDOW);
        let mut client = Client::builder()
            .tls_backend_preconfigured(tls)
            .dns_resolver(Lookup { real_host })
            // Shared out among the name's addresses, so that a silent one does not hide the rest.
            .connect_timeout(self.limit + Duration::from_millis(50))
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .user_agent(USER_AGENT)
            .http1_title_case_headers()
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_max_headers(1_000)
            .http2_initial_stream_window_size(window)
            .no_proxy();
        if let Some(proxy) = proxy {
            client = client.proxy(proxy.setting);
        }
        if let Some(path) = &self.unix_socket {
            client = client.unix_socket(path.clone());
        }
        if self.only_http2 {
            client = client.http2_prior_knowledge();
        }
        let mut builder = client.build().map_err(|error| classify(&error))?.request(method, sent_url);
        if renamed && !self.only_http2 {
            builder = builder.header(HOST, &url[url::Position::BeforeHost..url::Position::AfterPort]);
        }
        Ok(Request { builder, proxied })
    }
}

impl Request {
    pub async fn send(self) -> Result<Response, Verdict> {
        self.builder.send().await.map_err(|error| {
            let verdict = classify(&error.without_url());
            if self.proxied { verdict.indirect().about("through the proxy") } else { verdict }
        })
    }
}

struct Lookup {
    real_host: Option<String>,
}

impl Resolve for Lookup {
    fn resolve(&self, name: Name) -> Resolving {
        let host = self.real_host.clone().unwrap_or_else(|| name.as_str().to_owned());
        Box::pin(async move { Ok(Box::new(resolve(&host, 0).await?.into_iter()) as Addrs) })
    }
}
