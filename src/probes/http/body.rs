//! Reading an answer's body in bounded memory.

use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};

use crate::base::quote::quote;
use crate::base::verdict::{Reason, Verdict};
use crate::net::classify;
use crate::system::memory::{self, Reservation};

const BODY_LIMIT: usize = 16 << 20;
/// A body beyond this waits for its turn at the process's memory.
const SMALL_BODY: usize = 16 << 10;

/// The reservation also covers `working_memory` for a body of that length.
pub async fn read(
    mut response: Response,
    working_memory: impl Fn(usize) -> usize,
) -> Result<(Vec<u8>, Reservation), Verdict> {
    let expected = response.content_length().map_or(BODY_LIMIT, |length| BODY_LIMIT.min(length as usize));
    let (mut body, mut room) = (Vec::new(), None);
    while let Some(chunk) =
        response.chunk().await.map_err(|error| classify(&error.without_url()).about("in the body"))?
    {
        let length = body.len() + chunk.len();
        if length > BODY_LIMIT {
            let message = format!("the body is over the limit of {} MiB", BODY_LIMIT >> 20);
            return Err(Verdict::misconfigured(Reason::TooLarge, message)
                .hint("check a smaller page, or only the status"));
        }
        if length > SMALL_BODY && room.is_none() {
            room = Some(memory::reserve(expected + working_memory(expected)).await);
            // Growing by doubling would hold it twice. Pages that are never written cost nothing.
            body.reserve_exact(expected.saturating_sub(body.len()));
        }
        body.extend_from_slice(&chunk);
    }
    let room = match room {
        Some(room) => room,
        None => memory::reserve(working_memory(body.len())).await,
    };
    Ok((body, room))
}

/// Says so if the body is not the plain text that assertions are written for.
pub fn unreadable(headers: &HeaderMap) -> Option<Verdict> {
    let value =
        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase());
    let form = match (value(CONTENT_ENCODING), value(CONTENT_TYPE)) {
        (Some(encoding), _) if !["", "identity"].contains(&encoding.trim()) => {
            format!("compressed ({})", quote(encoding))
        }
        (_, Some(media_type)) if media_type.contains("utf-16") => "UTF-16".into(),
        _ => return None,
    };
    let verdict = Verdict::not_yet(Reason::Mismatch, format!("the body is {form}, so it cannot be searched"));
    Some(verdict.hint("ask for plain UTF-8, as with -H 'Accept-Encoding: identity'"))
}
