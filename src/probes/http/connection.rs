//! How to reach the server, from curl's flags.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::Version;

use crate::base::duration::positive_duration;
use crate::base::invalid::Invalid;
use crate::base::source::Source;
use crate::inputs::{Inputs, MayBeSecret};
use crate::net::Family;
use crate::net::http::{Override, ProxySettings, Route};
use crate::net::tls::{Mode, Tls, TlsArgs, TlsParams, Versions};

/// The flags for a version of HTTP, of which the last one given counts.
const VERSION_FLAGS: [&str; 3] = ["http1_0", "http1_1", "http2_prior_knowledge"];

/// The flags that say how to connect.
#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct ConnectionArgs {
    /// The time limit for the lookup, connecting and TLS, within that of the attempt
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, hide_short_help = true)]
    connect_timeout: Option<Duration>,

    /// Use only IPv4 addresses
    #[arg(short = '4', long, overrides_with = "ipv6", hide_short_help = true)]
    ipv4: bool,

    /// Use only IPv6 addresses
    #[arg(short = '6', long, hide_short_help = true)]
    ipv6: bool,

    /// Use these addresses for a name, or *, and a port; repeatable
    #[arg(long, value_name = "NAME:PORT:ADDRESS", hide_short_help = true)]
    resolve: Vec<Override>,

    /// Connect to this socket in place of the URL's host
    #[arg(long, value_name = "PATH", hide_short_help = true)]
    unix_socket: Option<PathBuf>,

    /// This proxy, or '' for none, in place of the variables'; may be env:NAME or file:PATH
    #[arg(short = 'x', long, value_name = "URL", hide_short_help = true, add = MayBeSecret)]
    proxy: Option<Source>,

    /// The hosts to reach without a proxy, in place of no_proxy
    #[arg(long, value_name = "LIST", hide_short_help = true)]
    noproxy: Option<String>,

    /// Speak HTTP/1.0
    #[arg(
        short = '0',
        long = "http1.0",
        overrides_with_all = VERSION_FLAGS,
        hide_short_help = true
    )]
    http1_0: bool,

    /// Speak HTTP/1.1, even if the server offers HTTP/2
    #[arg(long = "http1.1", overrides_with_all = VERSION_FLAGS, hide_short_help = true)]
    http1_1: bool,

    /// Speak HTTP/2 at once, also without TLS
    #[arg(long, hide_short_help = true)]
    http2_prior_knowledge: bool,

    /// Require TLS 1.3
    #[arg(long = "tlsv1.3", hide_short_help = true)]
    tls1_3: bool,

    /// The highest version of TLS
    #[arg(long, value_name = "VERSION", value_parser = ["1.2", "1.3"], hide_short_help = true)]
    tls_max: Option<String>,

    #[command(flatten)]
    pub tls: TlsArgs,
}

impl ConnectionArgs {
    /// Whether a flag may lead the connection to another place than the URL's host.
    pub fn goes_elsewhere(&self) -> bool {
        let is_no_proxy = |proxy: &Source| matches!(proxy, Source::Text(url) if url.is_empty());
        let has_proxy = self.proxy.as_ref().is_some_and(|proxy| !is_no_proxy(proxy));
        has_proxy || self.unix_socket.is_some() || !self.resolve.is_empty()
    }

    /// Whether a flag is given that makes sense only with TLS.
    pub fn expects_tls(&self) -> bool {
        self.tls.cacert.is_some() || self.tls.cert.is_some() || self.tls.tls_server_name.is_some()
    }

    pub fn route(&self, attempt_limit: Duration, inputs: &Inputs) -> Result<Route, Invalid> {
        let proxy = ProxySettings {
            proxy: inputs.read_option(&self.proxy)?,
            no_proxy: self.noproxy.clone(),
        };
        proxy.check()?;
        Ok(Route {
            tls: self.read_tls(inputs)?,
            unix_socket: self.unix_socket.clone(),
            version: self.http_version(),
            family: Family::from_flags(self.ipv4, self.ipv6),
            overrides: self.resolve.clone(),
            proxy,
            connect_limit: self.connect_timeout,
            ..Route::plain(attempt_limit)
        })
    }

    fn read_tls(&self, inputs: &Inputs) -> Result<Tls, Invalid> {
        let versions = Versions::default()
            .at_least(if self.tls1_3 { "1.3" } else { "1.2" })?
            .at_most(self.tls_max.as_deref().unwrap_or("1.3"))
            .map_err(|problem| problem.about("--tls-max"))?;
        let params = TlsParams {
            ca: inputs.variable("CURL_CA_BUNDLE").map(Into::into),
            versions,
            ..TlsParams::default()
        };
        let (_mode, tls) = self.tls.over(params, Mode::VerifyFull)?;
        Ok(tls)
    }

    fn http_version(&self) -> Option<Version> {
        if self.http1_0 {
            Some(Version::HTTP_10)
        } else if self.http1_1 {
            Some(Version::HTTP_11)
        } else if self.http2_prior_knowledge {
            Some(Version::HTTP_2)
        } else {
            None
        }
    }
}
