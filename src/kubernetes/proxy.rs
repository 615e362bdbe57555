//! A proxy on the way to the API server, chosen by Go's rules, which are not curl's.

use std::future::ready;
use std::io;
use std::net::IpAddr;

use futures_util::FutureExt;
use http::Uri;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use ipnet::IpNet;
use tower::ServiceExt;
use url::Url;

use crate::base::invalid::Invalid;
use crate::base::secret::Secret;
use crate::base::variable::variable;
use crate::base::verdict::{Reason, Verdict};
use crate::net::http::basic_login;
use crate::net::syntax::percent_decoded;
use crate::net::tls::{Tls, Verify};
use crate::net::{Connection, Endpoint, connect_any, resolve};

/// A proxy that opens tunnels to the API server.
#[derive(Clone)]
pub struct ApiProxy {
    scheme: ApiProxyScheme,
    host: String,
    port: u16,
    login: Option<ApiProxyLogin>,
}

#[derive(Clone)]
struct ApiProxyLogin {
    user: String,
    password: Secret,
}

#[derive(Clone, Copy, PartialEq)]
enum ApiProxyScheme {
    Http,
    Https,
    Socks5,
}

impl ApiProxy {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let invalid =
            || Invalid::new("not a proxy's URL, which starts with http://, https:// or socks5://");
        let prefix = if text.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{prefix}{}", text.trim())).map_err(|_| invalid())?;
        let (scheme, default_port) = match url.scheme() {
            "http" => (ApiProxyScheme::Http, 80),
            "https" => (ApiProxyScheme::Https, 443),
            "socks5" | "socks5h" => (ApiProxyScheme::Socks5, 1080),
            _ => return Err(invalid()),
        };
        // After a `/` in a password, part of the login would pass for the host.
        if url[url::Position::BeforePath..].contains('@') {
            return Err(invalid().hint("write /, ? and # in a password as %2F, %3F and %23"));
        }
        let host = url.host_str().ok_or_else(invalid)?;
        let login = ApiProxyLogin {
            user: percent_decoded(url.username()),
            password: Secret::new(percent_decoded(url.password().unwrap_or_default())),
        };
        Ok(Self {
            scheme,
            host: host.trim_matches(['[', ']']).into(),
            port: url.port().unwrap_or(default_port),
            login: (!login.user.is_empty()).then_some(login),
        })
    }

    /// The proxy that the environment names for this server. `host` must be in lower case.
    pub fn from_variables(is_https: bool, host: &str, port: u16) -> Result<Option<Self>, Invalid> {
        let no_proxy = variable("NO_PROXY").or_else(|| variable("no_proxy"));
        if is_exempt(host, port, &no_proxy.unwrap_or_default()) {
            return Ok(None);
        }
        let names = if is_https {
            ["HTTPS_PROXY", "https_proxy"]
        } else {
            ["HTTP_PROXY", "http_proxy"]
        };
        for name in names {
            if let Some(url) = variable(name) {
                let proxy = Self::parse(&url).map_err(|problem| problem.about(name))?;
                return Ok(Some(proxy));
            }
        }
        Ok(None)
    }

    /// Opens a tunnel to `server`, which is `host:port`.
    pub async fn connect(&self, server: &str) -> Result<Connection, Verdict> {
        let own = Endpoint::new(&self.host, self.port);
        self.tunnel(server)
            .await
            .map_err(|verdict| verdict.about(format!("its proxy {own}")))
    }

    async fn tunnel(&self, server: &str) -> Result<Connection, Verdict> {
        let mut connection: Connection =
            Box::new(connect_any(resolve(&self.host, self.port).await?).await?);
        if self.scheme == ApiProxyScheme::Https {
            let connector = Tls::verifying(Verify::ChainAndName).load().await?;
            connection = Box::new(connector.connect(&self.host, connection).await?);
        }
        // hyper's handshakes are given the open connection. If they connected by themselves, they
        // would hide the reason for a failure.
        let mut open = Some(TokioIo::new(connection));
        let open = tower::service_fn(move |_| {
            ready(
                open.take()
                    .ok_or(io::Error::from(io::ErrorKind::NotConnected)),
            )
        });
        let refused = |problem: String| Verdict::not_yet(Reason::Unreachable, problem);
        let server: Uri = format!("https://{server}")
            .parse()
            .map_err(|_| refused("not an address".into()))?;
        let tunnel = if self.scheme == ApiProxyScheme::Socks5 {
            let mut socks = SocksV5::new(Uri::default(), open);
            if let Some(ApiProxyLogin { user, password }) = &self.login {
                socks = socks.with_auth(user.clone(), password.expose().into());
            }
            socks
                .oneshot(server)
                .boxed()
                .await
                .map_err(|error| refused(error.to_string()))?
        } else {
            let mut tunnel = Tunnel::new(Uri::default(), open);
            if let Some(ApiProxyLogin { user, password }) = &self.login {
                tunnel = tunnel.with_auth(basic_login(user, password.expose())?);
            }
            tunnel
                .oneshot(server)
                .boxed()
                .await
                .map_err(|error| refused(error.to_string()))?
        };
        Ok(tunnel.into_inner())
    }
}

/// Whether a server is reached directly: it is on loopback, or `no_proxy` lists it.
fn is_exempt(host: &str, port: u16, no_proxy: &str) -> bool {
    let is_loopback = |address: IpAddr| address.to_canonical().is_loopback();
    if host == "localhost" || host.parse().is_ok_and(is_loopback) {
        return true;
    }
    no_proxy
        .to_lowercase()
        .split(',')
        .any(|entry| entry_matches(entry.trim(), host, port))
}

/// An entry of `no_proxy` that makes no sense, such as `10.*`, matches nothing.
fn entry_matches(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }
    if entry.contains('/') {
        return match (entry.parse::<IpNet>(), host.parse::<IpAddr>()) {
            (Ok(network), Ok(address)) => network.contains(&address),
            _ => false,
        };
    }
    let name = without_port(entry, port);
    if let Ok(address) = host.parse::<IpAddr>() {
        return name.parse() == Ok(address);
    }
    match name.strip_prefix("*.").or(name.strip_prefix('.')) {
        Some(parent) => host.ends_with(&format!(".{parent}")),
        None => !name.is_empty() && format!(".{host}").ends_with(&format!(".{name}")),
    }
}

/// Removes this port from an entry. One with another port is left as it is, and so matches no host.
fn without_port(entry: &str, port: u16) -> &str {
    // The last group of an IPv6 address can look like a port.
    if entry.parse::<IpAddr>().is_ok() {
        return entry;
    }
    let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
    name.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::is_exempt;

    #[test]
    fn no_proxy_is_read_as_go_reads_it() {
        for (host, exempting, others) in [
            (
                "api.example.com",
                &[
                    "*",
                    "a, example.com ,",
                    ".example.com",
                    "*.example.com",
                    "API.example.com:6443",
                ][..],
                &[
                    "",
                    ",",
                    "ample.com",
                    ".api.example.com",
                    "example.com:443",
                    "api.*",
                    "0.0.0.0/0",
                ][..],
            ),
            (
                "10.1.2.3",
                &["10.1.2.3", "10.1.2.3:6443", "10.*,10.0.0.0/8"],
                &["10.*", "2.3", "10.2.0.0/16", "::/0"],
            ),
            (
                "fd00::1",
                &["fd00:0::1", "[fd00::1]:6443", "fd00::/8"],
                &["[fd00::1]:443", "fd00::1/129"],
            ),
            ("localhost", &[""], &[]),
            ("127.0.0.9", &[""], &[]),
            ("::1", &[""], &[]),
        ] {
            for list in exempting {
                assert!(is_exempt(host, 6443, list), "{host} {list}");
            }
            for list in others {
                assert!(!is_exempt(host, 6443, list), "{host} {list}");
            }
        }
    }
}
