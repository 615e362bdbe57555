//! What is sent, from curl's flags.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::inputs::Inputs;
use crate::net::http::{Address, Route, basic_login, secret_header};
use crate::probes::shared::header::{self, Header};

#[derive(clap::Args)]
#[command(next_help_heading = "Request")]
pub struct RequestArgs {
    /// The method [default: GET, or POST with --data]
    #[arg(short = 'X', long, value_name = "METHOD", value_parser = |name: &str| name.to_uppercase().parse::<Method>())]
    request: Option<Method>,

    /// Send HEAD
    #[arg(short = 'I', long, conflicts_with = "data")]
    pub head: bool,

    /// A header; its value may be env:NAME or file:PATH; repeatable
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<Header>,

    /// The body; may be env:NAME, file:PATH or @PATH; repeated, joined by &
    #[arg(short, long, value_parser = data, allow_hyphen_values = true)]
    data: Vec<Source>,

    /// Basic authentication; the whole, or each half, may be env:NAME or file:PATH
    #[arg(short, long, value_name = "USER:PASSWORD", value_parser = login, conflicts_with = "bearer")]
    user: Option<(Source, Option<Source>)>,

    /// A bearer token; best as env:NAME or file:PATH
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    bearer: Option<Source>,

    /// Speak HTTP/2 at once, also without TLS
    #[arg(long)]
    pub http2_prior_knowledge: bool,

    /// Connect to this socket in place of the URL's host
    #[arg(long, value_name = "PATH")]
    pub unix_socket: Option<PathBuf>,

    /// Accepted, like -s, -S, -L and -o /dev/null, so that a curl line can be pasted
    #[arg(short = 'f', long = "fail", short_aliases = ['s', 'S', 'L'], aliases = ["silent", "show-error", "location"], overrides_with = "_pasted")]
    _pasted: bool,

    #[arg(short = 'o', long = "output", value_parser = ["/dev/null"], hide = true)]
    _output: Option<String>,

    #[arg(skip)]
    last_body: Mutex<Bytes>,
}

fn data(text: &str) -> Result<Source, &'static str> {
    text.strip_prefix('@').map_or_else(|| text.parse(), |path| format!("file:{path}").parse())
}

fn login(text: &str) -> Result<(Source, Option<Source>), &'static str> {
    let prefix =
        ["env:", "file:", "text:"].into_iter().find(|prefix| text.starts_with(prefix)).unwrap_or_default();
    match text[prefix.len()..].find(':').map(|at| text.split_at(prefix.len() + at)) {
        Some((user, password)) if prefix != "text:" => Ok((user.parse()?, Some(password[1..].parse()?))),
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
    pub fn read(&self, mut address: Option<Address>, inputs: &Inputs) -> Result<Option<Outgoing>, Invalid> {
        let mut headers = header::read_all(&self.header, inputs)?;
        if let Some(login) = self.authorization(inputs)?.or_else(|| address.as_mut()?.login.take()) {
            headers.entry(AUTHORIZATION).or_insert(login);
        }
        let parts = self
            .data
            .iter()
            .filter_map(|part| inputs.read(part).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        parts.iter().for_each(|part| remember_data(part));
        let body = (!self.data.is_empty()).then(|| self.shared_body(parts.join("&")));
        if body.is_some() {
            headers
                .entry(CONTENT_TYPE)
                .or_insert(HeaderValue::from_static("application/x-www-form-urlencoded"));
        }
        let default = match (self.head, &body) {
            (true, _) => Method::HEAD,
            (_, Some(_)) => Method::POST,
            _ => Method::GET,
        };
        Ok(address.map(|address| Outgoing {
            url: address.url,
            method: self.request.clone().unwrap_or(default),
            keeps_method: self.request.is_some(),
            headers,
            body,
        }))
    }

    /// One copy for all the gate's targets.
    fn shared_body(&self, body: String) -> Bytes {
        let mut last = self.last_body.lock().unwrap_or_else(PoisonError::into_inner);
        if *last != body {
            *last = body.into();
        }
        last.clone()
    }

    fn authorization(&self, inputs: &Inputs) -> Result<Option<HeaderValue>, Invalid> {
        if let Some(token) = inputs.read_option(&self.bearer)? {
            if token.trim().is_empty() {
                return Err(Invalid::new("--bearer is empty"));
            }
            return secret_header(&AUTHORIZATION, &format!("Bearer {}", token.trim())).map(Some);
        }
        let Some((first, second)) = &self.user else { return Ok(None) };
        let second = inputs.read_option(second)?;
        let Some(first) = inputs.read(first)? else { return Ok(None) };
        let (user, password) = second
            .as_deref()
            .map(|password| (first.as_str(), password))
            .or(first.split_once(':'))
            .unwrap_or((&first, ""));
        basic_login(user, password).map(Some)
    }
}

/// A server may echo the body, or only the fields of a form or of JSON that hold secrets.
fn remember_data(data: &str) {
    crate::base::secret::remember(data);
    let fields = data.split(['&', ',', '{', '}']).filter_map(|field| field.split_once(['=', ':']));
    for (_, value) in fields.filter(|(name, _)| crate::base::secret::is_sensitive_name(name)) {
        crate::base::secret::remember(crate::base::text::unquoted(value));
    }
}

impl Outgoing {
    pub async fn send(&self, route: &Route) -> Result<Response, Verdict> {
        let mut request = route.request(self.method.clone(), &self.url).await?;
        request.builder = request.builder.headers(self.headers.clone());
        match &self.body {
            Some(body) => request.builder = request.builder.body(body.clone()),
            // Some servers answer 411 to a POST of no stated length.
            None if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) => {
                request.builder = request.builder.header("content-length", 0);
            }
            None => {}
        }
        request.send().await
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
