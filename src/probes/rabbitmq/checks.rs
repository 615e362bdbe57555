//! The login, the virtual host, and the queues and exchanges. A passive declaration creates nothing.

use amq_protocol::auth::{Credentials, SASLMechanism};
use amq_protocol::protocol::AMQPClass::{Channel, Connection, Exchange, Queue};
use amq_protocol::protocol::connection::AMQPMethod as Method;
use amq_protocol::protocol::{channel, connection, exchange, queue};
use amq_protocol::types::{AMQPValue, FieldTable, ShortString};

use super::RabbitmqArgs;
use super::client::{Answer, RabbitmqClient, out_of_turn};
use super::settings::RabbitmqSettings;
use crate::base::quote::quote;
use crate::base::text::count;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::Ready;
use crate::probes::shared::login::NOT_CHECKED;

const ACCESS_REFUSED: u16 = 403;
const NOT_FOUND: u16 = 404;
const RESOURCE_LOCKED: u16 = 405;
const NOT_ALLOWED: u16 = 530;

pub async fn run(settings: &RabbitmqSettings, args: &RabbitmqArgs) -> Result<Ready, Verdict> {
    let (mut client, greeting) = RabbitmqClient::connect(settings).await?;
    let offered = greeting.mechanisms.to_string();
    let has_checks = !args.queue.is_empty() || !args.exchange.is_empty();
    let wanted = match settings.mechanisms.as_slice() {
        [] if settings.login.is_none()
            && settings.has_certificate
            && offers(&offered, SASLMechanism::External) =>
        {
            &[SASLMechanism::External]
        }
        [] if settings.login.is_none() && !has_checks && args.vhost.is_none() => {
            return Ok(Ready::new(format!(
                "it speaks AMQP; {NOT_CHECKED}, nor the virtual host"
            )));
        }
        [] => [SASLMechanism::Plain, SASLMechanism::AMQPlain].as_slice(),
        named => named,
    };
    let Some(&mechanism) = wanted
        .iter()
        .find(|&&mechanism| offers(&offered, mechanism))
    else {
        let message = format!(
            "the broker asks for a login by {}, not {}",
            quote(offered.replace(' ', " or ")),
            wanted[0]
        );
        return Err(Verdict::misconfigured(Reason::Auth, message));
    };
    let limits = log_in(&mut client, settings, mechanism).await?;
    open_vhost(&mut client, &settings.vhost, limits).await?;
    let checked = if has_checks {
        check_names(&mut client, args).await
    } else {
        Ok(())
    };
    client.close().await;
    checked?;
    let message = "logged in, and the virtual host opens";
    Ok(Ready::new(if has_checks {
        format!("{message}; the checks passed")
    } else {
        message.into()
    }))
}

fn offers(offered: &str, mechanism: SASLMechanism) -> bool {
    offered.split(' ').any(|name| name == mechanism.name())
}

async fn log_in(
    client: &mut RabbitmqClient,
    settings: &RabbitmqSettings,
    mechanism: SASLMechanism,
) -> Result<connection::Tune, Verdict> {
    let (user, password, hint) = match &settings.login {
        _ if mechanism == SASLMechanism::External => {
            ("", "", "the name in the certificate must be a user's")
        }
        Some(login) => (
            login.user.as_str(),
            login.password.expose(),
            "check the user and the password",
        ),
        None => (
            "guest",
            "guest",
            "no login is given, so guest was tried; give --user and --password",
        ),
    };
    let hint = match user {
        "guest" if settings.login.is_some() => {
            "check the password; by default, guest may log in only from localhost"
        }
        _ => hint,
    };
    // Without this the broker hangs up on a wrong password, and does not say why.
    let (mut capabilities, mut properties) = (FieldTable::default(), FieldTable::default());
    capabilities.insert(
        "authentication_failure_close".into(),
        AMQPValue::Boolean(true),
    );
    properties.insert("capabilities".into(), AMQPValue::FieldTable(capabilities));
    properties.insert("product".into(), AMQPValue::LongString("waitfor".into()));
    let login = connection::StartOk {
        client_properties: properties,
        mechanism: mechanism.name().into(),
        response: Credentials::new(user.into(), password.into()).sasl_auth_string(mechanism),
        locale: "en_US".into(),
    };
    match client
        .ask(Connection(Method::StartOk(login)))
        .await
        .map_err(|lost| lost.about("the login"))?
    {
        Answer::Method(Connection(Method::Tune(limits))) => Ok(limits),
        Answer::Refusal(ACCESS_REFUSED, _) => Err(Verdict::misconfigured(
            Reason::Auth,
            format!("the login by {mechanism} was refused"),
        )
        .hint(hint)),
        answer => Err(classify(answer)),
    }
}

async fn open_vhost(
    client: &mut RabbitmqClient,
    vhost: &ShortString,
    limits: connection::Tune,
) -> Result<(), Verdict> {
    let connection::Tune {
        channel_max,
        frame_max,
        ..
    } = limits;
    client
        .send(Connection(Method::TuneOk(connection::TuneOk {
            channel_max,
            frame_max,
            heartbeat: 0,
        })))
        .await?;
    match client
        .ask(Connection(Method::Open(connection::Open {
            virtual_host: vhost.clone(),
        })))
        .await?
    {
        Answer::Method(Connection(Method::OpenOk(_))) => Ok(()),
        Answer::Refusal(NOT_ALLOWED, text) if text.ends_with("not found") => Err(Verdict::absent(
            Reason::NotFound,
            format!("the virtual host {vhost} does not exist"),
        )),
        Answer::Refusal(NOT_ALLOWED, text) if text.contains("connection limit") => {
            Err(Verdict::not_yet(Reason::Throttled, quote(text)))
        }
        Answer::Refusal(NOT_ALLOWED | ACCESS_REFUSED, text) => {
            Err(Verdict::misconfigured(Reason::Forbidden, quote(text))
                .hint("give the user permissions in the virtual host"))
        }
        answer => Err(classify(answer)),
    }
}

async fn check_names(client: &mut RabbitmqClient, args: &RabbitmqArgs) -> Result<(), Verdict> {
    open_channel(client).await?;
    for name in &args.exchange {
        let declare = exchange::Declare {
            exchange: name.clone(),
            passive: true,
            ..Default::default()
        };
        match client
            .ask(Exchange(exchange::AMQPMethod::Declare(declare)))
            .await?
        {
            Answer::Method(Exchange(exchange::AMQPMethod::DeclareOk(_))) => {}
            answer => return Err(classify_for("exchange", name, answer)),
        }
    }
    let wanted = args.consumers.map_or(0, u32::from);
    for name in &args.queue {
        let declare = queue::Declare {
            queue: name.clone(),
            passive: true,
            ..Default::default()
        };
        match client
            .ask(Queue(queue::AMQPMethod::Declare(declare)))
            .await?
        {
            Answer::Method(Queue(queue::AMQPMethod::DeclareOk(found)))
                if found.consumer_count < wanted =>
            {
                let (wanted, found) = (count(wanted as usize, "consumer"), found.consumer_count);
                let message =
                    format!("expected at least {wanted} of the queue {name}, found {found}");
                return Err(Verdict::absent(Reason::Mismatch, message));
            }
            Answer::Method(Queue(queue::AMQPMethod::DeclareOk(_))) => {}
            // It exists, and is exclusive to another connection. The refusal has closed the channel.
            Answer::Refusal(RESOURCE_LOCKED, _) if wanted == 0 => open_channel(client).await?,
            Answer::Refusal(RESOURCE_LOCKED, _) => {
                let message =
                    format!("the queue {name} is exclusive, so its consumers cannot be counted");
                return Err(Verdict::misconfigured(Reason::Forbidden, message)
                    .hint("leave out --consumers"));
            }
            answer => return Err(classify_for("queue", name, answer)),
        }
    }
    Ok(())
}

async fn open_channel(client: &mut RabbitmqClient) -> Result<(), Verdict> {
    match client
        .ask(Channel(channel::AMQPMethod::Open(channel::Open {})))
        .await?
    {
        Answer::Method(Channel(channel::AMQPMethod::OpenOk(_))) => Ok(()),
        answer => Err(classify(answer)),
    }
}

fn classify_for(kind: &str, name: &ShortString, answer: Answer) -> Verdict {
    match answer {
        // A queue on a node that is down has the same code, and other words.
        Answer::Refusal(NOT_FOUND, text)
            if text.starts_with(&format!("NOT_FOUND - no {kind} ")) =>
        {
            Verdict::absent(
                Reason::NotFound,
                format!("the {kind} {name} does not exist"),
            )
        }
        Answer::Refusal(NOT_FOUND, text) => Verdict::not_yet(Reason::NotFound, quote(text)),
        Answer::Refusal(ACCESS_REFUSED, text) => {
            Verdict::misconfigured(Reason::Forbidden, quote(text))
                .hint(format!("give the user a permission on the {kind}"))
        }
        answer => classify(answer),
    }
}

fn classify(answer: Answer) -> Verdict {
    match answer {
        Answer::Refusal(code, text) => {
            Verdict::not_yet(Reason::Status, format!("{code} {}", quote(text)))
        }
        Answer::Method(_) => out_of_turn(),
    }
}
