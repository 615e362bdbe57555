//! One attempt: see that the server answers, or log in and run the checks.

use mysql_async::{Conn, OptsBuilder};

use super::rejections::Rejections;
use super::relay::{GreetedServer, Relay};
use super::settings::MysqlSettings;
use super::{checks, errors};
use crate::base::secret::Secret;
use crate::base::verdict::{Reason, Verdict};
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;
use crate::net::progress::{self, Activity};
use crate::probes::shared::sql::{NO_LOGIN, SqlArgs};

const MAX_PACKET_BYTES: usize = 16 << 20;
/// The server's own default.
const WAIT_TIMEOUT_SECONDS: usize = 28_800;

/// The probe of one server.
pub struct Mysql {
    pub settings: Reloaded<MysqlSettings>,
    pub checks: SqlArgs,
    pub rejections: Rejections,
}

impl Poller for Mysql {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        if !self.checks.logs_in(settings.password.is_some()) {
            let server = GreetedServer::connect(&settings).await?;
            server.knock().await?;
            return Ok(Ready::new(NO_LOGIN));
        }
        if let Some(rejection) = self.rejections.standing(&settings) {
            return Err(rejection);
        }
        let checked = self.log_in_and_check(&settings, attempt).await;
        if let Err(verdict) = &checked
            && verdict.reason == Some(Reason::Auth)
        {
            self.rejections.record(&settings, verdict);
        }
        checked.map(Ready::new)
    }
}

impl Mysql {
    /// Returns the ready message.
    async fn log_in_and_check(
        &self,
        settings: &MysqlSettings,
        attempt: Attempt,
    ) -> Result<String, Verdict> {
        let server = GreetedServer::connect(settings).await?;
        let relay = Relay::open(server, settings).await?;
        let options = relay.listener.point_at(client_options(settings));
        let session = async {
            let mut connection = Conn::new(options)
                .await
                .map_err(|error| errors::classify_login(&error, settings))?;
            progress::note(Activity::Query);
            let checked = checks::run(&mut connection, &self.checks, attempt).await;
            let _ = connection.disconnect().await;
            checked.map(|()| self.checks.passed(&settings.user))
        };
        relay.serve(session).await
    }
}

fn client_options(settings: &MysqlSettings) -> OptsBuilder {
    OptsBuilder::default()
        .user(Some(&settings.user))
        .pass(settings.password.as_ref().map(Secret::expose))
        .db_name(settings.database.as_ref())
        // Without these three, mysql_async would query the server for them after the login.
        .prefer_socket(false)
        .max_allowed_packet(Some(MAX_PACKET_BYTES))
        .wait_timeout(Some(WAIT_TIMEOUT_SECONDS))
}
