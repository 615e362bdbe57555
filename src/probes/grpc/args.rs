//! The command line of the `grpc` probe.

use std::time::Duration;

use http::HeaderValue;

use crate::base::duration::positive_duration;
use crate::base::source::Source;
use crate::inputs::Holds;
use crate::net::tls::OptionalTlsArgs;
use crate::probes::shared::header::Header;

const EXAMPLES: &str = "\
Examples:
  waitfor grpc orders:50051
  waitfor grpc orders:443 --tls --service shop.Orders -H 'authorization: env:AUTHORIZATION'
  waitfor grpc -addr=:50051 -service shop.Orders -connect-timeout 250ms";

/// The arguments of `waitfor grpc`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct GrpcArgs {
    /// Also :PORT, a socket's path, a grpc://, grpcs://, http:// or https:// URL, or -addr
    #[arg(value_name = "HOST:PORT", required = true, add = Holds::Address)]
    pub targets: Vec<Source>,

    /// The service to ask about [default: the whole server]
    #[arg(long, value_name = "NAME")]
    service: Option<String>,

    /// Metadata; its value may be env:NAME or file:PATH; repeatable
    #[arg(short = 'H', long, value_name = "NAME: VALUE", add = Holds::Header)]
    pub header: Vec<Header>,

    /// What the user-agent header starts with
    #[arg(
        long,
        value_name = "TEXT",
        hide_short_help = true,
        value_parser = |text: &str| text.parse::<HeaderValue>()
    )]
    pub user_agent: Option<HeaderValue>,

    /// The time limit for the lookup, connecting and TLS, within that of the attempt
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, hide_short_help = true)]
    pub connect_timeout: Option<Duration>,

    /// The time limit for the answer, within that of the attempt
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, hide_short_help = true)]
    pub rpc_timeout: Option<Duration>,

    #[command(flatten)]
    pub tls: OptionalTlsArgs,
}

impl GrpcArgs {
    /// The service to ask about. In the health protocol, an empty name means the whole server.
    pub fn service_name(&self) -> &str {
        self.service.as_deref().unwrap_or_default()
    }
}
