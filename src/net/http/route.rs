//! How a request gets to its server.
//!
//! reqwest takes three things from the URL's host: where to connect, the name for TLS, and HTTP/2's
//! `:authority`. Where they must differ, the URL gets the name that is to be sent, and [`Lookup`] leads it
//! back to the real server.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use http::uri::Authority;
use reqwest::header::{HOST, HeaderMap, HeaderValue};
use reqwest::{Client, ClientBuilder, Method, Response, Version};
use tower::util::MapResponseLayer;
use url::{Position, Url};

use super::USER_AGENT;
use super::lookup::{Lookup, Override, bare_host};
use super::proxy::{Proxy, ProxySettings};
use crate::base::verdict::Verdict;
use crate::net::failure::classify;
use crate::net::lookup::Family;
use crate::net::progress::{self, Activity};
use crate::net::tls::{Tls, Verify};

const ALL_WINDOWS: usize = 2 << 20;
const MIN_WINDOW: usize = 16 << 10;

/// How many targets share `ALL_WINDOWS`.
static TARGETS: AtomicUsize = AtomicUsize::new(0);

pub fn count_targets(more: usize) {
    TARGETS.fetch_add(more, Relaxed);
}

#[derive(Clone)]
pub struct Route {
    pub tls: Tls,
    pub unix_socket: Option<PathBuf>,
    /// `None` leaves it to the server.
    pub version: Option<Version>,
    pub family: Option<Family>,
    pub overrides: Vec<Override>,
    pub proxy: ProxySettings,
    pub user_agent: Option<HeaderValue>,
    pub limit: Duration,
    pub connect_limit: Option<Duration>,
}

impl Route {
    pub fn plain(limit: Duration) -> Self {
        Self {
            tls: Tls::verifying(Verify::ChainAndName),
            unix_socket: None,
            version: None,
            family: None,
            overrides: Vec::new(),
            proxy: ProxySettings::default(),
            user_agent: Some(HeaderValue::from_static(USER_AGENT)),
            limit,
            connect_limit: None,
        }
    }

    /// Each request has a client of its own, and so a new lookup and a new connection.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Verdict> {
        let proxy = self.proxy_for(url)?;
        let is_proxied = proxy.is_some();
        let (sent_url, tls) = match is_proxied {
            true => (url.clone(), self.tls.clone()),
            false => self.rename(url, &mut headers),
        };
        let mut request = self
            .client(url, proxy, &tls, headers.contains_key(HOST))
            .await?
            .request(method, sent_url);
        if let Some(body) = body {
            request = request.body(body);
        }
        if self.version == Some(Version::HTTP_10) {
            request = request.version(Version::HTTP_10);
        }
        request.headers(headers).send().await.map_err(|error| {
            let verdict = match self.connect_limit {
                Some(limit) if error.is_timeout() => progress::stuck(limit, "--connect-timeout"),
                _ => classify(&error.without_url()),
            };
            self.blame_proxy(
                url,
                if is_proxied {
                    verdict.indirect()
                } else {
                    verdict
                },
            )
        })
    }

    /// A proxy that was not meant for this URL is often the cause, so a verdict names it.
    pub fn blame_proxy(&self, url: &Url, verdict: Verdict) -> Verdict {
        match self.proxy_for(url) {
            Ok(Some(proxy)) => verdict.about(format!("through the proxy of {}", proxy.origin)),
            _ => verdict,
        }
    }

    fn proxy_for(&self, url: &Url) -> Result<Option<Proxy>, Verdict> {
        Ok(if self.unix_socket.is_some() {
            None
        } else {
            self.proxy.for_url(url)?
        })
    }

    /// The URL to give reqwest, and TLS that still checks the name which was asked for.
    fn rename(&self, url: &Url, headers: &mut HeaderMap) -> (Url, Tls) {
        let (mut sent, mut tls) = (url.clone(), self.tls.clone());
        let mut set_name = |name: &str| {
            name.trim_matches(['[', ']']).parse::<IpAddr>().is_err()
                && sent.set_host(Some(name)).is_ok()
        };
        let only_http2 = self.version == Some(Version::HTTP_2);
        let host = headers
            .get(HOST)
            .and_then(|host| Authority::try_from(host.as_bytes()).ok());
        // Servers refuse a Host that differs from `:authority`.
        if let Some(host) = host.filter(|host| only_http2 && set_name(host.host())) {
            headers.remove(HOST);
            tls.server_name.get_or_insert_with(|| bare_host(url).into());
            if host.port().is_none() {
                let _ = sent.set_port(None);
            }
        } else if url.scheme() == "https"
            && tls.server_name.as_deref().is_some_and(set_name)
            && !only_http2
            && let Ok(real) = url[Position::BeforeHost..Position::AfterPort].parse::<HeaderValue>()
        {
            headers.entry(HOST).or_insert(real);
        }
        (sent, tls)
    }

    async fn client(
        &self,
        url: &Url,
        proxy: Option<Proxy>,
        tls: &Tls,
        has_host: bool,
    ) -> Result<Client, Verdict> {
        let server = proxy.as_ref().map_or(url, |proxy| &proxy.url);
        // Roots cost milliseconds to load, so plain HTTP goes without.
        let needs_tls = url.scheme() == "https" || server.scheme() == "https";
        let mut tls = if needs_tls {
            tls.load().await?.config
        } else {
            Tls::unused_config()?
        };
        tls.alpn_protocols = match self.version {
            Some(Version::HTTP_2) => vec![b"h2".into()],
            None if !has_host => vec![b"h2".into(), b"http/1.1".into()],
            _ => vec![b"http/1.1".into()],
        };
        let connecting = if needs_tls {
            Activity::ConnectWithTls
        } else {
            Activity::Connect
        };
        let lookup = Lookup::new(server, &self.overrides, self.family, connecting);
        let mut client = builder().tls_backend_preconfigured(tls);
        match &self.unix_socket {
            Some(path) => client = client.unix_socket(path.clone()),
            None => lookup.check_family()?,
        }
        if let Some(proxy) = proxy {
            client = client.proxy(proxy.setting);
        }
        if let Some(agent) = &self.user_agent {
            client = client.user_agent(agent);
        }
        if self.version == Some(Version::HTTP_2) {
            client = client.http2_prior_knowledge();
        }
        progress::note(connecting);
        // Shared out among the name's addresses, so that a silent one does not hide the rest.
        let connect_limit = self
            .connect_limit
            .unwrap_or(Duration::MAX)
            .min(self.limit + Duration::from_millis(50));
        client
            .dns_resolver(lookup)
            .connect_timeout(connect_limit)
            .build()
            .map_err(|error| classify(&error))
    }
}

fn builder() -> ClientBuilder {
    // A body that waits for its turn at the memory piles up in HTTP/2's window meanwhile.
    let window = (ALL_WINDOWS / TARGETS.load(Relaxed).max(1)).max(MIN_WINDOW);
    Client::builder()
        .connector_layer(MapResponseLayer::new(|connection| {
            progress::note(Activity::Answer);
            connection
        }))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .http1_title_case_headers()
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_allow_spaces_after_header_name_in_responses(true)
        .http1_max_headers(1_000)
        .http2_initial_stream_window_size(window as u32)
        .no_proxy()
}
