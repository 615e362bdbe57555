//! Stands between mysql_async and the server, for the length of one attempt.
//!
//! mysql_async opens its own sockets and builds its own TLS configuration, and it hangs up in the
//! middle of a handshake when TLS is missing or untrusted, which a server answers by blocking the
//! host. So it is pointed at a private socket, and the connection and the TLS are made here.

use std::cell::Cell;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};

use super::knock::{self, knock};
use super::listener::Listener;
use super::packet::{LOGIN_HEADER, Packet};
use super::screen::Screen;
use super::settings::MysqlSettings;
use crate::base::verdict::{Reason, Verdict};
use crate::net::tls::{Connector, Mode};
use crate::net::{Connection, classify};
use crate::probes::shared::sql;

const GOODBYE_LIMIT: Duration = Duration::from_millis(20);

/// A server that has sent its greeting.
pub struct Greeted {
    server: Connection,
    greeting: Packet,
    security: Security,
}

enum Security {
    Plain,
    Tls(Box<Connector>, String),
    Missing,
}

impl Greeted {
    pub async fn connect(settings: &MysqlSettings) -> Result<Self, Verdict> {
        let may_encrypt = settings.mode >= Mode::Prefer && !settings.endpoint.is_socket();
        let connector = if may_encrypt {
            Some(settings.tls.load().await?)
        } else {
            None
        };
        let mut server = settings.endpoint.connect().await?;
        let greeting = Packet::read(&mut server).await?;
        let security = match (connector, greeting.offers_tls()?) {
            (Some(connector), true) => {
                Security::Tls(Box::new(connector), settings.endpoint.host().into())
            }
            (Some(_), false) if settings.mode >= Mode::Require => Security::Missing,
            _ => Security::Plain,
        };
        Ok(Self {
            server,
            greeting,
            security,
        })
    }

    /// Only sees that the server answers a login.
    pub async fn knock(self) -> Result<(), Verdict> {
        let (is_encrypted, mut login) = (self.is_encrypted(), knock::login());
        knock(self.secure(&mut login).await?, is_encrypted).await
    }

    fn is_encrypted(&self) -> bool {
        matches!(self.security, Security::Tls(..))
    }

    /// Starts TLS if it is to be used, and makes `login` fit to be sent next.
    async fn secure(self, login: &mut Packet) -> Result<Connection, Verdict> {
        let (is_encrypted, mut server) = (self.is_encrypted(), self.server);
        let checked = match self.security {
            Security::Plain => Ok(()),
            Security::Missing => Err(sql::no_tls()),
            Security::Tls(connector, host) => {
                login.ask_for_tls();
                Packet {
                    sequence: 1,
                    payload: login.payload[..LOGIN_HEADER].to_vec(),
                }
                .write(&mut server)
                .await?;
                login.sequence = 2;
                let (encrypted, checked) = connector.connect_then_check(&host, server).await?;
                server = Box::new(encrypted);
                checked
            }
        };
        let Err(refusal) = checked else {
            return Ok(server);
        };
        let _ = knock(server, is_encrypted).await;
        Err(refusal)
    }
}

pub struct Relay {
    pub listener: Listener,
    greeted: Greeted,
    screen: Screen,
}

impl Relay {
    pub async fn open(greeted: Greeted, settings: &MysqlSettings) -> Result<Self, Verdict> {
        let is_secure = settings.endpoint.is_socket() || greeted.is_encrypted();
        let listener = Listener::bind(is_secure).await.map_err(|error| {
            Verdict::not_yet(
                Reason::Unreachable,
                format!("cannot open a local socket: {error}"),
            )
        })?;
        let password_bytes = settings
            .password
            .as_ref()
            .map_or(0, |password| password.expose().len());
        let screen = Screen::new(
            (!is_secure).then_some(password_bytes),
            settings.may_fetch_key,
        );
        Ok(Self {
            listener,
            greeted,
            screen,
        })
    }

    /// Carries the session's traffic until it ends.
    pub async fn serve(
        self,
        session: impl Future<Output = Result<String, Verdict>>,
    ) -> Result<String, Verdict> {
        match select(Box::pin(self.carry()), pin!(session)).await {
            // The session may hold the server's last words, or have finished its work.
            Either::Left((Ok(()), session)) => session.await,
            Either::Left((Err(verdict), _)) => Err(verdict),
            Either::Right((result, carrying)) => {
                // Lets the goodbye through, or the server would log an aborted connection.
                let _ = tokio::time::timeout(GOODBYE_LIMIT, carrying).await;
                result
            }
        }
    }

    async fn carry(self) -> Result<(), Verdict> {
        let Self {
            listener,
            greeted,
            screen,
        } = self;
        let mut client = listener.accept().await.map_err(|error| classify(&error))?;
        greeted.greeting.write(&mut client).await?;
        // If the client cannot read the greeting, its own error says why.
        let Ok(mut login) = Packet::read(&mut client).await else {
            return Ok(());
        };
        let skipped = u8::from(greeted.is_encrypted());
        let mut server = greeted.secure(&mut login).await?;
        login.write(&mut server).await?;
        pump(client, server, screen, skipped).await
    }
}

/// A request for TLS takes a sequence number that the client knows nothing of, so until the login
/// ends the two sides count `skipped` apart.
async fn pump(
    client: Connection,
    server: Connection,
    mut screen: Screen,
    skipped: u8,
) -> Result<(), Verdict> {
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (tokio::io::split(client), tokio::io::split(server));
    let logging_in = Cell::new(true);
    let requests = async {
        while let Ok(mut packet) = Packet::read(&mut from_client).await {
            packet.sequence =
                packet
                    .sequence
                    .wrapping_add(if logging_in.get() { skipped } else { 0 });
            let _ = packet.write(&mut to_server).await;
        }
        Ok(())
    };
    let answers = async {
        loop {
            let mut packet = match Packet::read(&mut from_server).await {
                Err(verdict) if verdict.reason == Some(Reason::Closed) => return Ok(()),
                packet => packet?,
            };
            if logging_in.get() {
                screen.during_login(&packet)?;
                packet.sequence = packet.sequence.wrapping_sub(skipped);
                logging_in.set(!packet.ends_login());
            } else {
                Screen::after_login(&packet)?;
            }
            let _ = packet.write(&mut to_client).await;
        }
    };
    tokio::select! {
        ended = requests => ended,
        ended = answers => ended,
    }
}
