//! Trying a rejected password again only sparingly, since a server may lock an account after a few
//! failed logins.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::settings::MysqlSettings;
use crate::base::verdict::Verdict;

/// How long a rejected login is not tried again. The time doubles with each further rejection.
const FIRST_HOLD: Duration = Duration::from_secs(10);
/// This bounds how late a user that has just been created is noticed.
const LONGEST_HOLD: Duration = Duration::from_secs(60);

/// A target's memory of its last rejected login.
#[derive(Default)]
pub struct Rejections {
    last: RefCell<Option<Rejection>>,
}

struct Rejection {
    settings: Arc<MysqlSettings>,
    verdict: Verdict,
    rejected_at: Instant,
    hold: Duration,
}

impl Rejections {
    /// The last rejection, if it is too early to try the same login again.
    pub fn standing(&self, settings: &MysqlSettings) -> Option<Verdict> {
        let last = self.last.borrow();
        let last = last.as_ref()?;
        let still_stands =
            last.settings.is_same_login(settings) && last.rejected_at.elapsed() < last.hold;
        still_stands.then(|| last.verdict.clone())
    }

    pub fn record(&self, settings: &Arc<MysqlSettings>, verdict: &Verdict) {
        let hold = match self.last.take() {
            Some(last) if last.settings.is_same_login(settings) => {
                (last.hold * 2).min(LONGEST_HOLD)
            }
            _ => FIRST_HOLD,
        };
        self.last.replace(Some(Rejection {
            settings: settings.clone(),
            verdict: verdict.clone(),
            rejected_at: Instant::now(),
            hold,
        }));
    }
}
