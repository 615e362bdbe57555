//! How a request gets to its server.
//!
//! reqwest takes three things from the URL's host: where to connect, the name for TLS, and HTTP/2's
//! `:authority`. Where they must differ, the URL gets the name that is to be sent, and
//! [`ServerResolver`] resolves that name to the real server.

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

use super::header::USER_AGENT;
use super::lookup::{Override, ServerResolver, bare_host};
use super::proxy::{ChosenProxy, ProxySettings};
use crate::base::verdict::Verdict;
use crate::net::failure::classify;
use crate::net::lookup::Family;
use crate::net::progress::{self, Activity};
use crate::net::tls::{Tls, Verify};

/// How many bytes the HTTP/2 windows of all targets may hold together.
const ALL_WINDOWS_BYTES: usize = 2 << 20;
const MIN_WINDOW_BYTES: usize = 16 << 10;
const MAX_RESPONSE_HEADERS: usize = 1_000;
/// reqwest's limit on connecting is this much longer than the attempt's, so that it ends last.
const CONNECT_MARGIN: Duration = Duration::from_millis(50);

/// How many targets share [`ALL_WINDOWS_BYTES`].
static TARGETS: AtomicUsize = AtomicUsize::new(0);

/// Adds to the number of HTTP targets in this run, which decides the size of each HTTP/2 window.
pub fn count_targets(more: usize) {
    TARGETS.fetch_add(more, Relaxed);
}

/// The settings that decide how a request reaches its server.
#[derive(Clone)]
pub struct Route {
    pub tls: Tls,
    /// The socket to connect to, in place of the URL's host.
    pub unix_socket: Option<PathBuf>,
    /// The version of HTTP to use. `None` leaves the choice to the server.
    pub version: Option<Version>,
    pub family: Option<Family>,
    pub overrides: Vec<Override>,
    pub proxy: ProxySettings,
    pub user_agent: Option<HeaderValue>,
    /// The time limit of the whole attempt, which the caller enforces.
    pub limit: Duration,
    /// The time limit that `--connect-timeout` sets.
    pub connect_limit: Option<Duration>,
}

/// The URL and the TLS settings that reqwest is given for one request.
struct Destination {
    url: Url,
    tls: Tls,
}

impl Route {
    /// The default route: it checks certificates, and uses the proxy that the variables name.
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

    /// Sends one request. It has a client of its own, and so a new lookup and a new connection.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        mut headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Verdict> {
        let proxy = self.proxy_for(url)?;
        let is_proxied = proxy.is_some();
        let mut destination = Destination {
            url: url.clone(),
            tls: self.tls.clone(),
        };
        // A proxy connects to the host in the URL, so there the URL must keep its real one.
        if !is_proxied {
            self.rename_host(url, &mut destination, &mut headers);
        }

        let client = self.client(url, proxy, &destination.tls, &headers).await?;
        let mut request = client.request(method, destination.url);
        if let Some(body) = body {
            request = request.body(body);
        }
        if self.version == Some(Version::HTTP_10) {
            request = request.version(Version::HTTP_10);
        }
        request.headers(headers).send().await.map_err(|error| {
            let mut verdict = self.classify_error(error);
            if is_proxied {
                verdict = verdict.indirect();
            }
            self.blame_proxy(url, verdict)
        })
    }

    /// Names the proxy in the verdict, if `url` is reached through one. A proxy that was not meant
    /// for this URL is often the cause.
    pub fn blame_proxy(&self, url: &Url, verdict: Verdict) -> Verdict {
        match self.proxy_for(url) {
            Ok(Some(proxy)) => verdict.about(format!("through the proxy of {}", proxy.origin)),
            _ => verdict,
        }
    }

    fn classify_error(&self, error: reqwest::Error) -> Verdict {
        match self.connect_limit {
            Some(limit) if error.is_timeout() => progress::stuck(limit, "--connect-timeout"),
            _ => classify(&error.without_url()),
        }
    }

    fn proxy_for(&self, url: &Url) -> Result<Option<ChosenProxy>, Verdict> {
        if self.unix_socket.is_some() {
            return Ok(None);
        }
        Ok(self.proxy.for_url(url)?)
    }

    fn is_http2_only(&self) -> bool {
        self.version == Some(Version::HTTP_2)
    }

    /// Gives the destination's URL the name that is to be sent, where a `Host` header or the name
    /// for TLS differs from the host of `real_url`. TLS still checks the name that was asked for.
    fn rename_host(&self, real_url: &Url, destination: &mut Destination, headers: &mut HeaderMap) {
        let Destination { url, tls } = destination;

        // HTTP/2 servers refuse a `Host` that differs from `:authority`, so move it into the URL.
        if self.is_http2_only()
            && let Some(host) = host_header(headers)
        {
            let is_renamed = set_host_name(url, host.host());
            if is_renamed {
                headers.remove(HOST);
                if tls.server_name.is_none() {
                    tls.server_name = Some(bare_host(real_url).into());
                }
                if host.port().is_none() {
                    let _ = url.set_port(None);
                }
                return;
            }
        }

        // Put the name for TLS in the URL, so that it is sent as SNI. Keep the real one in `Host`.
        if real_url.scheme() == "https"
            && let Some(name) = &tls.server_name
        {
            let is_renamed = set_host_name(url, name);
            let real_host = &real_url[Position::BeforeHost..Position::AfterPort];
            if is_renamed
                && !self.is_http2_only()
                && let Ok(real_host) = real_host.parse::<HeaderValue>()
            {
                headers.entry(HOST).or_insert(real_host);
            }
        }
    }

    /// Builds the client for one request to `url`, which is the real URL and not the renamed one.
    async fn client(
        &self,
        url: &Url,
        proxy: Option<ChosenProxy>,
        tls: &Tls,
        headers: &HeaderMap,
    ) -> Result<Client, Verdict> {
        let first_hop = proxy.as_ref().map_or(url, |proxy| &proxy.url);
        let needs_tls = url.scheme() == "https" || first_hop.scheme() == "https";
        // The CAs take milliseconds to load, so plain HTTP goes without them.
        let mut tls_config = if needs_tls {
            tls.load().await?.config
        } else {
            Tls::unused_config()?
        };
        tls_config.alpn_protocols = self.alpn_protocols(headers);
        let connecting = if needs_tls {
            Activity::ConnectWithTls
        } else {
            Activity::Connect
        };
        let resolver = ServerResolver::new(first_hop, &self.overrides, self.family, connecting);

        let mut builder = base_builder().tls_backend_preconfigured(tls_config);
        match &self.unix_socket {
            Some(path) => builder = builder.unix_socket(path.clone()),
            None => resolver.check_family()?,
        }
        if let Some(proxy) = proxy {
            builder = builder.proxy(proxy.for_reqwest);
        }
        if let Some(agent) = &self.user_agent {
            builder = builder.user_agent(agent);
        }
        if self.is_http2_only() {
            builder = builder.http2_prior_knowledge();
        }
        progress::note(connecting);
        builder
            .dns_resolver(resolver)
            .connect_timeout(self.connect_timeout())
            .build()
            .map_err(|error| classify(&error))
    }

    /// Returns the protocols to offer. A request with a `Host` header offers HTTP/2 only if that
    /// was demanded, since HTTP/2 servers refuse a `Host` that differs from `:authority`.
    fn alpn_protocols(&self, headers: &HeaderMap) -> Vec<Vec<u8>> {
        match self.version {
            Some(Version::HTTP_2) => vec![b"h2".into()],
            None if !headers.contains_key(HOST) => vec![b"h2".into(), b"http/1.1".into()],
            _ => vec![b"http/1.1".into()],
        }
    }

    /// Returns reqwest's limit on connecting. There always is one, because reqwest shares it out
    /// among the name's addresses, so that a silent address does not hide the rest.
    fn connect_timeout(&self) -> Duration {
        let longest = self.limit + CONNECT_MARGIN;
        self.connect_limit.unwrap_or(longest).min(longest)
    }
}

fn host_header(headers: &HeaderMap) -> Option<Authority> {
    Authority::try_from(headers.get(HOST)?.as_bytes()).ok()
}

/// Sets the host of a URL, and returns whether it did. It refuses an IP address, because reqwest
/// would connect to that address without asking the resolver.
fn set_host_name(url: &mut Url, name: &str) -> bool {
    if name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() {
        return false;
    }
    url.set_host(Some(name)).is_ok()
}

/// Returns a builder with the settings that every client has.
fn base_builder() -> ClientBuilder {
    // While a body waits for its memory reservation, the server goes on filling HTTP/2's window. So
    // the more targets there are, the smaller each window is.
    let targets = TARGETS.load(Relaxed).max(1);
    let window = (ALL_WINDOWS_BYTES / targets).max(MIN_WINDOW_BYTES);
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
        .http1_max_headers(MAX_RESPONSE_HEADERS)
        .http2_initial_stream_window_size(window as u32)
        .no_proxy()
}
