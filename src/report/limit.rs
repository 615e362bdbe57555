//! How long a report may take.

use std::time::Duration;

/// The time for one report. It leaves enough to write the last line and exit within five seconds.
pub const TIME_LIMIT: Duration = Duration::from_millis(4_800);
