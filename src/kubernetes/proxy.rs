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

#[derive(Clone)]
pub struct Proxy {
    protocol: Protocol,
    host: String,
    port: u16,
    login: Option<(String, Secret)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Http,
    Https,
    Socks5,
}

impl Proxy {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let invalid =
            || Invalid::new("not a proxy's URL, which starts with http://, https:// or socks5://");
        let scheme = if text.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{}", text.trim())).map_err(|_| invalid())?;
        let (protocol, default_port) = match url.scheme() {
            "http" => (Protocol::Http, 80),
            "https" => (Protocol::Https, 443),
            "socks5" | "socks5h" => (Protocol::Socks5, 1080),
            _ => return Err(invalid()),
        };
        // After a `/` in a password, part of the login would pass for the host.
        if url[url::Position::BeforePath..].contains('@') {
            return Err(invalid().hint("write /, ? and # in a password as %2F, %3F and %23"));
        }
        let password = Secret::new(percent_decoded(url.password().unwrap_or_default()));
        Ok(Self {
            protocol,
            host: url
                .host_str()
                .ok_or_else(invalid)?
                .trim_matches(['[', ']'])
                .into(),
            port: url.port().unwrap_or(default_port),
            login: (!url.username().is_empty())
                .then(|| (percent_decoded(url.username()), password)),
        })
    }

    /// For a server at `host`, in lower case.
    pub fn from_variables(is_https: bool, host: &str, port: u16) -> Result<Option<Self>, Invalid> {
        let first_of = |names: [&'static str; 2]| {
            names
                .into_iter()
                .find_map(|name| Some((name, variable(name)?)))
        };
        let no_proxy = first_of(["NO_PROXY", "no_proxy"]).unwrap_or_default().1;
        match first_of(if is_https {
            ["HTTPS_PROXY", "https_proxy"]
        } else {
            ["HTTP_PROXY", "http_proxy"]
        }) {
            Some((name, url)) if !is_exempt(host, port, &no_proxy) => Self::parse(&url)
                .map(Some)
                .map_err(|problem| problem.about(name)),
            _ => Ok(None),
        }
    }

    /// A tunnel to `host:port`.
    pub async fn connect(&self, server: &str) -> Result<Connection, Verdict> {
        let own = Endpoint::new(&self.host, self.port);
        self.tunnel(server)
            .await
            .map_err(|verdict| verdict.about(format!("its proxy {own}")))
    }

    async fn tunnel(&self, server: &str) -> Result<Connection, Verdict> {
        let mut connection: Connection =
            Box::new(connect_any(resolve(&self.host, self.port).await?).await?);
        if self.protocol == Protocol::Https {
            let connector = Tls::verifying(Verify::ChainAndName).load().await?;
            connection = Box::new(connector.connect(&self.host, connection).await?);
        }
        // The handshakes would connect by themselves, and hide why they could not.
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
        let tunnel = if self.protocol == Protocol::Socks5 {
            let mut socks = SocksV5::new(Uri::default(), open);
            if let Some((user, password)) = &self.login {
                socks = socks.with_auth(user.clone(), password.expose().into());
            }
            socks
                .oneshot(server)
                .boxed()
                .await
                .map_err(|error| refused(error.to_string()))?
        } else {
            let mut tunnel = Tunnel::new(Uri::default(), open);
            if let Some((user, password)) = &self.login {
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

/// An entry of `no_proxy` that makes no sense, such as `10.*`, matches nothing.
fn is_exempt(host: &str, port: u16, no_proxy: &str) -> bool {
    let address = host.parse::<IpAddr>().ok();
    let matches = |entry: &str| {
        if entry.contains('/') {
            return address
                .zip(entry.parse::<IpNet>().ok())
                .is_some_and(|(address, network)| network.contains(&address));
        }
        let name = match entry.parse::<IpAddr>() {
            Ok(_) => entry,
            Err(_) => entry
                .strip_suffix(&format!(":{port}"))
                .unwrap_or(entry)
                .trim_matches(['[', ']']),
        };
        match (address, name.strip_prefix("*.").or(name.strip_prefix('.'))) {
            _ if entry == "*" => true,
            (Some(address), _) => name.parse() == Ok(address),
            (None, Some(parent)) => host.ends_with(&format!(".{parent}")),
            (None, None) => !name.is_empty() && format!(".{host}").ends_with(&format!(".{name}")),
        }
    };
    host == "localhost"
        || address.is_some_and(|address| address.to_canonical().is_loopback())
        || no_proxy
            .to_lowercase()
            .split(',')
            .map(str::trim)
            .any(matches)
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
            exempting
                .iter()
                .for_each(|list| assert!(is_exempt(host, 6443, list), "{host} {list}"));
            others
                .iter()
                .for_each(|list| assert!(!is_exempt(host, 6443, list), "{host} {list}"));
        }
    }
}
