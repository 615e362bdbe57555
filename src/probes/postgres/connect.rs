//! Opening a session, with or without TLS as `sslmode` says.

use std::pin::pin;

use futures_util::FutureExt;
use tokio::io::AsyncReadExt;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_postgres::config::{ChannelBinding, SslMode, SslNegotiation};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error};

use super::errors::{self, ConnectError};
use super::servers::Server;
use super::settings::PostgresSettings;
use super::stream::{Settled, Stream};
use crate::base::verdict::{Reason, Verdict};
use crate::net::tls::{Mode, end_point_digest};
use crate::net::{Connection, classify, send};
use crate::probes::shared::sql;
use crate::system::blocking;

/// Its length, and the code 80877103.
const TLS_REQUEST: [u8; 8] = [0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f];

pub struct Session {
    client: Client,
    connection: tokio_postgres::Connection<Stream, Stream>,
}

impl Session {
    /// The connection is driven here, not spawned, so that it ends with the attempt.
    pub async fn run(
        self,
        work: impl AsyncFnOnce(&Client) -> Result<(), Verdict>,
    ) -> Result<(), Verdict> {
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

pub async fn open(
    settings: &PostgresSettings,
    server: &Server,
    logs_in: bool,
) -> Result<Session, ConnectError> {
    let mode = if server.endpoint.is_socket() {
        Mode::Disable
    } else {
        server.mode
    };
    let mut opener = Opener {
        settings,
        server,
        logs_in,
        began_tls: false,
    };
    let first = match opener
        .open(if mode == Mode::Allow {
            Mode::Disable
        } else {
            mode
        })
        .await
    {
        Ok(session) => return Ok(session),
        Err(failure) => failure,
    };
    let second_mode = match mode {
        Mode::Allow if first.is_about_encryption() => Mode::Prefer,
        Mode::Prefer
            if opener.began_tls
                && (logs_in && first.is_about_encryption() || !first.is_answer()) =>
        {
            Mode::Disable
        }
        _ => return Err(opener.classify(first)),
    };
    let second = opener.open(second_mode).await;
    second.map_err(|later| {
        opener.classify(if logs_in && later.is_about_encryption() {
            first
        } else {
            later
        })
    })
}

struct Opener<'a> {
    settings: &'a PostgresSettings,
    server: &'a Server,
    logs_in: bool,
    began_tls: bool,
}

impl Opener<'_> {
    async fn open(&mut self, mode: Mode) -> Result<Session, Failure> {
        let (connection, binding) = self.connect(mode).await.map_err(Failure::Transport)?;
        let required_auth = if self.logs_in {
            self.settings.security.required_auth.clone()
        } else {
            None
        };
        log_in(
            self.config(),
            Stream::new(connection, binding, required_auth),
        )
        .await
        .map_err(Failure::Login)
    }

    /// The connection, and its channel binding if one is wanted.
    async fn connect(&mut self, mode: Mode) -> Result<(Connection, Option<Vec<u8>>), Verdict> {
        let (server, security) = (self.server, &self.settings.security);
        let mut connection = server.endpoint.connect().await?;
        if mode == Mode::Disable {
            return Ok((connection, None));
        }
        if !security.starts_with_tls {
            send(&mut connection, &TLS_REQUEST).await?;
            match connection
                .read_u8()
                .await
                .map_err(|error| classify(&error))?
            {
                b'S' => {}
                b'N' | b'E' if mode == Mode::Prefer => return Ok((connection, None)),
                b'N' | b'E' => return Err(sql::no_tls()),
                _ => {
                    return Err(Verdict::not_yet(
                        Reason::Protocol,
                        "the answer is not PostgreSQL's",
                    )
                    .hint("check the port"));
                }
            }
        }
        self.began_tls = true;
        let mut connector = server.tls.load().await?;
        if security.starts_with_tls {
            connector.config.alpn_protocols = vec![b"postgresql".into()];
        }
        let stream = connector.connect(&server.host, connection).await?;
        let leaf = stream
            .get_ref()
            .1
            .peer_certificates()
            .and_then(<[_]>::first);
        let binding = if security.binds_channel {
            leaf.and_then(|leaf| end_point_digest(leaf))
        } else {
            None
        };
        Ok((Box::new(stream), binding))
    }

    fn config(&self) -> Config {
        let Self {
            settings,
            server,
            logs_in,
            ..
        } = *self;
        let mut config = Config::new();
        // So it sends no request for TLS of its own, and takes the stream from `Settled`.
        config
            .ssl_mode(SslMode::Require)
            .ssl_negotiation(SslNegotiation::Direct);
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
        if logs_in && settings.security.binds_channel {
            config.channel_binding(ChannelBinding::Require);
        }
        config
    }

    fn classify(&self, failure: Failure) -> ConnectError {
        match failure {
            Failure::Transport(verdict) => ConnectError::Unavailable(verdict),
            Failure::Login(error) => {
                errors::classify_login(&error, &self.server.user, self.settings.database.as_deref())
            }
        }
    }
}

/// SCRAM hashes a password up to 100,000 times without yielding, so a login with one runs on another thread.
async fn log_in(config: Config, stream: Stream) -> Result<Session, Error> {
    let has_password = config.get_password().is_some();
    let login = async move {
        let (client, connection) = config.connect_raw(stream, Settled).await?;
        Ok(Session { client, connection })
    };
    if !has_password {
        return login.await;
    }
    // The thread ends when this future is dropped, and the sender with it.
    let (_wanted, abandoned) = oneshot::channel::<()>();
    let runtime = Handle::current();
    let finished = blocking(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                _ = abandoned => None,
                result = login => Some(result),
            }
        })
    });
    finished.await.expect("the sender is still alive")
}

enum Failure {
    Transport(Verdict),
    Login(Error),
}

impl Failure {
    fn is_answer(&self) -> bool {
        matches!(self, Self::Login(error) if errors::is_answer(error))
    }

    /// pg_hba.conf, or PgBouncer, may take the same login the other way.
    fn is_about_encryption(&self) -> bool {
        let Self::Login(error) = self else {
            return false;
        };
        error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
            || error
                .as_db_error()
                .is_some_and(|error| error.message() == "SSL required")
    }
}
