//! A server may lock an account after a few failed logins, so a rejected password is tried again sparingly.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::settings::MysqlSettings;
use crate::base::verdict::Verdict;

/// It doubles up to the longest, which bounds how late a new user is noticed.
const FIRST_HOLD: Duration = Duration::from_secs(10);
const LONGEST_HOLD: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Rejections(RefCell<Option<Rejection>>);

struct Rejection {
    settings: Arc<MysqlSettings>,
    verdict: Verdict,
    at: Instant,
    hold: Duration,
}

impl Rejections {
    /// The last rejection, if it is too early to try the same login again.
    pub fn standing(&self, settings: &MysqlSettings) -> Option<Verdict> {
        let last = self.0.borrow();
        let last = last
            .as_ref()
            .filter(|last| last.settings.is_same_login(settings))?;
        (last.at.elapsed() < last.hold).then(|| last.verdict.clone())
    }

    pub fn record(&self, settings: &Arc<MysqlSettings>, verdict: &Verdict) {
        let earlier = self
            .0
            .take()
            .filter(|last| last.settings.is_same_login(settings));
        let hold = earlier.map_or(FIRST_HOLD, |last| (last.hold * 2).min(LONGEST_HOLD));
        let (settings, verdict) = (settings.clone(), verdict.clone());
        self.0.replace(Some(Rejection {
            settings,
            verdict,
            at: Instant::now(),
            hold,
        }));
    }
}
