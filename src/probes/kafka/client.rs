//! One connection to a broker, and its login.

use super::messages::{Answer, ApiVersions, METADATA, Request, SaslAuthenticate, SaslHandshake};
use super::security::SaslMechanism;
use super::settings::KafkaSettings;
use crate::base::quote::quote;
use crate::base::text::list;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{Connection, Endpoint, READ_LIMIT, send};
use crate::probes::shared::login::Login;
use crate::probes::shared::{scram, wire};

const UNSUPPORTED_SASL_MECHANISM: i16 = 33;
const ILLEGAL_SASL_STATE: i16 = 34;
const SASL_AUTHENTICATION_FAILED: i16 = 58;

pub struct KafkaClient {
    connection: Connection,
    correlation_id: i32,
}

impl KafkaClient {
    /// Logs in, if there is a login.
    pub async fn open(endpoint: &Endpoint, settings: &KafkaSettings) -> Result<Self, Verdict> {
        let Some(login) = &settings.login else {
            return Self::connect(endpoint, settings).await;
        };
        let mechanism = match settings.mechanism {
            Some(mechanism) => mechanism,
            None => only_one(&offered_mechanisms(endpoint, settings).await?)?,
        };
        let mut client = Self::connect(endpoint, settings).await?;
        client.log_in(login, mechanism).await?;
        Ok(client)
    }

    async fn connect(endpoint: &Endpoint, settings: &KafkaSettings) -> Result<Self, Verdict> {
        let connection = endpoint.connect_with(settings.tls.as_ref(), &[]).await?;
        let mut client = Self {
            connection,
            correlation_id: 0,
        };
        let versions = client.ask(Request::api_versions()).await;
        match versions
            .map_err(|verdict| wire::explain_first_hang_up(verdict, settings.tls.is_some()))?
        {
            ApiVersions {
                error: 0,
                metadata: Some((from, to)),
            } if (from..=to).contains(&METADATA.1) => Ok(client),
            ApiVersions {
                error: 0,
                metadata: Some(_),
            } => Err(Verdict::misconfigured(
                Reason::Protocol,
                "the broker's version is not supported",
            )
            .hint("waitfor needs version 4 of the metadata request, which came with Kafka 1.0")),
            ApiVersions { error: 0, .. } => Err(Verdict::misconfigured(
                Reason::Protocol,
                "the port is a controller's, not a broker's",
            )
            .hint("give the listener that clients use")),
            ApiVersions { error, .. } => Err(unexpected_error(error)),
        }
    }

    pub async fn ask<T: Answer>(&mut self, request: Request) -> Result<T, Verdict> {
        self.correlation_id += 1;
        send(&mut self.connection, &request.encode(self.correlation_id)).await?;
        let start = wire::read_array(&mut self.connection).await?;
        let length = u32::from_be_bytes(start) as usize;
        if !(4..=READ_LIMIT).contains(&length)
            || wire::read_array(&mut self.connection).await? != self.correlation_id.to_be_bytes()
        {
            return Err(wire::other_protocol(&start, "Kafka's"));
        }
        T::decode(&wire::read(&mut self.connection, length - 4).await?)
            .ok_or_else(|| Verdict::not_yet(Reason::Protocol, "the broker's answer is malformed"))
    }

    async fn log_in(
        &mut self,
        Login { user, password }: &Login,
        mechanism: SaslMechanism,
    ) -> Result<(), Verdict> {
        match self.ask(Request::sasl_handshake(mechanism.name())).await? {
            SaslHandshake { error: 0, .. } => {}
            SaslHandshake {
                error: UNSUPPORTED_SASL_MECHANISM,
                mechanisms,
            } => {
                let message = format!("{}, not {}", offers(&mechanisms), mechanism.name());
                return Err(Verdict::misconfigured(Reason::Auth, message));
            }
            SaslHandshake {
                error: ILLEGAL_SASL_STATE,
                ..
            } => return Err(takes_no_login()),
            SaslHandshake { error, .. } => return Err(unexpected_error(error)),
        }
        let mut exchange =
            async |message: &[u8]| match self.ask(Request::sasl_authenticate(message)).await? {
                SaslAuthenticate {
                    error: 0, message, ..
                } => Ok(message),
                SaslAuthenticate {
                    error: SASL_AUTHENTICATION_FAILED,
                    explanation,
                    ..
                } => Err(Verdict::misconfigured(Reason::Auth, quote(explanation))
                    .hint("check the user, the password and the mechanism")),
                SaslAuthenticate { error, .. } => Err(unexpected_error(error)),
            };
        match mechanism {
            SaslMechanism::Plain => exchange(format!("\0{user}\0{}", password.expose()).as_bytes())
                .await
                .map(drop),
            SaslMechanism::Scram(hash) => {
                scram::log_in(hash, user, password.expose(), exchange).await
            }
        }
    }
}

/// None if the listener has no SASL. It lists them in its refusal of one, and then hangs up.
pub async fn offered_mechanisms(
    endpoint: &Endpoint,
    settings: &KafkaSettings,
) -> Result<Vec<String>, Verdict> {
    match KafkaClient::connect(endpoint, settings)
        .await?
        .ask(Request::sasl_handshake(""))
        .await?
    {
        SaslHandshake {
            error: UNSUPPORTED_SASL_MECHANISM,
            mechanisms,
        } => Ok(mechanisms),
        SaslHandshake {
            error: ILLEGAL_SASL_STATE,
            ..
        } => Ok(Vec::new()),
        SaslHandshake { error, .. } => Err(unexpected_error(error)),
    }
}

/// Among several, only the application knows which it uses.
fn only_one(offered: &[String]) -> Result<SaslMechanism, Verdict> {
    let supported: Vec<SaslMechanism> = offered
        .iter()
        .filter_map(|name| SaslMechanism::parse(name).ok())
        .collect();
    let undecided = Verdict::misconfigured(Reason::Auth, offers(offered));
    match supported.as_slice() {
        [mechanism] => Ok(*mechanism),
        [] if offered.is_empty() => Err(takes_no_login()),
        [] => Err(undecided.hint("only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512 are supported")),
        _ => Err(undecided.hint("choose one with --mechanism")),
    }
}

pub fn offers(mechanisms: &[String]) -> String {
    format!(
        "the listener asks for a login by {}",
        quote(list(mechanisms, 5, " or "))
    )
}

fn takes_no_login() -> Verdict {
    Verdict::misconfigured(Reason::Auth, "the listener takes no login")
        .hint("give the port that has SASL")
}

pub fn unexpected_error(code: i16) -> Verdict {
    Verdict::not_yet(
        Reason::Status,
        format!("the broker answers with Kafka's error code {code}"),
    )
}
