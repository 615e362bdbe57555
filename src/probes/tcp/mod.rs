//! TCP and Unix sockets: one accepts a connection, and perhaps gives an answer.

mod escapes;
mod netcat;
mod schemes;

use std::cell::Cell;
use std::future::pending;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::time::{Instant, timeout};

use self::escapes::{escape, unescape};
use self::schemes::{endpoint, unchecked};
use super::shared::client::{Client, ClientFlags};
use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::secret;
use crate::base::source::Source;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;
use crate::engine::{Attempt, Needs, Policy, Poller, Ready, Target};
use crate::inputs::{Holds, Inputs, MayBeSecret, Reloaded};
use crate::net::tls::{OptionalTlsArgs, Tls, TlsParams};
use crate::net::{Connection, Endpoint, classify, send};

const ANSWER_LIMIT: usize = 64 << 10;
/// A server that has been silent for this long, or for half of the attempt, has given its whole answer.
const SILENCE: Duration = Duration::from_secs(1);
const EXAMPLES: &str = r"Examples:
  waitfor tcp rabbitmq:5672
  waitfor tcp env:BROKER_URL
  waitfor tcp zk-0:2181 zk-1:2181 --any --send srvr --expect Mode:";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TcpArgs {
    /// Also HOST PORT, a socket's path, any URL, or a list with commas
    #[arg(value_name = "HOST:PORT", required = true, add = Holds::Address)]
    targets: Vec<Source>,

    /// Send this once connected; \r, \n, \t, \\ and \xNN are understood
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, add = MayBeSecret)]
    send: Option<Source>,

    /// The first 64 KiB of the answer hold this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    expect: Option<String>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

impl ProbeArgs for TcpArgs {
    const ABOUT: &str = "Wait for a port or a Unix socket to accept a connection";
    const CLIENT_FLAGS: ClientFlags = netcat::FLAGS;
    const CLIENTS: &[Client] = &[netcat::CLIENT];

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let tls = self.tls.if_wanted(TlsParams::default(), false)?;
        let target = |source: &Source| {
            let (address, send, has_tls) = (source.clone(), self.send.clone(), tls.is_some());
            let settings = Reloaded::new(inputs, move |inputs| {
                let request = inputs.read_option(&send)?.as_deref().map(unescape);
                if let Some(request) = &request {
                    escape(request)
                        .split_whitespace()
                        .skip(1)
                        .for_each(secret::remember);
                }
                list::parse(inputs, &address, |text| {
                    let dsn = Dsn::parse_address(text)?;
                    Ok(TcpSettings {
                        endpoint: endpoint(&dsn)?,
                        request,
                        warning: unchecked(dsn, has_tls),
                    })
                })
            })?;
            let name = settings.name(source, |settings| settings.endpoint.to_string());
            let needs = Needs::of(settings.preview(), |known| Needs::server(&known.endpoint));
            let probe = Tcp {
                settings,
                tls: tls.clone(),
                expect: self.expect.clone(),
                was_found: Cell::default(),
            };
            Ok(Target {
                needs,
                warnings: Vec::from_iter(list::warning(inputs, source)),
                ..Target::new(name, probe)
            })
        };
        list::expand(&netcat::join_ports(&self.targets, inputs)?, inputs)?
            .iter()
            .map(target)
            .collect()
    }

    fn adapt_shared_options(command: clap::Command) -> clap::Command {
        command.mut_arg("attempt_timeout", |limit| limit.visible_short_alias('w'))
    }
}

struct TcpSettings {
    endpoint: Endpoint,
    request: Option<Vec<u8>>,
    warning: Option<String>,
}

struct Tcp {
    settings: Reloaded<TcpSettings>,
    tls: Option<Tls>,
    expect: Option<String>,
    /// An attempt has found the text.
    was_found: Cell<bool>,
}

impl Poller for Tcp {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let started = Instant::now();
        let settings = self.settings.get().await?;
        let mut connection = settings
            .endpoint
            .connect_with(self.tls.as_ref(), &[])
            .await?;
        send(
            &mut connection,
            settings.request.as_deref().unwrap_or_default(),
        )
        .await?;
        let ready = |message: String| {
            Ok(Ready {
                message,
                warning: settings.warning.clone(),
            })
        };
        let Some(wanted) = &self.expect else {
            return ready(
                if self.tls.is_some() {
                    "connected with TLS"
                } else {
                    "connected"
                }
                .into(),
            );
        };

        // Stops a little early, to say what did arrive.
        let (text, mut answer) = (
            unescape(wanted),
            Answer {
                bytes: Vec::new(),
                last_heard: Instant::now(),
            },
        );
        let found = timeout(
            attempt.time_left().mul_f64(0.95),
            answer.read_until(&mut connection, &text),
        )
        .await;
        let ending = match found {
            Ok(Ok(false)) if answer.bytes.len() >= ANSWER_LIMIT => {
                ", and it is not in the first 64 KiB"
            }
            Ok(Ok(false)) if answer.bytes.is_empty() => " before the server closed the connection",
            _ => "",
        };
        let shown = excerpt(escape(&answer.bytes).as_bytes());
        let mismatch = format!("expected \"{wanted}\", found {shown}{ending}");
        let is_silent = found.is_err() && answer.bytes.is_empty();
        let is_whole = match found {
            Ok(Ok(true)) => {
                self.was_found.set(true);
                return ready(format!("answered \"{wanted}\""));
            }
            Ok(Err(verdict)) if answer.bytes.is_empty() => return Err(verdict),
            Ok(result) => result.is_ok(),
            // The run's deadline is near, and the verdict of an earlier attempt says more.
            Err(_)
                if (answer.bytes.is_empty() || self.was_found.get())
                    && started.elapsed() < attempt.limit.mul_f64(0.9) =>
            {
                pending().await
            }
            Err(_) => {
                answer.last_heard.elapsed() >= SILENCE.min(attempt.limit / 2)
                    && !answer.ends_in_start_of(&text)
            }
        };
        if is_whole && !answer.bytes.is_empty() {
            return Err(Verdict::absent(Reason::Mismatch, mismatch));
        }
        let hint = match &settings.request {
            _ if !is_silent => None,
            None => Some("the server may be waiting for a request; give --send"),
            Some(request) if request.ends_with(b"\n") => None,
            Some(_) => Some(r"the server may be waiting for a line end; add \r\n to --send"),
        };
        Err(Verdict {
            hint: hint.map(Into::into),
            ..Verdict::not_yet(Reason::Mismatch, mismatch)
        })
    }
}

struct Answer {
    bytes: Vec<u8>,
    last_heard: Instant,
}

impl Answer {
    async fn read_until(
        &mut self,
        connection: &mut Connection,
        wanted: &[u8],
    ) -> Result<bool, Verdict> {
        while self.bytes.len() < ANSWER_LIMIT
            && connection
                .read_buf(&mut self.bytes)
                .await
                .map_err(|error| classify(&error))?
                > 0
        {
            self.last_heard = Instant::now();
            if memchr::memmem::find(&self.bytes, wanted).is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it may have stalled in the middle of the text.
    fn ends_in_start_of(&self, wanted: &[u8]) -> bool {
        (1..wanted.len()).any(|length| self.bytes.ends_with(&wanted[..length]))
    }
}
