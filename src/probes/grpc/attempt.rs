//! One attempt: connect, call `Check`, and judge the answer.

use std::error::Error as _;
use std::sync::Arc;
use std::{future, io};

use http::Uri;
use hyper_util::rt::TokioIo;
use tonic::metadata::MetadataMap;
use tonic::transport::{self, Channel};
use tonic::{Code, Request, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::args::GrpcArgs;
use super::settings::GrpcSettings;
use crate::base::invalid::Invalid;
use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;
use crate::net::{READ_LIMIT, classify, progress};

/// The probe of one gRPC server.
pub struct Grpc {
    pub settings: Reloaded<GrpcSettings>,
    pub args: Arc<GrpcArgs>,
}

impl Poller for Grpc {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        let channel = self.connect(&settings).await?;
        let mut client = HealthClient::new(channel).max_decoding_message_size(READ_LIMIT);
        let asking = self.ask(&mut client, &settings);
        match progress::within(self.args.rpc_timeout, "--rpc-timeout", asking).await? {
            ServingStatus::Serving => Ok(Ready {
                message: "SERVING".into(),
                warning: settings.warning.clone(),
            }),
            ServingStatus::ServiceUnknown => Err(self.unknown_service()),
            other => Err(Verdict::not_yet(Reason::Status, other.as_str_name())),
        }
    }
}

impl Grpc {
    /// Connects as every probe does, and hands the connection to tonic.
    async fn connect(&self, settings: &GrpcSettings) -> Result<Channel, Verdict> {
        let origin = self.origin(settings)?;
        let connecting = settings
            .endpoint
            .connect_with(settings.tls.as_ref(), &["h2"]);
        let connection =
            progress::within(self.args.connect_timeout, "--connect-timeout", connecting).await?;

        // There is only this connection, so tonic fails if it tries to reconnect.
        let mut unused_connection = Some(TokioIo::new(connection));
        let connector = tower::service_fn(move |_| {
            let connection = unused_connection.take();
            future::ready(connection.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof)))
        });
        let mut builder = transport::Endpoint::from_static("http://unused").origin(origin);
        if let Some(agent) = &self.args.user_agent {
            builder = builder
                .user_agent(agent)
                .map_err(|error| classify(&error))?;
        }
        let channel = builder.connect_with_connector(connector).await;
        channel.map_err(|error| classify(&error))
    }

    /// The scheme and the authority that a request names.
    fn origin(&self, settings: &GrpcSettings) -> Result<Uri, Invalid> {
        let scheme = if settings.tls.is_some() {
            "https"
        } else {
            "http"
        };
        let authority = match &self.args.tls.flags.tls_server_name {
            Some(name) => name.clone(),
            None if settings.endpoint.is_socket() => "localhost".into(),
            None => settings.endpoint.to_string(),
        };
        format!("{scheme}://{authority}")
            .parse()
            .map_err(|_| Invalid::new("the host cannot be part of a URL"))
    }

    async fn ask(
        &self,
        client: &mut HealthClient<Channel>,
        settings: &GrpcSettings,
    ) -> Result<ServingStatus, Verdict> {
        let service = self.args.service_name().to_owned();
        let mut request = Request::new(HealthCheckRequest { service });
        *request.metadata_mut() = MetadataMap::from_headers(settings.headers.clone());
        match client.check(request).await {
            Ok(response) => Ok(response.into_inner().status()),
            Err(status) => Err(self.classify_failure(&status)),
        }
    }

    fn classify_failure(&self, status: &Status) -> Verdict {
        // A status with a source is tonic's own report of a failure, not the server's answer.
        if let Some(cause) = status.source() {
            return classify(cause).hint("does this port speak gRPC, and with or without TLS?");
        }
        let code = http_status(status).map_or(status.code(), code_of_http_status);
        let description = describe(status);
        match code {
            Code::NotFound => self.unknown_service(),
            Code::Unimplemented => {
                let message = format!("the server has no grpc.health.v1 service ({description})");
                Verdict::misconfigured(Reason::Protocol, message)
                    .hint("add it, or a gateway's route to it; or wait with tcp")
            }
            Code::Unauthenticated => Verdict::misconfigured(Reason::Auth, description)
                .hint("check the credentials in -H"),
            Code::PermissionDenied => Verdict::misconfigured(Reason::Forbidden, description),
            _ => Verdict::not_yet(Reason::Status, description),
        }
    }

    fn unknown_service(&self) -> Verdict {
        let service = self.args.service_name();
        if service.is_empty() {
            let message = "the server has no status for itself as a whole";
            return Verdict::absent(Reason::NotFound, message)
                .hint("name a service with --service");
        }
        let message = format!("the server does not know the service \"{service}\"");
        Verdict::absent(Reason::NotFound, message)
    }
}

/// The HTTP status, if a gateway answered with an error page. tonic reports that only at the end
/// of its message about a body that it cannot decode.
fn http_status(status: &Status) -> Option<&str> {
    let (_, http_status) = status
        .message()
        .rsplit_once("receiving response with status: ")?;
    Some(http_status)
}

fn code_of_http_status(http_status: &str) -> Code {
    match http_status.get(..3) {
        Some("401") => Code::Unauthenticated,
        Some("403") => Code::PermissionDenied,
        _ => Code::Unavailable,
    }
}

fn describe(status: &Status) -> String {
    if let Some(http_status) = http_status(status) {
        format!("the answer is not gRPC, but HTTP {}", quote(http_status))
    } else if status.message().is_empty() {
        format!("{:?}", status.code())
    } else {
        format!("{:?}: {}", status.code(), quote(status.message()))
    }
}
