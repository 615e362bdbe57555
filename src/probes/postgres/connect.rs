//! Opening a session, with or without TLS as `sslmode` says.

use std::cell::Cell;
use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::{ChannelBinding, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::{self, TlsConnect};
use tokio_postgres::{Client, Config, Error};

use super::errors::{self, ConnectError};
use super::servers::Server;
use super::settings::Settings;
use crate::base::verdict::Verdict;
use crate::net::Connection;
use crate::net::tls::{Mode, Tls, end_point_digest};

pub struct Session {
    client: Client,
    connection: tokio_postgres::Connection<Connection, Encrypted>,
}

impl Session {
    /// The connection is driven here, not spawned, so that it ends with the attempt.
    pub async fn run(self, work: impl AsyncFnOnce(&Client) -> Result<(), Verdict>) -> Result<(), Verdict> {
        let Self { client, connection } = self;
        let mut connection = pin!(connection);
        let result = {
            let mut work = pin!(work(&client));
            tokio::select! {
                biased;
                result = &mut work => result,
                // The server's last words may be on their way to the query.
                ended = &mut connection => return work.now_or_never().unwrap_or_else(|| Err(errors::classify_lost_connection(ended))),
            }
        };
        // Says goodbye, or the server would log a broken connection.
        drop(client);
        let _ = connection.now_or_never();
        result
    }
}

pub async fn open(settings: &Settings, server: &Server, logs_in: bool) -> Result<Session, ConnectError> {
    let mode = if server.endpoint.is_socket() { Mode::Disable } else { server.mode };
    let began_tls = Cell::new(false);
    let try_with = async |ssl_mode| {
        let stream = server.endpoint.connect().await.map_err(ConnectError::Unavailable)?;
        let handshake = Handshake {
            tls: &server.tls,
            host: &server.host,
            began: &began_tls,
            binds: settings.binds_channel,
        };
        let opened =
            config(settings, server, logs_in).ssl_mode(ssl_mode).connect_raw(stream, handshake).await;
        Ok(opened.map(|(client, connection)| Session { client, connection }))
    };
    let classify = |error: Error| errors::classify_login(&error, &server.user, settings.database.as_deref());

    let first = match mode {
        Mode::Disable | Mode::Allow => SslMode::Disable,
        Mode::Prefer => SslMode::Prefer,
        _ => SslMode::Require,
    };
    let error = match try_with(first).await? {
        Ok(session) => return Ok(session),
        Err(error) => error,
    };
    let second = match mode {
        Mode::Allow if is_about_encryption(&error) => SslMode::Prefer,
        Mode::Prefer
            if began_tls.get() && (logs_in && is_about_encryption(&error) || !errors::is_answer(&error)) =>
        {
            SslMode::Disable
        }
        _ => return Err(classify(error)),
    };
    try_with(second)
        .await?
        .map_err(|later| classify(if logs_in && is_about_encryption(&later) { error } else { later }))
}

/// pg_hba.conf, or PgBouncer, may take the same login the other way.
fn is_about_encryption(error: &Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || error.as_db_error().is_some_and(|error| error.message() == "SSL required")
}

fn config(settings: &Settings, server: &Server, logs_in: bool) -> Config {
    let mut config = Config::new();
    config.user(&server.user).application_name("waitfor");
    if let Some(database) = &settings.database {
        config.dbname(database);
    }
    if let Some(options) = &settings.options {
        config.options(options);
    }
    if logs_in && let Some(password) = &server.password {
        config.password(password.expose());
    }
    if settings.binds_channel && logs_in {
        config.channel_binding(ChannelBinding::Require);
    }
    config
}

struct Handshake<'a> {
    tls: &'a Tls,
    host: &'a str,
    began: &'a Cell<bool>,
    binds: bool,
}

impl<'a> TlsConnect<Connection> for Handshake<'a> {
    type Stream = Encrypted;
    type Error = Verdict;
    type Future = LocalBoxFuture<'a, Result<Encrypted, Verdict>>;

    fn connect(self, connection: Connection) -> Self::Future {
        self.began.set(true);
        Box::pin(async move {
            let stream = self.tls.load().await?.connect(self.host, connection).await?;
            let leaf = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
            let binding = if self.binds { leaf.and_then(|leaf| end_point_digest(leaf)) } else { None };
            Ok(Encrypted { binding, stream: Box::new(stream) })
        })
    }
}

struct Encrypted {
    stream: Connection,
    binding: Option<Vec<u8>>,
}

impl tls::TlsStream for Encrypted {
    fn channel_binding(&self) -> tls::ChannelBinding {
        self.binding.clone().map_or_else(tls::ChannelBinding::none, tls::ChannelBinding::tls_server_end_point)
    }
}

impl AsyncRead for Encrypted {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Encrypted {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
