//! The proxy variables, by curl's rules. reqwest's own reading differs.

use hyper_util::client::proxy::matcher::Matcher;
use url::Url;

use super::Address;
use crate::base::invalid::Invalid;
use crate::base::variable::variable;

pub struct Proxy {
    pub setting: reqwest::Proxy,
    pub is_https: bool,
}

pub fn for_url(url: &Url) -> Result<Option<Proxy>, Invalid> {
    // Not HTTP_PROXY: under CGI, a request's `Proxy` header sets it.
    let names: &[&str] = match url.scheme() {
        "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
    };
    let Some((name, value)) = names.iter().find_map(|name| Some((name, variable(name)?))) else {
        return Ok(None);
    };
    if is_exempt(url, &variable("no_proxy").or_else(|| variable("NO_PROXY")).unwrap_or_default()) {
        return Ok(None);
    }
    let Address { url: proxy, login } = Address::parse(&value).map_err(|problem| problem.about(name))?;
    let is_https = proxy.scheme() == "https";
    let mut setting =
        reqwest::Proxy::all(proxy).map_err(|_| Invalid::new(format!("{name} is not a proxy's URL")))?;
    if let Some(login) = login {
        setting = setting.custom_http_auth(login);
    }
    Ok(Some(Proxy { setting, is_https }))
}

fn is_exempt(url: &Url, no_proxy: &str) -> bool {
    if no_proxy.trim() == "*" {
        return true;
    }
    // curl takes `*` only as the whole value.
    let entries: Vec<&str> =
        no_proxy.split([',', ' ']).map(|entry| entry.trim_end_matches('.')).filter(|e| *e != "*").collect();
    let matcher = Matcher::builder().all("http://proxy").no(entries.join(",").to_lowercase()).build();
    let host = format!("http://{}", url.host_str().unwrap_or_default().trim_end_matches('.'));
    host.parse().is_ok_and(|host| matcher.intercept(&host).is_none())
}
