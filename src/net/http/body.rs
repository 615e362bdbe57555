//! Reading the start of a response's body, for a message.

use std::time::Duration;

use reqwest::Response;

use crate::base::secret::EXAMINED_BYTES;

/// Reads enough of a body to quote it. If that takes longer than `limit`, or the connection fails,
/// it returns what has arrived.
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
