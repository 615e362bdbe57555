//! TCP and Unix sockets: one accepts a connection, and perhaps gives an answer.

use std::cell::Cell;
use std::future::pending;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout};

use super::shared::{ProbeArgs, list};
use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::source::Source;
use crate::base::text::contains;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::{Dsn, schemes};
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::tls::{Mode, OptionalTlsArgs, Tls, TlsParams};
use crate::net::{Connection, Endpoint, classify};

const ANSWER_LIMIT: usize = 64 << 10;
/// A server that has been silent for this long, or for half of the attempt, has given its whole answer.
const SILENCE: Duration = Duration::from_secs(1);
const TLS_SCHEMES: [&str; 16] = [
    "amqps", "falkors", "ftps", "grpcs", "https", "imaps", "ldaps", "mqtts", "rediss", "s", "smtps", "ssc",
    "ssl", "tls", "valkeys", "wss",
];
const EXAMPLES: &str = r"Examples:
  waitfor tcp rabbitmq:5672
  waitfor tcp env:BROKER_URL
  waitfor tcp zk-0:2181 zk-1:2181 --any --send ruok --expect imok";

const DEFAULT_PORTS: [(u16, &[&str]); 28] = [
    (21, &["ftp"]),
    (22, &["ssh", "sftp"]),
    (25, &["smtp"]),
    (80, &["http", "ws"]),
    (143, &["imap"]),
    (389, &["ldap"]),
    (443, &["https", "wss", "grpcs"]),
    (465, &["smtps"]),
    (636, &["ldaps"]),
    (993, &["imaps"]),
    (1433, &["sqlserver", "mssql"]),
    (1521, &["oracle"]),
    (1883, &["mqtt"]),
    (2181, &["zookeeper", "zk"]),
    (2379, &["etcd"]),
    (3306, &["mysql", "mysql2", "mariadb"]),
    (4222, &["nats"]),
    (5432, &["postgres", "postgresql"]),
    (5671, &["amqps"]),
    (5672, &["amqp"]),
    (6379, &["redis", "rediss", "valkey"]),
    (7687, &["bolt", "neo4j"]),
    (8883, &["mqtts"]),
    (9000, &["clickhouse"]),
    (9042, &["cassandra"]),
    (9092, &["kafka"]),
    (11211, &["memcached"]),
    (27017, &["mongodb"]),
];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Also [::1]:80, a socket's path, any URL, or a list with commas
    #[arg(value_name = "HOST:PORT", required = true)]
    targets: Vec<Source>,

    /// Send this once connected; \r, \n, \t and \\ are understood
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    send: Option<Source>,

    /// The first 64 KiB of the answer hold this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    expect: Option<String>,

    #[command(flatten)]
    tls: OptionalTlsArgs,
}

impl ProbeArgs for Args {
    const ABOUT: &str = "Wait for a port or a Unix socket to accept a connection";

    fn targets(self, inputs: &Inputs, _: &Policy) -> Result<Vec<Target>, Invalid> {
        self.tls.flags.check(inputs);
        let tls = self.tls.if_wanted(TlsParams::default(), false)?;
        let target = |source: &Source| {
            let (address, send, has_tls) = (source.clone(), self.send.clone(), tls.is_some());
            let settings = Reloaded::new(inputs, move |inputs| {
                let request = inputs.read_option(&send)?.as_deref().map(unescape);
                request
                    .iter()
                    .flat_map(|text| text.split_whitespace().skip(1))
                    .for_each(crate::base::secret::remember);
                list::parse(inputs, &address, |text| {
                    let dsn = Dsn::parse_address(text)?;
                    Ok(Settings { endpoint: endpoint(&dsn)?, request, warning: unchecked(dsn, has_tls) })
                })
            })?;
            let name = settings.name(source, |settings| settings.endpoint.to_string());
            let probe =
                Tcp { settings, tls: tls.clone(), expect: self.expect.clone(), was_found: Cell::default() };
            Ok(Target { warnings: Vec::from_iter(list::warning(inputs, source)), ..Target::new(name, probe) })
        };
        list::expand(&self.targets, inputs)?.iter().map(target).collect()
    }
}

fn endpoint(dsn: &Dsn) -> Result<Endpoint, Invalid> {
    if dsn.has_scheme("srv") {
        return Err(
            Invalid::new("an SRV name has no port of its own").hint("wait for it with dns --type SRV")
        );
    }
    dsn.endpoint(DEFAULT_PORTS.iter().find(|(_, schemes)| dsn.has_any_scheme(schemes)).map(|(port, _)| *port))
}

/// Says what the URL asks for beyond a port, and which probe checks that.
fn unchecked(mut dsn: Dsn, has_tls: bool) -> Option<String> {
    let asks_for_tls = dsn.has_any_scheme(&TLS_SCHEMES)
        || dsn.take_tls().map_or(true, |params| params.is_switched_on || params.mode >= Some(Mode::Require));
    let what = match (dsn.user.is_some() || dsn.password.is_some(), asks_for_tls && !has_tls) {
        (true, true) => "login or TLS",
        (true, false) => "login",
        (false, true) => "TLS",
        (false, false) => return None,
    };
    let probes = [schemes::POSTGRES, schemes::MYSQL, schemes::REDIS, &["http", "https"], &["grpc", "grpcs"]];
    let advice = match probes.iter().find(|schemes| dsn.has_any_scheme(schemes)) {
        Some(schemes) => format!("; the {} probe checks more", schemes[0]),
        None if asks_for_tls && !has_tls => "; --tls checks the handshake".into(),
        None => String::new(),
    };
    Some(format!("only the port was checked, not the URL's {what}{advice}"))
}

struct Settings {
    endpoint: Endpoint,
    request: Option<String>,
    warning: Option<String>,
}

struct Tcp {
    settings: Reloaded<Settings>,
    tls: Option<Tls>,
    expect: Option<String>,
    /// An attempt has found the text.
    was_found: Cell<bool>,
}

impl Poller for Tcp {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let started = Instant::now();
        let settings = self.settings.get().await?;
        let mut connection = settings.endpoint.connect_with(self.tls.as_ref(), &[]).await?;
        if let Some(request) = &settings.request {
            connection.write_all(request.as_bytes()).await.map_err(|error| classify(&error))?;
        }
        connection.flush().await.map_err(|error| classify(&error))?;
        let ready = |message: String| Ok(Ready { message, warning: settings.warning.clone() });
        let Some(wanted) = &self.expect else {
            return ready(if self.tls.is_some() { "connected with TLS" } else { "connected" }.into());
        };

        // Stops a little early, to say what did arrive.
        let (text, mut answer) = (unescape(wanted), Answer { bytes: Vec::new(), last_heard: Instant::now() });
        let found =
            timeout(attempt.time_left().mul_f64(0.95), answer.read_until(&mut connection, &text)).await;
        let mismatch = format!("expected \"{wanted}\", found {}", excerpt(&answer.bytes));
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
        Err(Verdict::not_yet(Reason::Mismatch, mismatch))
    }
}

struct Answer {
    bytes: Vec<u8>,
    last_heard: Instant,
}

impl Answer {
    async fn read_until(&mut self, connection: &mut Connection, wanted: &str) -> Result<bool, Verdict> {
        while self.bytes.len() < ANSWER_LIMIT
            && connection.read_buf(&mut self.bytes).await.map_err(|error| classify(&error))? > 0
        {
            self.last_heard = Instant::now();
            if contains(&self.bytes, wanted) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it may have stalled in the middle of the text.
    fn ends_in_start_of(&self, wanted: &str) -> bool {
        (1..wanted.len()).any(|length| self.bytes.ends_with(&wanted.as_bytes()[..length]))
    }
}

/// With no shell, there is no other way to type a line end.
fn unescape(text: &str) -> String {
    let part = |part: &str| part.replace(r"\r", "\r").replace(r"\n", "\n").replace(r"\t", "\t");
    text.split(r"\\").map(part).collect::<Vec<_>>().join(r"\")
}
