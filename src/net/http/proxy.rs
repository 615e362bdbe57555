//! Choosing a proxy, by curl's rules. reqwest's own reading of the variables differs.

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use super::Address;
use crate::base::invalid::Invalid;
use crate::base::text::unquoted;
use crate::base::variable::variable;

const DEFAULT_PORT: u16 = 1080;

/// Each takes the place of its variables.
#[derive(Clone, Default)]
pub struct ProxySettings {
    /// Empty for none.
    pub proxy: Option<String>,
    pub no_proxy: Option<String>,
}

pub struct Proxy {
    pub setting: reqwest::Proxy,
    pub url: Url,
    /// The option or variable that names it.
    pub origin: &'static str,
}

impl ProxySettings {
    pub fn check(&self) -> Result<(), Invalid> {
        self.proxy
            .iter()
            .filter(|text| !text.is_empty())
            .try_for_each(|text| parse("--proxy", text).map(drop))
    }

    pub fn for_url(&self, url: &Url) -> Result<Option<Proxy>, Invalid> {
        // Not HTTP_PROXY: under CGI, a request's `Proxy` header sets it.
        let names: &[&'static str] = match url.scheme() {
            "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
            _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
        };
        let given = self.proxy.clone().map(|text| ("--proxy", text));
        let chosen = given.or_else(|| names.iter().find_map(|&name| Some((name, variable(name)?))));
        let no_proxy = || {
            self.no_proxy
                .clone()
                .or_else(|| variable("no_proxy"))
                .or_else(|| variable("NO_PROXY"))
        };
        chosen
            .filter(|(_, text)| {
                !text.is_empty() && !is_exempt(url, &no_proxy().unwrap_or_default())
            })
            .map(|(origin, text)| parse(origin, &text))
            .transpose()
    }
}

fn parse(origin: &'static str, text: &str) -> Result<Proxy, Invalid> {
    let text = unquoted(text);
    if text
        .split_once("://")
        .is_some_and(|(scheme, _)| scheme.to_lowercase().starts_with("socks"))
    {
        return Err(
            Invalid::new(format!("{origin}: SOCKS proxies are not supported"))
                .hint("use an HTTP proxy, or list the host in no_proxy"),
        );
    }
    let Address { mut url, login } =
        Address::parse(text).map_err(|problem| problem.about(origin))?;
    // A parsed URL does not tell port 80 from none.
    if url.scheme() == "http"
        && url.port().is_none()
        && !text.trim_end_matches('/').ends_with(":80")
    {
        let _ = url.set_port(Some(DEFAULT_PORT));
    }
    let mut setting = reqwest::Proxy::all(url.clone())
        .map_err(|_| Invalid::new(format!("{origin} is not a proxy's URL")))?;
    if let Some(login) = login {
        setting = setting.custom_http_auth(login);
    }
    Ok(Proxy {
        setting,
        url,
        origin,
    })
}

fn is_exempt(url: &Url, no_proxy: &str) -> bool {
    if no_proxy.trim() == "*" {
        return true;
    }
    // curl takes `*` only as the whole value.
    let entries: Vec<&str> = no_proxy
        .split([',', ' '])
        .map(|entry| entry.trim_end_matches('.'))
        .filter(|e| *e != "*")
        .collect();
    let matcher = Matcher::builder()
        .all("http://proxy")
        .no(entries.join(",").to_lowercase())
        .build();
    let host = format!(
        "http://{}",
        url.host_str().unwrap_or_default().trim_end_matches('.')
    );
    host.parse()
        .is_ok_and(|host| matcher.intercept(&host).is_none())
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
