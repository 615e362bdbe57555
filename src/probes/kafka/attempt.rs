//! One attempt: read the settings, and run the checks.

use std::sync::Arc;

use super::args::KafkaArgs;
use super::checks;
use super::settings::KafkaSettings;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;

/// The probe of the cluster behind one bootstrap list.
pub struct Kafka {
    pub settings: Reloaded<KafkaSettings>,
    pub args: Arc<KafkaArgs>,
}

impl Poller for Kafka {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        checks::run(&settings, &self.args, attempt).await
    }
}
