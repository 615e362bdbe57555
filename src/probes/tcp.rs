//! TCP and Unix sockets: one accepts a connection, and perhaps gives an answer.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;

use super::shared::ProbeArgs;
use crate::base::invalid::Invalid;
use crate::base::quote::excerpt;
use crate::base::source::Source;
use crate::base::text::contains;
use crate::base::verdict::{Reason, Verdict};
use crate::dsn::Dsn;
use crate::engine::{Attempt, Policy, Poller, Ready, Target};
use crate::inputs::{Inputs, Reloaded};
use crate::net::tls::{OptionalTlsArgs, Tls, TlsParams};
use crate::net::{Connection, Endpoint, classify};

const ANSWER_LIMIT: usize = 64 << 10;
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
    /// Also [::1]:80, a socket's path, or any URL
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
            let (address, send) = (source.clone(), self.send.clone());
            let settings = Reloaded::new(inputs, move |inputs| {
                let request = inputs.read_option(&send)?.as_deref().map(unescape);
                request
                    .iter()
                    .flat_map(|text| text.split_whitespace().skip(1))
                    .for_each(crate::base::secret::remember);
                Ok(inputs.parse(&address, endpoint)?.map(|endpoint| Settings { endpoint, request }))
            })?;
            let name = settings.name(source, |settings| settings.endpoint.to_string());
            Ok(Target::new(name, Tcp { settings, tls: tls.clone(), expect: self.expect.clone() }))
        };
        self.targets.iter().map(target).collect()
    }
}

fn endpoint(text: &str) -> Result<Endpoint, Invalid> {
    let dsn = Dsn::parse(text)?;
    if dsn.has_scheme("srv") {
        return Err(
            Invalid::new("an SRV name has no port of its own").hint("wait for it with dns --type SRV")
        );
    }
    dsn.endpoint(
        DEFAULT_PORTS
            .iter()
            .find(|(_, schemes)| schemes.iter().any(|word| dsn.has_scheme(word)))
            .map(|(port, _)| *port),
    )
}

struct Settings {
    endpoint: Endpoint,
    request: Option<String>,
}

struct Tcp {
    settings: Reloaded<Settings>,
    tls: Option<Tls>,
    expect: Option<String>,
}

impl Poller for Tcp {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        let mut connection = settings.endpoint.connect_with(self.tls.as_ref(), &[]).await?;
        if let Some(request) = &settings.request {
            connection.write_all(request.as_bytes()).await.map_err(|error| classify(&error))?;
        }
        connection.flush().await.map_err(|error| classify(&error))?;
        let Some(wanted) = &self.expect else {
            return Ok(Ready::new(if self.tls.is_some() { "connected with TLS" } else { "connected" }));
        };

        // Stops a little early, to say what did arrive.
        let mut answer = Vec::new();
        let found =
            timeout(attempt.limit.mul_f64(0.95), read_until(&mut connection, &unescape(wanted), &mut answer))
                .await;
        let mismatch = format!("expected \"{wanted}\", found {}", excerpt(&answer));
        match found {
            Ok(Ok(true)) => Ok(Ready::new(format!("answered \"{wanted}\""))),
            Ok(Err(verdict)) if answer.is_empty() => Err(verdict),
            Ok(Ok(false)) if !answer.is_empty() => Err(Verdict::absent(Reason::Mismatch, mismatch)),
            _ => Err(Verdict::not_yet(Reason::Mismatch, mismatch)),
        }
    }
}

async fn read_until(
    connection: &mut Connection,
    wanted: &str,
    answer: &mut Vec<u8>,
) -> Result<bool, Verdict> {
    while answer.len() < ANSWER_LIMIT
        && connection.read_buf(answer).await.map_err(|error| classify(&error))? > 0
    {
        if contains(answer, wanted) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// With no shell, there is no other way to type a line end.
fn unescape(text: &str) -> String {
    let part = |part: &str| part.replace(r"\r", "\r").replace(r"\n", "\n").replace(r"\t", "\t");
    text.split(r"\\").map(part).collect::<Vec<_>>().join(r"\")
}
