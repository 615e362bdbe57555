//! The gRPC health service, `grpc.health.v1`.

mod health_probe;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use hyper_util::rt::TokioIo;
use tonic::metadata::MetadataMap;
use tonic::{Code, Request, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::shared::client::{ClientFlags, Dialect};
use super::shared::header::{self, Header};
use super::shared::{ProbeArgs, list};
use crate::base::duration::positive_duration;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::source::Source;
use crate::base::text::unquoted;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, Reloaded};
use crate::net::progress;
use crate::net::tls::{OptionalTlsArgs, Tls};
use crate::net::{Endpoint, READ_LIMIT, classify};

const EXAMPLES: &str = "\
Examples:
  waitfor grpc orders:50051
  waitfor grpc orders:443 --tls --service shop.Orders -H 'authorization: env:AUTHORIZATION'
  waitfor grpc -addr=:50051 -service shop.Orders -connect-timeout 250ms";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct GrpcArgs {
    /// Also :PORT, a socket's path, a grpc://, grpcs://, http:// or https:// URL, or -addr
    #[arg(value_name = "HOST:PORT", required = true, add = Holds::Address)]
    targets: Vec<Source>,

    /// The service to ask about [default: the whole server]
    #[arg(long, value_name = "NAME")]
    service: Option<String>,

    /// Metadata; its value may be env:NAME or file:PATH; repeatable
    #[arg(short = 'H', long, value_name = "NAME: VALUE", add = Holds::Header)]
    header: Vec<Header>,

    /// What the user-agent header starts with
    #[arg(long, value_name = "TEXT", hide_short_help = true, value_parser = |text: &str| text.parse::<http::HeaderValue>())]
    user_agent: Option<http::HeaderValue>,

    /// The time limit for the lookup, connecting and TLS, within that of the attempt
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, hide_short_help = true)]
    connect_timeout: Option<Duration>,

    /// The time limit for the answer, within that of the attempt
    #[arg(long, value_name = "DURATION", value_parser = positive_duration, hide_short_help = true)]
    rpc_timeout: Option<Duration>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

impl ProbeArgs for GrpcArgs {
    const ABOUT: &str = "Wait for a gRPC health service to say SERVING";
    const CLIENT_FLAGS: ClientFlags = health_probe::FLAGS;
    const DIALECT: Dialect = health_probe::dialect;
    const SCHEMES: &[&str] = &["grpc", "grpcs"];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let args = Arc::new(self);
        let target = |source: &Source| {
            let (address, own) = (source.clone(), args.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                let headers = header::read_all(&own.header, inputs)?;
                list::parse(inputs, &address, |text| own.settings(text, headers))
            })?;
            let name = settings.name(source, |settings| settings.endpoint.to_string());
            let service = args.service.as_ref().filter(|service| !service.is_empty());
            let name = service.map_or(name.clone(), |service| format!("{name}/{service}"));
            let needs = Needs::of(settings.preview(), |known| Needs::server(&known.endpoint));
            let probe = Grpc {
                settings,
                args: args.clone(),
            };
            Ok(Target {
                needs,
                ..Target::new(name, probe)
            })
        };
        list::expand(&args.targets, inputs)?
            .iter()
            .map(target)
            .collect()
    }
}

impl GrpcArgs {
    fn settings(&self, text: &str, headers: http::HeaderMap) -> Result<GrpcSettings, Invalid> {
        let mut dsn = Dsn::parse_address(&plain_address(text)?)?;
        dsn.expect_scheme(&["grpc", "grpcs", "http", "https", "h2c", "tcp", "unix"])?;
        let is_secure = dsn.has_any_scheme(&["grpcs", "https"]);
        let endpoint = dsn.endpoint(
            is_secure
                .then_some(443)
                .or(dsn.has_scheme("http").then_some(80)),
        )?;
        let mut warnings = Vec::new();
        if dsn.user.is_some() || dsn.password.is_some() {
            warnings.push("the URL's login was not sent; give it with -H");
        }
        if dsn.database.is_some() {
            warnings.push("the URL's path was not used; name a service with --service");
        }
        let warning = (!warnings.is_empty()).then(|| warnings.join("; "));
        Ok(GrpcSettings {
            endpoint,
            tls: self.tls.if_wanted(dsn.take_tls()?, is_secure)?,
            headers,
            warning,
        })
    }
}

/// From gRPC's own ways to name a server.
fn plain_address(text: &str) -> Result<String, Invalid> {
    let text = unquoted(text);
    let text = ["dns:///", "passthrough:///"]
        .iter()
        .find_map(|scheme| text.strip_prefix(scheme))
        .unwrap_or(text);
    let is_port = |digits: &str| digits.parse::<u16>().is_ok();
    Ok(match text.split_once(':') {
        Some(("", port)) if is_port(port) => format!("localhost{text}"),
        Some(("unix", path)) if path.starts_with('/') => {
            format!("/{}", path.trim_start_matches('/'))
        }
        Some((scheme @ ("dns" | "unix" | "unix-abstract" | "xds"), rest)) if !is_port(rest) => {
            return Err(
                Invalid::new(format!("this form of {scheme}: is not supported"))
                    .hint("give HOST:PORT, or a socket's absolute path"),
            );
        }
        _ => text.into(),
    })
}

struct GrpcSettings {
    endpoint: Endpoint,
    tls: Option<Tls>,
    headers: http::HeaderMap,
    warning: Option<String>,
}

struct Grpc {
    settings: Reloaded<GrpcSettings>,
    args: Arc<GrpcArgs>,
}

impl Poller for Grpc {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let GrpcSettings {
            endpoint,
            tls,
            headers,
            warning,
        } = &*self.settings.get().await?;
        let mut request = Request::new(HealthCheckRequest {
            service: self.args.service.clone().unwrap_or_default(),
        });
        *request.metadata_mut() = MetadataMap::from_headers(headers.clone());

        let authority =
            self.args
                .tls
                .flags
                .tls_server_name
                .clone()
                .unwrap_or(if endpoint.is_socket() {
                    "localhost".into()
                } else {
                    endpoint.to_string()
                });
        let origin = format!(
            "{}://{authority}",
            if tls.is_some() { "https" } else { "http" }
        );
        let origin = origin
            .parse()
            .map_err(|_| Invalid::new("the host cannot be part of a URL"))?;
        let connecting = endpoint.connect_with(tls.as_ref(), &["h2"]);
        let connection =
            progress::within(self.args.connect_timeout, "--connect-timeout", connecting).await?;
        let mut connection = Some(TokioIo::new(connection));
        let hand_over = tower::service_fn(move |_| {
            std::future::ready(
                connection
                    .take()
                    .ok_or(std::io::Error::from(std::io::ErrorKind::UnexpectedEof)),
            )
        });
        let mut channel = tonic::transport::Endpoint::from_static("http://unused").origin(origin);
        if let Some(agent) = &self.args.user_agent {
            channel = channel
                .user_agent(agent)
                .map_err(|error| classify(&error))?;
        }
        let channel = channel
            .connect_with_connector(hand_over)
            .await
            .map_err(|error| classify(&error))?;

        let mut client = HealthClient::new(channel).max_decoding_message_size(READ_LIMIT);
        let checking = async {
            client
                .check(request)
                .await
                .map_err(|status| self.classify_status(&status))
        };
        match progress::within(self.args.rpc_timeout, "--rpc-timeout", checking)
            .await?
            .into_inner()
            .status()
        {
            ServingStatus::Serving => Ok(Ready {
                message: "SERVING".into(),
                warning: warning.clone(),
            }),
            ServingStatus::ServiceUnknown => Err(self.unknown_service()),
            other => Err(Verdict::not_yet(Reason::Status, other.as_str_name())),
        }
    }
}

impl Grpc {
    fn classify_status(&self, status: &Status) -> Verdict {
        if let Some(cause) = status.source() {
            return classify(cause).hint("does this port speak gRPC, and with or without TLS?");
        }
        // tonic tells of a gateway's error page only at the end of a complaint about its body.
        let (code, words) = match status
            .message()
            .rsplit_once("receiving response with status: ")
        {
            Some((_, http)) => (
                code_of(http),
                format!("the answer is not gRPC, but HTTP {}", quote(http)),
            ),
            None if status.message().is_empty() => (status.code(), format!("{:?}", status.code())),
            None => (
                status.code(),
                format!("{:?}: {}", status.code(), quote(status.message())),
            ),
        };
        match code {
            Code::NotFound => self.unknown_service(),
            Code::Unimplemented => Verdict::misconfigured(
                Reason::Protocol,
                format!("the server has no grpc.health.v1 service ({words})"),
            )
            .hint("add it, or a gateway's route to it; or wait with tcp"),
            Code::Unauthenticated => {
                Verdict::misconfigured(Reason::Auth, words).hint("check the credentials in -H")
            }
            Code::PermissionDenied => Verdict::misconfigured(Reason::Forbidden, words),
            _ => Verdict::not_yet(Reason::Status, words),
        }
    }

    fn unknown_service(&self) -> Verdict {
        match self.args.service.as_deref().unwrap_or_default() {
            "" => Verdict::absent(
                Reason::NotFound,
                "the server has no status for itself as a whole",
            )
            .hint("name a service with --service"),
            service => Verdict::absent(
                Reason::NotFound,
                format!("the server does not know the service \"{service}\""),
            ),
        }
    }
}

fn code_of(http_status: &str) -> Code {
    match http_status.get(..3) {
        Some("401") => Code::Unauthenticated,
        Some("403") => Code::PermissionDenied,
        _ => Code::Unavailable,
    }
}
