//! Reading an answer's body in bounded memory.

use std::io::Read;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use reqwest::Response;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, TRANSFER_ENCODING};

use crate::base::quote::{excerpt, quote};
use crate::base::secret::EXAMINED_BYTES;
use crate::base::verdict::{Reason, Verdict};
use crate::net::classify;
use crate::net::http::start_of_body;
use crate::net::progress::{self, Activity};
use crate::system::memory::{self, Reservation};

const BODY_LIMIT: usize = 16 << 20;
/// A body that grows beyond this must first reserve its share of the process's memory.
const SMALL_BODY: usize = 16 << 10;

/// The bytes of an answer's body, and how they are encoded.
pub struct ResponseBody {
    pub bytes: Vec<u8>,
    encoding: BodyEncoding,
    /// The memory for the body and its checks stays reserved until the body is dropped.
    _reservation: Option<Reservation>,
}

#[derive(PartialEq)]
enum BodyEncoding {
    Text,
    /// The body came packed with gzip, and `--compressed` allows unpacking it.
    Gzip,
    /// The body cannot be searched. The text completes "the body is …".
    Unreadable(String),
}

impl ResponseBody {
    /// Reads the whole body. `working_memory` says how much memory the checks need beside a body of
    /// a given length, and that is reserved too.
    pub async fn read(
        mut response: Response,
        accepts_gzip: bool,
        working_memory: impl Fn(usize) -> usize,
    ) -> Result<Self, Verdict> {
        progress::note(Activity::Body);
        let encoding = BodyEncoding::of(response.headers(), accepts_gzip);
        let memory_beside = |length| match encoding {
            // However short it is now, a packed body may unpack to the limit.
            BodyEncoding::Gzip => BODY_LIMIT + working_memory(BODY_LIMIT),
            _ => working_memory(length),
        };
        let expected = response
            .content_length()
            .map_or(BODY_LIMIT, |length| BODY_LIMIT.min(length as usize));
        let mut bytes = Vec::new();
        let mut reservation = None;
        while let Some(chunk) = response.chunk().await.map_err(classify_body_error)? {
            let length = bytes.len() + chunk.len();
            check_length(length)?;
            if length > SMALL_BODY && reservation.is_none() {
                reservation = Some(memory::reserve(expected + memory_beside(expected)).await);
                // Growing by doubling would hold the body twice. Pages that are never written cost
                // nothing.
                bytes.reserve_exact(expected.saturating_sub(bytes.len()));
            }
            bytes.extend_from_slice(&chunk);
        }
        if reservation.is_none() {
            reservation = Some(memory::reserve(memory_beside(bytes.len())).await);
        }
        Ok(Self {
            bytes,
            encoding,
            _reservation: reservation,
        })
    }

    /// Reads as much of the body as [`Self::explain`] needs, or as arrives within `limit`.
    pub async fn read_start(response: Response, accepts_gzip: bool, limit: Duration) -> Self {
        let encoding = BodyEncoding::of(response.headers(), accepts_gzip);
        let mut body = Self {
            bytes: start_of_body(response, limit).await,
            encoding,
            _reservation: None,
        };
        // Unpacking fails where the bytes were cut off. What came out before that is kept.
        let _ = body.unpack_up_to(EXAMINED_BYTES);
        body
    }

    /// Unpacks a gzip body in place, which blocks.
    pub fn unpack(&mut self) -> Result<(), Verdict> {
        // One byte more than the limit shows that the body is over it.
        self.unpack_up_to(BODY_LIMIT + 1).map_err(|error| {
            let message = format!("the body cannot be unpacked: {error}");
            Verdict::not_yet(Reason::Protocol, message)
        })?;
        check_length(self.bytes.len())
    }

    fn unpack_up_to(&mut self, length: usize) -> std::io::Result<()> {
        if self.encoding == BodyEncoding::Gzip && !self.bytes.is_empty() {
            let packed = std::mem::replace(&mut self.bytes, Vec::with_capacity(length));
            MultiGzDecoder::new(packed.as_slice())
                .take(length as u64)
                .read_to_end(&mut self.bytes)?;
        }
        Ok(())
    }

    /// Checks that the body is the plain text that assertions are written for.
    pub fn check_readable(&self) -> Result<(), Verdict> {
        let BodyEncoding::Unreadable(encoding) = &self.encoding else {
            return Ok(());
        };
        let message = format!("the body is {encoding}, so it cannot be searched");
        let hint = "ask for plain UTF-8, as with -H 'Accept-Encoding: identity'; \
                    --compressed unpacks gzip";
        Err(Verdict::not_yet(Reason::Mismatch, message).hint(hint))
    }

    /// Adds the start of the body to a verdict on the status.
    pub fn explain(&self, mut verdict: Verdict) -> Verdict {
        let length = self.bytes.len().min(EXAMINED_BYTES);
        let start = String::from_utf8_lossy(&self.bytes[..length]);
        let start = start.trim();
        if start.is_empty() || self.check_readable().is_err() {
            return verdict;
        }
        // A page's title says more than its first tags.
        let shown = html_title(start).unwrap_or(start);
        verdict.message += &format!(": {}", excerpt(shown.as_bytes()));
        verdict
    }
}

fn html_title(text: &str) -> Option<&str> {
    if !text.starts_with('<') {
        return None;
    }
    let (_, after_tag) = text.split_once("<title>")?;
    let (title, _) = after_tag.split_once("</title>")?;
    Some(title)
}

fn classify_body_error(error: reqwest::Error) -> Verdict {
    classify(&error.without_url()).about("in the body")
}

fn check_length(length: usize) -> Result<(), Verdict> {
    if length <= BODY_LIMIT {
        return Ok(());
    }
    let message = format!("the body is over the limit of {} MiB", BODY_LIMIT >> 20);
    Err(Verdict::misconfigured(Reason::TooLarge, message)
        .hint("check a smaller page, or only the status"))
}

impl BodyEncoding {
    fn of(headers: &HeaderMap, accepts_gzip: bool) -> Self {
        let mut media_types = lowercase_values(headers, CONTENT_TYPE);
        if media_types.any(|media_type| media_type.contains("utf-16")) {
            return Self::Unreadable("UTF-16".into());
        }
        match compressions(headers).as_slice() {
            [] => Self::Text,
            [only] if accepts_gzip && (only == "gzip" || only == "x-gzip") => Self::Gzip,
            all => Self::Unreadable(format!("compressed ({})", quote(all.join(", ")))),
        }
    }
}

/// The codings that the body is still packed with, as the headers list them.
fn compressions(headers: &HeaderMap) -> Vec<String> {
    let mut compressions = Vec::new();
    for name in [CONTENT_ENCODING, TRANSFER_ENCODING] {
        for list in lowercase_values(headers, name) {
            for coding in list.split(',').map(str::trim) {
                if !matches!(coding, "" | "identity" | "chunked") {
                    compressions.push(coding.to_owned());
                }
            }
        }
    }
    compressions
}

fn lowercase_values(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = String> {
    let values = headers.get_all(name).into_iter();
    values.map(|value| String::from_utf8_lossy(value.as_bytes()).to_lowercase())
}
