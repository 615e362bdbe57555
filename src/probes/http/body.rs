//! Reading an answer's body in bounded memory.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, TRANSFER_ENCODING};

use crate::base::quote::{excerpt, quote};
use crate::base::secret::EXAMINED_BYTES;
use crate::base::verdict::{Reason, Verdict};
use crate::net::classify;
use crate::net::http::start_of_body;
use crate::net::progress::{self, Activity};
use crate::system::memory::{self, Reservation};

const BODY_LIMIT: usize = 16 << 20;
/// A body beyond this waits for its turn at the process's memory.
const SMALL_BODY: usize = 16 << 10;

pub struct Body {
    pub bytes: Vec<u8>,
    form: Form,
    _room: Option<Reservation>,
}

#[derive(PartialEq)]
enum Form {
    Text,
    /// To be unpacked.
    Gzip,
    /// Completes "the body is".
    Unreadable(String),
}

impl Body {
    /// Memory is also reserved for `working_memory` for a body of that length.
    pub async fn read(
        mut response: Response,
        accepts_gzip: bool,
        working_memory: impl Fn(usize) -> usize,
    ) -> Result<Self, Verdict> {
        progress::note(Activity::Body);
        let form = Form::of(response.headers(), accepts_gzip);
        let beside = |length| {
            if form == Form::Gzip {
                BODY_LIMIT + working_memory(BODY_LIMIT)
            } else {
                working_memory(length)
            }
        };
        let expected = response
            .content_length()
            .map_or(BODY_LIMIT, |length| BODY_LIMIT.min(length as usize));
        let (mut bytes, mut room) = (Vec::new(), None);
        while let Some(chunk) = response
            .chunk()
            .await
            .map_err(|error| classify(&error.without_url()).about("in the body"))?
        {
            let length = bytes.len() + chunk.len();
            check_length(length)?;
            if length > SMALL_BODY && room.is_none() {
                room = Some(memory::reserve(expected + beside(expected)).await);
                // Growing by doubling would hold it twice. Pages that are never written cost nothing.
                bytes.reserve_exact(expected.saturating_sub(bytes.len()));
            }
            bytes.extend_from_slice(&chunk);
        }
        if room.is_none() {
            room = Some(memory::reserve(beside(bytes.len())).await);
        }
        Ok(Self {
            bytes,
            form,
            _room: room,
        })
    }

    /// Only for [`Body::explain`].
    pub async fn read_start(response: Response, accepts_gzip: bool, limit: Duration) -> Self {
        let form = Form::of(response.headers(), accepts_gzip);
        let mut body = Self {
            bytes: start_of_body(response, limit).await,
            form,
            _room: None,
        };
        let _ = body.unpack_start(EXAMINED_BYTES);
        body
    }

    /// Blocks.
    pub fn unpack(&mut self) -> Result<(), Verdict> {
        self.unpack_start(BODY_LIMIT + 1).map_err(|error| {
            Verdict::not_yet(
                Reason::Protocol,
                format!("the body cannot be unpacked: {error}"),
            )
        })?;
        check_length(self.bytes.len())
    }

    fn unpack_start(&mut self, length: usize) -> std::io::Result<()> {
        if self.form == Form::Gzip && !self.bytes.is_empty() {
            let packed = std::mem::replace(&mut self.bytes, Vec::with_capacity(length));
            MultiGzDecoder::new(packed.as_slice())
                .take(length as u64)
                .read_to_end(&mut self.bytes)?;
        }
        Ok(())
    }

    /// Whether it is the plain text that assertions are written for.
    pub fn check_readable(&self) -> Result<(), Verdict> {
        let Form::Unreadable(form) = &self.form else {
            return Ok(());
        };
        Err(Verdict::not_yet(Reason::Mismatch, format!("the body is {form}, so it cannot be searched"))
            .hint("ask for plain UTF-8, as with -H 'Accept-Encoding: identity'; --compressed unpacks gzip"))
    }

    /// Adds the start of the body to a verdict on the status. A page's title says more than its first tags.
    pub fn explain(&self, verdict: Verdict) -> Verdict {
        let start = String::from_utf8_lossy(&self.bytes[..self.bytes.len().min(EXAMINED_BYTES)]);
        let start = start.trim();
        if start.is_empty() || self.check_readable().is_err() {
            return verdict;
        }
        let title = start
            .split_once("<title>")
            .and_then(|(_, rest)| rest.split_once("</title>"));
        let shown = title
            .filter(|_| start.starts_with('<'))
            .map_or(start, |(title, _)| title);
        Verdict {
            message: format!("{}: {}", verdict.message, excerpt(shown.as_bytes())),
            ..verdict
        }
    }
}

fn check_length(length: usize) -> Result<(), Verdict> {
    if length <= BODY_LIMIT {
        return Ok(());
    }
    let message = format!("the body is over the limit of {} MiB", BODY_LIMIT >> 20);
    Err(Verdict::misconfigured(Reason::TooLarge, message)
        .hint("check a smaller page, or only the status"))
}

impl Form {
    fn of(headers: &HeaderMap, accepts_gzip: bool) -> Self {
        let values = |name| {
            headers
                .get_all(name)
                .iter()
                .map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase())
        };
        let listed: Vec<String> = values(CONTENT_ENCODING)
            .chain(values(TRANSFER_ENCODING))
            .collect();
        let codings = listed
            .iter()
            .flat_map(|list| list.split(','))
            .map(str::trim);
        let codings: Vec<&str> = codings
            .filter(|coding| !["", "identity", "chunked"].contains(coding))
            .collect();
        match codings.as_slice() {
            _ if values(CONTENT_TYPE).any(|media_type| media_type.contains("utf-16")) => {
                Self::Unreadable("UTF-16".into())
            }
            [] => Self::Text,
            ["gzip" | "x-gzip"] if accepts_gzip => Self::Gzip,
            _ => Self::Unreadable(format!("compressed ({})", quote(codings.join(", ")))),
        }
    }
}
