//! Choosing a proxy, by curl's rules. reqwest's own reading of the variables differs.

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use super::address::Address;
use crate::base::invalid::Invalid;
use crate::base::text::unquoted;
use crate::base::variable::variable;

/// The port that curl assumes for an HTTP proxy.
const DEFAULT_PORT: u16 = 1080;
/// The option that names a proxy.
const PROXY_OPTION: &str = "--proxy";
/// The variables that name a proxy for HTTPS. The first that is set wins.
const HTTPS_VARIABLES: &[&str] = &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
/// The variables that name a proxy for HTTP. `HTTP_PROXY` is left out, because under CGI a
/// request's `Proxy` header sets it.
const HTTP_VARIABLES: &[&str] = &["http_proxy", "all_proxy", "ALL_PROXY"];

/// What the options say about proxies. Each field that is set takes the place of its variables.
#[derive(Clone, Default)]
pub struct ProxySettings {
    /// The URL of the proxy. An empty one means that no proxy is used.
    pub proxy: Option<String>,
    /// The list of hosts that are reached without the proxy.
    pub no_proxy: Option<String>,
}

/// The proxy that a request goes through.
pub struct ChosenProxy {
    /// The proxy with its login, as reqwest takes it.
    pub for_reqwest: reqwest::Proxy,
    pub url: Url,
    /// The option or variable that names the proxy.
    pub origin: &'static str,
}

impl ProxySettings {
    /// Checks the URL that `--proxy` gives.
    pub fn check(&self) -> Result<(), Invalid> {
        if let Some(text) = &self.proxy
            && !text.is_empty()
        {
            parse(PROXY_OPTION, text)?;
        }
        Ok(())
    }

    /// Returns the proxy for a request to `url`, or `None` if the request goes straight there.
    pub fn for_url(&self, url: &Url) -> Result<Option<ChosenProxy>, Invalid> {
        if let Some(text) = &self.proxy {
            return self.unless_exempt(url, PROXY_OPTION, text);
        }
        let names = match url.scheme() {
            "https" => HTTPS_VARIABLES,
            _ => HTTP_VARIABLES,
        };
        for name in names {
            if let Some(text) = variable(name) {
                return self.unless_exempt(url, name, &text);
            }
        }
        Ok(None)
    }

    /// Parses the proxy's URL in `text`, unless it is empty or `url` is to be reached without it.
    fn unless_exempt(
        &self,
        url: &Url,
        origin: &'static str,
        text: &str,
    ) -> Result<Option<ChosenProxy>, Invalid> {
        if text.is_empty() || is_exempt(url, &self.exempt_hosts()) {
            return Ok(None);
        }
        parse(origin, text).map(Some)
    }

    fn exempt_hosts(&self) -> String {
        self.no_proxy
            .clone()
            .or_else(|| variable("no_proxy"))
            .or_else(|| variable("NO_PROXY"))
            .unwrap_or_default()
    }
}

fn parse(origin: &'static str, text: &str) -> Result<ChosenProxy, Invalid> {
    let text = unquoted(text);
    if let Some((scheme, _)) = text.split_once("://")
        && scheme.to_lowercase().starts_with("socks")
    {
        let problem = Invalid::new(format!("{origin}: SOCKS proxies are not supported"));
        return Err(problem.hint("use an HTTP proxy, or list the host in no_proxy"));
    }
    let Address { mut url, login } =
        Address::parse(text).map_err(|problem| problem.about(origin))?;
    // A parsed URL does not tell port 80 from none, so look at the text too.
    let has_port = url.port().is_some() || text.trim_end_matches('/').ends_with(":80");
    if url.scheme() == "http" && !has_port {
        let _ = url.set_port(Some(DEFAULT_PORT));
    }
    let mut for_reqwest = reqwest::Proxy::all(url.clone())
        .map_err(|_| Invalid::new(format!("{origin} is not a proxy's URL")))?;
    if let Some(login) = login {
        for_reqwest = for_reqwest.custom_http_auth(login);
    }
    Ok(ChosenProxy {
        for_reqwest,
        url,
        origin,
    })
}

/// Whether the list `no_proxy` covers the host of `url`. A name's final dot is ignored.
fn is_exempt(url: &Url, no_proxy: &str) -> bool {
    if no_proxy.trim() == "*" {
        return true;
    }
    // curl takes `*` only as the whole value.
    let entries: Vec<&str> = no_proxy
        .split([',', ' '])
        .map(|entry| entry.trim_end_matches('.'))
        .filter(|entry| *entry != "*")
        .collect();
    // hyper-util matches such a list only while it picks a proxy, so give it a made-up one.
    let matcher = Matcher::builder()
        .all("http://proxy")
        .no(entries.join(",").to_lowercase())
        .build();
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    format!("http://{host}")
        .parse()
        .is_ok_and(|uri| matcher.intercept(&uri).is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proxy_with_no_port_has_curls() {
        for (text, port) in [
            ("proxy", 1080),
            ("http://app:80@proxy/", 1080),
            ("[::80]", 1080),
            ("proxy:80", 80),
            ("http://proxy:80/", 80),
            ("proxy:3128", 3128),
            ("https://proxy", 443),
        ] {
            assert_eq!(
                parse("", text).unwrap().url.port_or_known_default(),
                Some(port),
                "{text}"
            );
        }
    }
}
