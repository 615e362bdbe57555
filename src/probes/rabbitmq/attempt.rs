//! One attempt: read the settings, and run the checks.

use std::sync::Arc;

use super::args::RabbitmqArgs;
use super::checks;
use super::settings::RabbitmqSettings;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;

/// The probe of one broker.
pub struct Rabbitmq {
    pub settings: Reloaded<RabbitmqSettings>,
    pub args: Arc<RabbitmqArgs>,
}

impl Poller for Rabbitmq {
    async fn check(&self, _: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        checks::run(&settings, &self.args).await
    }
}
