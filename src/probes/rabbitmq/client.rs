//! One connection, on which each method is answered before the next is sent.

use amq_protocol::frame::{AMQPFrame, ProtocolVersion, WriteContext, gen_frame, parse_frame};
use amq_protocol::protocol::{AMQPClass, channel, connection};

use super::settings::RabbitmqSettings;
use crate::base::verdict::{Reason, Verdict};
use crate::net::{self, Connection};
use crate::probes::shared::wire;

/// RabbitMQ's default `frame_max`.
const FRAME_LIMIT: usize = 128 << 10;

pub struct RabbitmqClient(Connection);

pub enum Answer {
    Method(AMQPClass),
    /// The broker closes the channel or the connection, with this code and text.
    Refusal(u16, String),
}

impl RabbitmqClient {
    /// With the broker's greeting.
    pub async fn connect(
        settings: &RabbitmqSettings,
    ) -> Result<(Self, connection::Start), Verdict> {
        let mut client = Self(
            settings
                .endpoint
                .connect_with(settings.tls.as_ref(), &[])
                .await?,
        );
        client
            .send_frame(&AMQPFrame::ProtocolHeader(ProtocolVersion::amqp_0_9_1()))
            .await?;
        match client.receive().await {
            Ok(AMQPClass::Connection(connection::AMQPMethod::Start(start))) => Ok((client, start)),
            Ok(_) => Err(out_of_turn()),
            Err(verdict) => Err(wire::explain_first_hang_up(verdict, settings.tls.is_some())),
        }
    }

    pub async fn send(&mut self, method: AMQPClass) -> Result<(), Verdict> {
        let channel = if matches!(method, AMQPClass::Connection(_)) {
            0
        } else {
            1
        };
        self.send_frame(&AMQPFrame::Method(channel, method)).await
    }

    pub async fn ask(&mut self, method: AMQPClass) -> Result<Answer, Verdict> {
        self.send(method).await?;
        // The broker's refusal stands even if it has hung up before the acknowledgement.
        Ok(match self.receive().await? {
            AMQPClass::Connection(connection::AMQPMethod::Close(close)) => {
                let _ = self
                    .send(AMQPClass::Connection(connection::AMQPMethod::CloseOk(
                        Default::default(),
                    )))
                    .await;
                Answer::Refusal(close.reply_code, close.reply_text.into())
            }
            AMQPClass::Channel(channel::AMQPMethod::Close(close)) => {
                let _ = self
                    .send(AMQPClass::Channel(channel::AMQPMethod::CloseOk(
                        Default::default(),
                    )))
                    .await;
                Answer::Refusal(close.reply_code, close.reply_text.into())
            }
            method => Answer::Method(method),
        })
    }

    /// Without a goodbye, the broker logs a warning.
    pub async fn close(mut self) {
        let goodbye = connection::Close {
            reply_code: 200,
            ..Default::default()
        };
        let _ = self
            .ask(AMQPClass::Connection(connection::AMQPMethod::Close(
                goodbye,
            )))
            .await;
    }

    async fn send_frame(&mut self, frame: &AMQPFrame) -> Result<(), Verdict> {
        let written = gen_frame(frame)(WriteContext::from(Vec::new())).map_err(|_| {
            Verdict::misconfigured(Reason::Config, "a value cannot be sent over AMQP")
        })?;
        net::send(&mut self.0, &written.write).await
    }

    async fn receive(&mut self) -> Result<AMQPClass, Verdict> {
        loop {
            let header: [u8; 7] = wire::read_array(&mut self.0).await?;
            let [kind, _, _, length @ ..] = header;
            let length = u32::from_be_bytes(length) as usize;
            if header.starts_with(b"AMQP") {
                return Err(Verdict::misconfigured(
                    Reason::Protocol,
                    "the broker does not speak AMQP 0-9-1",
                )
                .hint("for a broker that has only AMQP 1.0, use tcp"));
            } else if ![1, 8].contains(&kind) || length > FRAME_LIMIT {
                return Err(wire::other_protocol(&header, "AMQP"));
            }
            let frame = [
                header.as_slice(),
                &wire::read(&mut self.0, length + 1).await?,
            ]
            .concat();
            match parse_frame(frame.as_slice()) {
                Ok((_, AMQPFrame::Heartbeat)) => {}
                Ok((_, AMQPFrame::Method(_, method))) => return Ok(method),
                _ => {
                    return Err(Verdict::not_yet(
                        Reason::Protocol,
                        "the broker's answer is malformed",
                    ));
                }
            }
        }
    }
}

pub fn out_of_turn() -> Verdict {
    Verdict::not_yet(
        Reason::Protocol,
        "the broker's answer does not fit the request",
    )
}
