//! One attempt: read the settings, and run the checks.

use std::sync::Arc;

use super::args::MongodbArgs;
use super::checks;
use super::settings::MongodbSettings;
use crate::base::verdict::Verdict;
use crate::engine::{Attempt, Poller, Ready};
use crate::inputs::Reloaded;

/// The probe of one deployment: a lone server, a replica set or a mongos.
pub struct Mongodb {
    pub settings: Reloaded<MongodbSettings>,
    pub args: Arc<MongodbArgs>,
}

impl Poller for Mongodb {
    async fn check(&self, attempt: Attempt) -> Result<Ready, Verdict> {
        let settings = self.settings.get().await?;
        checks::run(&settings, &self.args, attempt).await
    }
}
