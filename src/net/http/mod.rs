//! Sending one HTTP request, for the `http` probe and for reports.

mod address;
mod header;
mod lookup;
mod proxy;
mod route;

use std::time::Duration;

use reqwest::Response;

pub use self::address::{Address, display};
pub use self::header::{basic_login, retry_after, secret_header};
pub use self::lookup::Override;
pub use self::proxy::ProxySettings;
pub use self::route::{Route, count_targets};
use crate::base::secret::EXAMINED_BYTES;

pub const USER_AGENT: &str = concat!("waitfor/", env!("CARGO_PKG_VERSION"));

/// Enough of a body to quote, or what has come of it by `limit`.
pub async fn start_of_body(mut response: Response, limit: Duration) -> Vec<u8> {
    let mut start = Vec::new();
    let read = async {
        while start.len() < EXAMINED_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            start.extend(chunk.iter().take(EXAMINED_BYTES));
        }
    };
    let _ = tokio::time::timeout(limit, read).await;
    start
}
