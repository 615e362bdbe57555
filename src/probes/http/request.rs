//! What is sent, from curl's flags.

use bytes::Bytes;
use reqwest::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, HeaderMap,
    HeaderValue, REFERER, USER_AGENT,
};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use super::data::DataArgs;
use crate::base::invalid::Invalid;
use crate::base::source::{PREFIXES, Source};
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::{Holds, Inputs, MayBeSecret};
use crate::net::http::{self, Address, Route, basic_login, secret_header};
use crate::probes::shared::header::{self, Header};

#[derive(clap::Args)]
#[command(next_help_heading = "Request")]
pub struct RequestArgs {
    /// The method [default: GET, or POST with --data]
    #[arg(short = 'X', long, value_name = "METHOD", value_parser = |name: &str| name.to_uppercase().parse::<Method>())]
    request: Option<Method>,

    /// Send HEAD
    #[arg(short = 'I', long, hide_short_help = true)]
    head: bool,

    /// A header; its value may be env:NAME or file:PATH; repeatable
    #[arg(short = 'H', long, value_name = "NAME: VALUE", add = Holds::Header)]
    header: Vec<Header>,

    /// Basic login; the whole, or each half, may be env:NAME or file:PATH
    #[arg(short, long, value_name = "USER:PASSWORD", value_parser = login, conflicts_with = "bearer", add = Holds::User)]
    user: Option<(Source, Option<Source>)>,

    /// A bearer token; best as env:NAME or file:PATH
    #[arg(
        long,
        value_name = "TOKEN",
        allow_hyphen_values = true,
        visible_alias = "oauth2-bearer", add = Holds::Password
    )]
    bearer: Option<Source>,

    /// The User-Agent header
    #[arg(short = 'A', long, value_name = "TEXT", hide_short_help = true, value_parser = |text: &str| text.parse::<HeaderValue>())]
    user_agent: Option<HeaderValue>,

    /// The Referer header
    #[arg(short = 'e', long, value_name = "URL", hide_short_help = true)]
    referer: Option<String>,

    /// Cookies; may be env:NAME or file:PATH; repeatable
    #[arg(short = 'b', long, value_name = "NAME=VALUE", hide_short_help = true, add = MayBeSecret)]
    cookie: Vec<Source>,

    /// Ask for gzip, and unpack it for the assertions
    #[arg(long, hide_short_help = true)]
    pub compressed: bool,

    #[command(flatten)]
    data: DataArgs,
}

fn login(text: &str) -> Result<(Source, Option<Source>), &'static str> {
    let prefix = PREFIXES
        .into_iter()
        .find(|prefix| text.starts_with(prefix))
        .unwrap_or_default();
    match text[prefix.len()..]
        .find(':')
        .map(|at| text.split_at(prefix.len() + at))
    {
        Some((user, password)) if prefix != "text:" => {
            Ok((user.parse()?, Some(password[1..].parse()?)))
        }
        _ => Ok((text.parse()?, None)),
    }
}

#[derive(Clone)]
pub struct Outgoing {
    pub url: Url,
    method: Method,
    /// `-X` holds through redirects, as in curl.
    keeps_method: bool,
    headers: HeaderMap,
    body: Option<Bytes>,
}

impl RequestArgs {
    pub fn gets_no_body(&self) -> bool {
        self.head || self.request == Some(Method::HEAD)
    }

    /// Unlike the other headers, it follows a redirect to another origin.
    pub fn user_agent(&self) -> Option<HeaderValue> {
        let agent = self
            .user_agent
            .clone()
            .unwrap_or(HeaderValue::from_static(http::USER_AGENT));
        let is_removed = self
            .header
            .iter()
            .any(|header| header.removes() == Some(&USER_AGENT));
        (!is_removed && !agent.is_empty()).then_some(agent)
    }

    pub fn read(
        &self,
        mut address: Option<Address>,
        inputs: &Inputs,
    ) -> Result<Option<Outgoing>, Invalid> {
        let data = self.data.read(inputs)?;
        let (query, body) = if self.data.get {
            (data, None)
        } else {
            (None, data)
        };
        if self.head && body.is_some() {
            return Err(
                Invalid::new("-I does not go with a body").hint("-G puts the data in the query")
            );
        }
        let login = self
            .authorization(inputs)?
            .or_else(|| address.as_mut()?.login.take());
        let headers = self.headers(login, body.is_some(), inputs)?;
        let default = match (self.head, &body) {
            (true, _) => Method::HEAD,
            (_, Some(_)) => Method::POST,
            _ => Method::GET,
        };
        let Some(Address { mut url, .. }) = address else {
            return Ok(None);
        };
        if let Some(more) = query {
            let own = url.query().map(|own| format!("{own}&")).unwrap_or_default();
            url.set_query(Some(&format!("{own}{}", String::from_utf8_lossy(&more))));
        }
        let method = self.request.clone().unwrap_or(default);
        Ok(Some(Outgoing {
            url,
            method,
            keeps_method: self.request.is_some(),
            headers,
            body,
        }))
    }

    /// `-H` overrides what the other flags imply.
    fn headers(
        &self,
        login: Option<HeaderValue>,
        has_body: bool,
        inputs: &Inputs,
    ) -> Result<HeaderMap, Invalid> {
        let mut headers = header::read_all(&self.header, inputs)?;
        let (is_json, fixed) = (self.data.is_json(), HeaderValue::from_static);
        let media_type = if is_json {
            "application/json"
        } else {
            "application/x-www-form-urlencoded"
        };
        let referer = self
            .referer
            .as_deref()
            .map(|url| url.trim_end_matches(";auto"))
            .filter(|url| !url.is_empty());
        for (name, implied) in [
            (AUTHORIZATION, login),
            (CONTENT_TYPE, has_body.then(|| fixed(media_type))),
            (ACCEPT, is_json.then(|| fixed(media_type))),
            (ACCEPT_ENCODING, self.compressed.then(|| fixed("gzip"))),
            (
                REFERER,
                referer
                    .map(|url| secret_header(&REFERER, url))
                    .transpose()?,
            ),
            (COOKIE, self.cookies(inputs)?),
        ] {
            if let Some(value) = implied {
                headers.entry(name).or_insert(value);
            }
        }
        for name in self.header.iter().filter_map(Header::removes) {
            headers.remove(name);
        }
        Ok(headers)
    }

    fn cookies(&self, inputs: &Inputs) -> Result<Option<HeaderValue>, Invalid> {
        let cookies = self
            .cookie
            .iter()
            .filter_map(|cookie| inputs.read(cookie).transpose());
        let cookies = cookies.collect::<Result<Vec<_>, _>>()?;
        if cookies.iter().any(|cookie| !cookie.contains('=')) {
            return Err(Invalid::new(
                "--cookie: expected NAME=VALUE; a cookie jar is not read",
            ));
        }
        (!cookies.is_empty())
            .then(|| secret_header(&COOKIE, &cookies.join("; ")))
            .transpose()
    }

    fn authorization(&self, inputs: &Inputs) -> Result<Option<HeaderValue>, Invalid> {
        if let Some(token) = inputs.read_option(&self.bearer)? {
            if token.trim().is_empty() {
                return Err(Invalid::new("--bearer is empty"));
            }
            return secret_header(&AUTHORIZATION, &format!("Bearer {}", token.trim())).map(Some);
        }
        let Some((first, second)) = &self.user else {
            return Ok(None);
        };
        let second = inputs.read_option(second)?;
        let Some(first) = inputs.read(first)? else {
            return Ok(None);
        };
        let (user, password) = second
            .as_deref()
            .map(|password| (first.as_str(), password))
            .or(first.split_once(':'))
            .unwrap_or((&first, ""));
        basic_login(user, password).map(Some)
    }
}

impl Outgoing {
    pub async fn send(&self, route: &Route) -> Result<Response, Verdict> {
        let mut headers = self.headers.clone();
        // Some servers answer 411 to a POST of no stated length.
        let is_empty = self.body.as_ref().is_none_or(Bytes::is_empty);
        if is_empty && matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        route
            .send(self.method.clone(), &self.url, headers, self.body.clone())
            .await
    }

    pub fn drop_credentials(&mut self) -> Result<(), Verdict> {
        self.headers.clear();
        match self.body {
            None => Ok(()),
            Some(_) => Err(Verdict::misconfigured(
                Reason::Redirect,
                "a redirect would take the request's body to another origin",
            )
            .hint("give that URL as the target")),
        }
    }

    pub fn follow(&mut self, status: StatusCode, mut next: Url) {
        let _ = (next.set_username(""), next.set_password(None));
        self.url = next;
        if status.as_u16() <= 303 && self.body.take().is_some() {
            self.headers.remove(CONTENT_TYPE);
            if !self.keeps_method {
                self.method = Method::GET;
            }
        }
    }
}
